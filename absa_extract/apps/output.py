"""Write JSON Lines so that a partial result never looks complete."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

# JSON allows these unescaped, but many readers take them for line ends.
_LINE_SEPARATORS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def json_line(row: dict[str, Any]) -> bytes:
    line = json.dumps(row, ensure_ascii=False)
    if not line.isascii():
        line = line.translate(_LINE_SEPARATORS)
    return f"{line}\n".encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that takes its name only once it is whole."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device cannot be renamed over
        with path.open("wb") as file:
            yield file
    else:
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
        try:
            with partial.open("wb") as file:
                if path.exists():
                    partial.chmod(path.stat().st_mode)
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
