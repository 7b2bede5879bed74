"""The options of every command that reads a table."""

import argparse
from typing import Any


def add_table_options(parser: Any) -> None:
    parser.add_argument("--text-column", help="the column that holds the texts (default: text, review or the like)")
    parser.add_argument("--sheet", help="of a workbook (default: the only one with texts)")
    parser.add_argument("--encoding", type=_encoding, help="such as utf-8 or cp1252 (default: detected)")


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}; try cp1252 or utf-16") from None
    return name
