"""CSV and TSV. Every cell stays text, and a broken row costs that row alone."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from absa_extract.core.lines import read_lines
from absa_extract.core.windows import MAX_CHARACTERS
from absa_extract.data.tables.rows import ROWS_ABOVE_A_HEADER, Row, column_names, filled, find_text_column, header_index

_FORMULA = re.compile(r"'*[\s]*[=+\-@＝＋－＠]|'*[\t\r]")
_SNIFFED_CHARACTERS = 2000


def as_spreadsheet_text(value: Any) -> Any:
    """Put a quote before a text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def from_spreadsheet_text(value: Any) -> Any:
    """Undo `as_spreadsheet_text`."""
    return value[1:] if isinstance(value, str) and value.startswith("'") and _FORMULA.match(value) else value


def read_delimited(path: Path, encoding: str | None, text_column: str | None, *, tabs: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 10 * MAX_CHARACTERS))
    lines = read_lines(path, encoding)
    first_lines = list(islice(lines, ROWS_ABOVE_A_HEADER))
    if not "".join(first_lines).strip():
        return
    dialects = [_dialect(line, tabs=tabs) for line in first_lines]
    first_rows = [_cells(line, dialect) for line, dialect in zip(first_lines, dialects, strict=True)]
    index = header_index(first_rows, text_column)
    header = column_names(path, first_rows[index])
    find_text_column(path, header, text_column)
    below = [len(row) for row in first_rows[index + 1 :] if row]
    if len(header) == 1 and len(below) > 3 and len(set(below)) == 1 and below[0] > 1:
        # Not one column of reviews that all have a comma, but a title such as "Reviews" over unknown names.
        find_text_column(path, first_rows[index + 1], text_column)
    yield from _rows(chain(first_lines[index + 1 :], lines), header, dialects[index], line_number=index + 2)


def _dialect(line: str, *, tabs: bool) -> dict[str, Any]:
    with suppress(csv.Error):  # a line of one cell has no delimiter to find
        sniffed = csv.Sniffer().sniff(line[:_SNIFFED_CHARACTERS], delimiters=",;\t|")
        return {"delimiter": sniffed.delimiter, "skipinitialspace": sniffed.skipinitialspace}
    return {"delimiter": "\t" if tabs else ","}


def _cells(line: str, dialect: dict[str, Any]) -> list[str]:
    return next(csv.reader([line[:MAX_CHARACTERS]], **dialect), [])


def _rows(lines: Iterator[str], header: list[str], dialect: dict[str, Any], line_number: int) -> Iterator[Row]:
    returned: deque[str] = deque()  # lines that an unclosed quote swallowed, to be read again
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := returned.popleft() if returned else next(lines, None)) is not None:
            taken.append(line)
            yield line

    reader = csv.reader(feed(), strict=True, **dialect)
    while True:
        taken.clear()
        where, complaint = f"line {line_number}", None
        try:
            if (cells := next(reader, None)) is None:
                return
            if (
                len(cells) != len(header)
                and filled(cells)
                and (len(cells) < len(header) or filled(cells[len(header) :]))
            ):
                complaint = f"{len(cells)} cells under a header of {len(header)}"
        except csv.Error as error:
            cells, complaint = [], str(error)
            returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = csv.reader(feed(), strict=True, **dialect)
        line_number += len(taken)

        if complaint and len(taken) == 1 and (len(header) == 1 or dialect["delimiter"] == "\t"):
            # Such files are often written without any quoting.
            line = taken[0].rstrip("\r\n")
            cells = [line] if len(header) == 1 else line.split("\t")
            complaint = None if len(cells) == len(header) else complaint
        if complaint:
            fix = "a quote or a line break in quotes, with its own quotes doubled"
            yield Row(where, {}, f"{complaint}. Put a cell that holds {dialect['delimiter']!r}, {fix}.")
        elif len(header) == 1:  # where an empty line is an empty cell
            yield Row(where, {header[0]: cells[0] if cells else ""})
        elif cells != header and any(map(str.strip, cells)):
            yield Row(where, dict(zip(header, cells, strict=False)))
