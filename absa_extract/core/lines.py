"""Read a text file line by line."""

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import chardet

logger = logging.getLogger(__name__)

MAX_LINE_CHARACTERS = 20_000_000
# Stands for bytes that are not valid in the file's encoding. No valid bytes decode to a lone surrogate.
BAD_BYTE = "\udcff"
BAD_BYTE_FAULT = "a byte is not valid in the file's encoding. Correct it, or pass --encoding (such as cp1252)."
_SAMPLE_BYTES = 200_000

codecs.register_error(__name__, lambda error: (BAD_BYTE, error.end))


def read_lines(
    path: Path, encoding: str | None = None, *, longest: int = MAX_LINE_CHARACTERS, keep_bad_bytes: bool = False
) -> Iterator[str]:
    """Lines with their endings and without byte-order marks. A name that ends in `.gz` is unpacked.

    A line with a bad byte is an error, unless the caller asks to keep it and looks for `BAD_BYTE` itself.
    """
    try:
        with io.TextIOWrapper(_open(path), encoding or _encoding_of(path), errors=__name__, newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), start=1):
                if len(line) > longest:
                    raise ValueError(f"{path}, line {number}: a line may have at most {longest:,} characters.")
                if number == 1 and "\0" in line[:2]:  # A few words of UTF-16 can pass for UTF-8.
                    raise UnicodeError
                if not keep_bad_bytes and BAD_BYTE in line:
                    raise ValueError(f"{path}, line {number}: {BAD_BYTE_FAULT}")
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
    # Among the encodings of old machines, or with Thai, one accented letter has too many readings.
    found = chardet.detect(
        _sample(path), encoding_era=chardet.EncodingEra.MODERN_WEB, exclude_encodings=["cp874"], prefer_superset=True
    )
    return _announced(path, found["encoding"] or "utf-8")


def _sample(path: Path) -> bytes:
    """The first lines that are not plain ASCII. A few damaged words are mended, or chardet would rule out UTF-8."""
    lines, size = [], 0
    with _open(path) as file:
        for line in iter(partial(file.readline, MAX_LINE_CHARACTERS), b""):
            if not line.isascii() or b"\0" in line:
                lines.append(line)
                size += len(line)
            if size > _SAMPLE_BYTES or len(line) == MAX_LINE_CHARACTERS:
                break
    sample = b"".join(lines)[:_SAMPLE_BYTES]
    is_intact = [word.decode(errors="ignore").encode() == word for word in sample.split() if not word.isascii()]
    return sample.decode(errors="ignore").encode() if 2 * sum(is_intact) >= len(is_intact) else sample


@cache
def _announced(path: Path, encoding: str) -> str:
    if not encoding.lower().startswith("utf"):
        logger.warning("Reading %s as %s. If its letters come out wrong, pass --encoding.", path, encoding)
    return encoding
