"""Open a table of any format."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from absa_extract.core.lines import read_lines
from absa_extract.data.tables.delimited import from_spreadsheet_text, read_delimited
from absa_extract.data.tables.json_rows import json_lines, read_json
from absa_extract.data.tables.rows import Row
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
_PARQUET_BATCH_ROWS = 2048


def ending(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `reviews.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@dataclass(frozen=True)
class TableFile:
    """Iterates over a file's rows. Only a workbook or a JSON array is held in memory whole."""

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
        match self.kind:
            case "csv" | "tsv":
                return read_delimited(self.path, self.encoding, self.text_column, tabs=self.kind == "tsv")
            case "excel":
                return read_workbook(self.path, self.sheet, self.text_column)
            case "parquet":
                return self._parquet_rows()
            case "json":
                return read_json(self.path, self.encoding)
            case "jsonl":
                first = next((line.strip() for line in read_lines(self.path, self.encoding) if line.strip()), "")
                is_array = first == "[" or first.startswith("[{")
                return (
                    read_json(self.path, self.encoding)
                    if is_array
                    else json_lines(read_lines(self.path, self.encoding))
                )
        lines = enumerate(read_lines(self.path, self.encoding), start=1)
        return (Row(f"line {number}", {"text": line.rstrip("\r\n")}) for number, line in lines)

    def unquoted(self) -> Iterator[Row]:
        """The rows, without the quotes that keep the cells of our CSV files from being formulas."""
        for row in self:
            if self.kind in ("csv", "tsv"):
                row = row._replace(
                    cells=dict(
                        zip(*(map(from_spreadsheet_text, own) for own in (row.cells, row.cells.values())), strict=True)
                    )
                )
            yield row

    def _parquet_rows(self) -> Iterator[Row]:
        from pyarrow import ArrowException, parquet  # slow to import, and seldom needed

        with self.path.open("rb") as file:
            try:
                batches = parquet.ParquetFile(file, pre_buffer=False).iter_batches(_PARQUET_BATCH_ROWS)
                for number, cells in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
                    yield Row(f"row {number}", cells)
            except (ArrowException, OSError, UnicodeError) as error:
                raise ValueError(f"{self.path} is not a whole Parquet file ({error}).") from None
