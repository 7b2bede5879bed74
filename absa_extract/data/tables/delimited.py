"""CSV and TSV. Every cell stays text, and a broken row costs that row alone."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from absa_extract.core.lines import BAD_BYTE, BAD_BYTE_FAULT, read_lines
from absa_extract.core.windows import MAX_CHARACTERS
from absa_extract.data.tables.headers import FIRST_ROWS, data_rows, header_index, names_the_text, read_header
from absa_extract.data.tables.rows import Notes, Row, count_filled, is_number

_FORMULA = re.compile(r"'*[\s]*[=+\-@＝＋－＠]|'*[\t\r]")
_SAMPLED_CHARACTERS = 200_000  # Of each of the first lines.


def as_spreadsheet_text(value: Any) -> Any:
    """Put a quote before a text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def from_spreadsheet_text(value: Any) -> Any:
    """Undo `as_spreadsheet_text`."""
    return value[1:] if isinstance(value, str) and value.startswith("'") and _FORMULA.match(value) else value


def read_delimited(
    path: Path, encoding: str | None, text_column: str | None, notes: Notes, *, tabs: bool
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 10 * MAX_CHARACTERS))
    lines = read_lines(path, encoding, keep_bad_bytes=True)
    first_lines = list(islice(lines, FIRST_ROWS))
    if not any(map(str.strip, first_lines)):
        if any(map(str.strip, lines)):
            raise ValueError(f"{path} has no header in its first {FIRST_ROWS} lines. Delete the empty ones.")
        return
    delimiter = max("\t,;|" if tabs else ",;\t|", key=lambda candidate: _fit(first_lines, candidate, text_column))
    first_rows, starts = _first_rows(first_lines, delimiter)
    index = header_index(first_rows, text_column)
    names = first_rows[index]
    is_spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": is_spaced}
    names = next(csv.reader(first_lines[starts[index] :], **dialect)) if is_spaced else names
    header = read_header(path, [*first_rows[:index], _without_bad_bytes(names)], text_column, notes)
    body = chain(first_lines[starts[index + 1] :], lines)
    yield from data_rows(_rows(body, header, dialect, starts[index + 1] + 1, notes), header, notes)


def _first_rows(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows in a file's first lines, and the index of the line at which each row, and the rest, starts."""
    reader = csv.reader((line[:_SAMPLED_CHARACTERS] for line in lines), delimiter=delimiter)
    rows, starts = [], [0]
    for row in reader:
        rows.append(row)
        starts.append(reader.line_num)
    return rows, starts


def _fit(lines: list[str], delimiter: str, text_column: str | None) -> tuple[bool, bool, float, int]:
    """How well a delimiter explains the lines: by a header that names the text, then by rows of the header's width."""
    rows, _ = _first_rows(lines, delimiter)
    header, *below = rows[header_index(rows, text_column) :]
    splits = len(header) > 1
    # A lone "Reviews" may be the title of a table that another delimiter splits.
    is_named = names_the_text(header, text_column) and (splits or text_column is not None)
    return is_named, splits, sum(len(row) == len(header) for row in below) / max(len(below), 1), len(header)


def _without_bad_bytes(names: list[str]) -> list[str]:
    return [name.replace(BAD_BYTE, "\ufffd") for name in names]


def _rows(
    lines: Iterator[str], header: list[str], dialect: dict[str, Any], line_number: int, notes: Notes
) -> Iterator[Row]:
    delimiter, width = dialect["delimiter"], len(header)
    to_reread: deque[str] = deque()  # The lines that an unclosed quote swallowed.
    row_lines: list[str] = []

    def feed() -> Iterator[str]:
        while (line := to_reread.popleft() if to_reread else next(lines, None)) is not None:
            row_lines.append(line)
            yield line

    reader = csv.reader(feed(), strict=True, **dialect)
    while True:
        row_lines.clear()
        where, problem = f"line {line_number}", None
        try:
            if (cells := next(reader, None)) is None:
                return
            if len(row_lines) > 1 and _are_separate_rows(row_lines, delimiter, width):
                raise csv.Error("a quote is not closed")
            if len(cells) != width and count_filled(cells if len(cells) < width else cells[width:]):
                problem = f"{len(cells)} cells under a header of {width}"
        except csv.Error as error:
            cells, problem = [], str(error)
            to_reread.extendleft(reversed(row_lines[1:]))
            del row_lines[1:]
            reader = csv.reader(feed(), strict=True, **dialect)
        line_number += len(row_lines)

        if len(row_lines) > 1:
            notes["rows read from several lines, which a quoted cell joins"] += 1
        elif problem and (width == 1 or delimiter == "\t"):
            # Such files are often written without any quoting.
            line = row_lines[0].rstrip("\r\n")
            cells = [line] if width == 1 else line.split("\t")
            problem = None if len(cells) == width else problem
        if problem:
            fix = f"Put a cell that holds {delimiter!r}, a quote or a line break in quotes, with its own quotes doubled"
            yield Row(where, {}, f"{problem}. {fix}.")
        elif BAD_BYTE in "".join(row_lines):
            yield Row(where, {}, BAD_BYTE_FAULT)
        else:
            yield Row(where, dict(zip(header, cells + [""] * (width - len(cells)), strict=False)))


def _are_separate_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether lines that two quotes join are rows by themselves, as when one opens with `"` and one ends in `15"`.

    Most of them must be as wide as the header and have a number where the first line has one. In a table without
    numbers, only tabs are proof enough, since sentences have commas.
    """
    first, *others = (line.rstrip("\r\n").split(delimiter) for line in lines if line.strip())
    numbered = [index for index, cell in enumerate(first[:width]) if is_number(cell) and '"' not in cell]

    def is_row(cells: list[str]) -> bool:
        if len(cells) != width:
            return False
        return any(is_number(cells[index]) for index in numbered) if numbered else delimiter == "\t"

    return len(first) >= width > 1 and 2 * sum(map(is_row, others)) > len(others)
