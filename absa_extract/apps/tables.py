"""Reviews from plain text, CSV and JSON Lines files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from absa_extract.core.lines import DEFAULT_ENCODING, read_lines
from absa_extract.core.windows import MAX_CHARACTERS, check_length
from absa_extract.data.json_lines import read_json_lines

FORMATS = {"": "text", ".txt": "text", ".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_TEXT_COLUMNS = ("text", "review", "reviews", "reviewtext", "reviewbody", "sentence", "comment", "feedback")
_PREAMBLE = re.compile(r"[,;\s]*|sep=.\s*")  # an empty row, or the line that names the delimiter for Excel

Row = dict[str, Any]


@dataclass(frozen=True)
class ReviewFile:
    """Iterates over each row's own columns and its text. It holds one row at a time."""

    path: Path
    format: str
    text_column: str | None = None
    encoding: str = DEFAULT_ENCODING

    def __iter__(self) -> Iterator[tuple[Row, str]]:
        rows = {"text": self._text_rows, "csv": self._csv_rows, "jsonl": self._json_rows}[self.format]()
        column = None
        for number, row in rows:
            if column is None:
                column = self._find_text_column(list(row))
            where = f"{self.path}, line {number}:"
            if column not in row:
                raise ValueError(f"{where} there is no {column!r}. Use null for a missing text.")
            text = "" if row[column] is None else row[column]
            if not isinstance(text, str):
                raise ValueError(f"{where} {column!r} is {text!r:.60}, not a text. Put it in quotes, or use null.")
            check_length(text, f"{where} the text")
            yield {name: value for name, value in row.items() if not name == column == "text"}, text

    def _text_rows(self) -> Iterator[tuple[int, Row]]:
        for number, line in enumerate(read_lines(self.path, self.encoding), start=1):
            yield number, {"text": line.rstrip("\r\n")}

    def _json_rows(self) -> Iterator[tuple[int, Row]]:
        return read_json_lines(self.path, self.encoding)

    def _csv_rows(self) -> Iterator[tuple[int, Row]]:
        lines = read_lines(self.path, self.encoding)
        skipped, first = next(
            ((index, line) for index, line in enumerate(lines) if not _PREAMBLE.fullmatch(line)), (0, "")
        )
        if not first:
            return
        delimiter, spaced = "\t" if self.path.suffix.lower() == ".tsv" else ",", False
        with suppress(csv.Error):  # a header of one column has no delimiter to find
            dialect = csv.Sniffer().sniff(first[:4096], delimiters=",;\t|")
            delimiter, spaced = dialect.delimiter, dialect.skipinitialspace
        csv.field_size_limit(max(csv.field_size_limit(), 10 * MAX_CHARACTERS))
        reader = csv.reader(chain([first], lines), delimiter=delimiter, skipinitialspace=spaced, strict=True)

        number = skipped + 1  # where the row being read starts
        try:
            header = self._header(next(reader))
            number = skipped + reader.line_num + 1
            for cells in reader:
                # An empty row is skipped, unless it is the empty cell of the only column.
                if any(cell.strip() for cell in cells) or len(header) == 1:
                    if max(1, len(cells)) != len(header):
                        raise csv.Error(f"{len(cells)} cells under a header of {len(header)}")
                    yield number, dict(zip(header, cells or [""], strict=True))
                number = skipped + reader.line_num + 1
        except csv.Error as error:
            raise ValueError(
                f"{self.path}, line {number}: {error}. Put a cell that holds {delimiter!r}, a quote or a line break "
                'in quotes, with its own quotes doubled ("").'
            ) from None

    def _header(self, cells: list[str]) -> list[str]:
        header = [cell.strip() or f"column_{index}" for index, cell in enumerate(cells, start=1)]
        name, count = Counter(header).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{self.path} has {count} columns called {name!r}. Give each its own name.")
        self._find_text_column(header)
        return header

    def _find_text_column(self, columns: Sequence[str]) -> str:
        if (self.text_column or "text") in columns:
            return self.text_column or "text"
        wanted = _TEXT_COLUMNS if self.text_column is None else (_simplified(self.text_column),)
        matches = [column for column in columns if _simplified(column) in wanted]
        if len(matches) == 1:
            return matches[0]
        problem = (
            f"has no column {self.text_column!r}" if self.text_column else "does not show which column is the text"
        )
        raise ValueError(
            f"{self.path} {problem}. Its first row has: {', '.join(f'{column!r:.40}' for column in columns[:50])}. "
            "Name one with --text-column, or put the column names in the first row."
        )


def _simplified(column: str) -> str:
    return "".join(filter(str.isalnum, column.casefold()))
