"""Read a text file line by line."""

import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 2000


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Lines with their endings and without byte-order marks. A name that ends in `.gz` is unpacked."""
    try:
        with io.TextIOWrapper(_open(path), encoding or _encoding_of(path), newline="") as file:
            for line in file:
                if "\0" in line[:2]:  # a few words of UTF-16 without a byte-order mark can pass for UTF-8
                    raise UnicodeError
                yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or pass --encoding (such as cp1252)."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None


def _open(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _encoding_of(path: Path) -> str:
    with _open(path) as file:
        sample = b"".join(islice((line for line in file if not line.isascii() or b"\0" in line), _SAMPLE_LINES))
    # Among the encodings of old machines, or with Thai, one accented letter has too many readings.
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, exclude_encodings=["cp874"], prefer_superset=True
    )
    return _announced(path, found["encoding"] or "utf-8")


@cache
def _announced(path: Path, encoding: str) -> str:
    if not encoding.lower().startswith("utf"):
        logger.warning("Reading %s as %s. If its letters come out wrong, pass --encoding.", path, encoding)
    return encoding
