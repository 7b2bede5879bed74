"""Open a table of any format."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from absa_extract.core.lines import BAD_BYTE, BAD_BYTE_FAULT, read_lines
from absa_extract.data.tables.delimited import from_spreadsheet_text, read_delimited
from absa_extract.data.tables.dittos import without_dittos
from absa_extract.data.tables.json_rows import read_json
from absa_extract.data.tables.parquet_rows import read_parquet
from absa_extract.data.tables.rows import Notes, Row
from absa_extract.data.tables.text_column import with_text_column
from absa_extract.data.tables.workbooks import read_workbook

TABLE_FORMATS = {
    **dict.fromkeys(["", ".txt"], "text"),
    ".csv": "csv",
    ".tsv": "tsv",
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    ".parquet": "parquet",
    ".json": "json",
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
}


def ending(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `reviews.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@dataclass(frozen=True)
class TableFile:
    """Iterates over a file's rows. Only a workbook or a JSON array is held in memory whole.

    Each way of reading takes a counter, `notes`, to which it adds whatever it skips, joins or fills in. The counts are
    complete once all rows have been read, and the caller shows them to the user.
    """

    path: Path
    format: str | None = None
    text_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @property
    def kind(self) -> str:
        if kind := self.format or TABLE_FORMATS.get(ending(self.path)):
            return kind
        endings = ", ".join(filter(None, TABLE_FORMATS))
        raise ValueError(f"Cannot tell how to read {self.path}. End its name in one of {endings}, or pass --format.")

    def __iter__(self) -> Iterator[Row]:
        return self._rows(Notes())

    def texts(self, notes: Notes | None = None) -> tuple[str, Iterator[Row]]:
        """The column that holds the texts, and the rows, of which every one that is not broken has that column."""
        notes = Notes() if notes is None else notes
        wanted = self.text_column or ("text" if self.kind == "text" else None)
        return with_text_column(self.path, self._rows(notes), wanted, notes)

    def unquoted(self, notes: Notes | None = None) -> Iterator[Row]:
        """The rows, without the ditto marks of our flat tables and the quotes that keep cells from being formulas."""
        rows = self._rows(Notes() if notes is None else notes)
        return without_dittos(map(_unquoted, rows) if self.kind in ("csv", "tsv") else rows)

    def _rows(self, notes: Notes) -> Iterator[Row]:
        match self.kind:
            case "csv" | "tsv":
                return read_delimited(self.path, self.encoding, self.text_column, notes, tabs=self.kind == "tsv")
            case "excel":
                return read_workbook(self.path, self.sheet, self.text_column, notes)
            case "parquet":
                return read_parquet(self.path)
            case "json" | "jsonl":
                return read_json(self.path, self.encoding, self.text_column, notes, expect_lines=self.kind == "jsonl")
        return _read_plain_text(self.path, self.encoding)


def _read_plain_text(path: Path, encoding: str | None) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path, encoding, keep_bad_bytes=True), start=1):
        where = f"line {number}"
        yield Row(where, {}, BAD_BYTE_FAULT) if BAD_BYTE in line else Row(where, {"text": line.rstrip("\r\n")})


def _unquoted(row: Row) -> Row:
    cells = {from_spreadsheet_text(name): from_spreadsheet_text(value) for name, value in row.cells.items()}
    return row._replace(cells=cells)
