"""Fetch corpus files from their pinned commits, checked by SHA-256."""

import csv
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import datasets
import pooch
from huggingface_hub.utils import http_backoff, httpx

_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30


class Source(NamedTuple):
    repository: str
    commit: str
    path: str
    sha256: str


@cache
def pinned_sources() -> dict[tuple[str, str], Source]:
    """Every known file, by repository and path."""
    lines = Path(__file__).with_name("sources.tsv").read_text(encoding="utf-8").splitlines()
    return {(row["repository"], row["path"]): Source(**row) for row in csv.DictReader(lines, delimiter="\t")}


def fetch(source: Source) -> Path:
    """The file from `ABSA_DATA_DIR` if that is set, or else from the download cache or its repository."""
    if folder := os.environ.get("ABSA_DATA_DIR"):
        return _local_copy(source, Path(folder).expanduser())
    url = f"{os.environ.get('ABSA_DATA_URL', _GITHUB).rstrip('/')}/{source.repository}/{source.commit}/{source.path}"
    cache_folder = Path(datasets.config.DOWNLOADED_DATASETS_PATH) / "absa_extract"
    try:
        return Path(pooch.retrieve(url, f"sha256:{source.sha256}", source.sha256, cache_folder, downloader=_download))
    except ValueError as error:
        raise ValueError(f"{url} does not have the pinned SHA-256 checksum, so it was discarded.") from error
    except (OSError, httpx.HTTPError) as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise OSError(
            f"Could not download {url} ({reason}). To work offline, set "
            f"ABSA_DATA_DIR to a folder that holds {source.repository}/{source.path}."
        ) from error


def _download(url: str, destination: str, _: object) -> None:
    """The Hub's client waits out a rate limit or a server's error. A machine with no network fails at once."""
    if datasets.config.HF_HUB_OFFLINE:
        raise OSError("HF_HUB_OFFLINE or HF_DATASETS_OFFLINE is set")
    response = http_backoff("GET", url, retry_on_exceptions=(), timeout=_TIMEOUT_SECONDS)
    Path(destination).write_bytes(response.raise_for_status().content)


def _local_copy(source: Source, folder: Path) -> Path:
    path = folder / source.repository / source.path
    if not path.is_file():
        raise FileNotFoundError(f"ABSA_DATA_DIR is set, but {path} does not exist. Add it, or unset ABSA_DATA_DIR.")
    if pooch.file_hash(str(path)) != source.sha256:
        raise ValueError(
            f"{path} does not have the pinned SHA-256 checksum. Copy it again from commit {source.commit}, "
            "with its line endings unchanged."
        )
    return path
