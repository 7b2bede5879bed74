"""Fetch corpus files from their pinned commits, checked by SHA-256."""

import csv
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import datasets
import pooch

_GITHUB = "https://raw.githubusercontent.com"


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
        return Path(pooch.retrieve(url, f"sha256:{source.sha256}", fname=source.sha256, path=cache_folder))
    except ValueError as error:
        raise ValueError(f"{url} does not have the pinned SHA-256 checksum, so it was discarded.") from error
    except OSError as error:
        raise OSError(
            f"Could not download {url} ({type(error).__name__}). To work offline, set ABSA_DATA_DIR to a folder "
            f"that holds {source.repository}/{source.path}."
        ) from error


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
