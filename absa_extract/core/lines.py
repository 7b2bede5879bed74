"""Read a text file line by line."""

from collections.abc import Iterator
from pathlib import Path

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Lines with their endings. `encoding` is `None` where the caller offers no choice."""
    fix = "Save it as UTF-8" + (", or pass --encoding (such as cp1252 or utf-16)." if encoding else ".")
    complaint = f"{path} is not {(encoding or DEFAULT_ENCODING).removesuffix('-sig')} text. {fix}"
    with path.open(encoding=encoding or DEFAULT_ENCODING, newline="") as file:
        try:
            for line in file:
                if "\0" in line[:2]:  # UTF-16 without a byte-order mark can pass for UTF-8
                    raise ValueError(complaint)
                yield line
        except UnicodeError:
            raise ValueError(complaint) from None
