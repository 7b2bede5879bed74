"""Keep users' text from steering the terminal, or from failing in its encoding."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"}


def visible(text: str) -> str:
    """`text` with each control character spelt out, as in `\\x1b`. Line breaks and tabs stay."""
    return text.translate(_ESCAPES)


class VisibleFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(super().format(record))


class _VisibleStream:
    def __init__(self, stream: TextIO) -> None:
        self.unfiltered = stream

    def write(self, text: str) -> int:
        return self.unfiltered.write(visible(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


@contextmanager
def visible_output() -> Iterator[None]:
    """Within this block, `print` spells out control characters, and those that the output's encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with redirect_stdout(_VisibleStream(sys.stdout)):
        yield


def print_styled(value: object) -> None:
    """Print something that has colour codes of its own, and has already made its users' text harmless."""
    print(value, file=getattr(sys.stdout, "unfiltered", sys.stdout))
