"""Write tables in which users' text stays text."""

import csv
import datetime
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from os import getpid
from pathlib import Path
from typing import Any

from absa_extract.data.tables.delimited import as_spreadsheet_text

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# JSON allows these unescaped, but terminals obey the control codes, and many readers end a line at the last two.
_UNSAFE_IN_JSON = {code: f"\\u{code:04x}" for code in (*range(0x80, 0xA0), 0x2028, 0x2029)}
_EXCEL_DIGITS, _EXCEL_FIRST_YEAR = 15, 1900
_PLAIN_CELLS = (str, int, float, Decimal, datetime.date)


def _as_json_value(value: Any) -> str:
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, default=_as_json_value, check_circular=False).encode


def as_text(value: Any) -> str:
    """Any cell as a string that UTF-8 can hold."""
    if not isinstance(value, str):
        value = _encode(value) if isinstance(value, list | dict) else _as_json_value(value)
    return value if value.isascii() else value.encode(errors="replace").decode()


def json_line(row: Any) -> bytes:
    line = _encode(row)
    if "NaN" in line or "Infinity" in line:  # JSON has no such numbers, so they become null.
        line = _encode(json.loads(line, parse_constant=lambda _: None))
    if not line.isascii():
        line = line.translate(_UNSAFE_IN_JSON)
    return f"{line}\n".encode(errors="backslashreplace")  # A lone surrogate becomes its JSON escape.


def refuse_to_replace(output: Path | None, *inputs: Path | None) -> None:
    for path in inputs:
        if output and path and output.exists() and path.exists() and output.samefile(path):
            raise ValueError(f"The output would replace the input, {path}. Choose another name.")


def require_new(output: Path, *, overwrite: bool) -> None:
    if output.is_file() and not overwrite:
        raise ValueError(f"{output} exists. Choose another name, or pass --overwrite.")


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A file to write, beside `path` or in `scratch`, which takes the name `path` only once it is whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (scratch or path.parent) / f"{path.name}.{getpid()}.partial"
    try:
        partial.touch()
        if path.exists():
            partial.chmod(path.stat().st_mode)
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_delimited(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], *, tabs: bool = False) -> None:
    # Without a byte-order mark, Excel reads UTF-8 as a local code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if tabs else ",")
        writer.writerow(map(as_spreadsheet_text, header))
        writer.writerows([as_spreadsheet_text(_flat(cell)) for cell in row] for row in rows)


def write_workbook(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    workbook = Workbook(path, options)
    sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
    day, moment = (workbook.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(header):
        sheet.set_column(column, column, 50 if name in ("text", "sentence") else 18)
        sheet.write_string(0, column, as_text(name), bold)
    try:
        for number, row in enumerate(rows, start=1):
            for column, cell in enumerate(map(_flat, row)):
                check_fits_excel(number + 1, column + 1, len(cell) if isinstance(cell, str) else 0)
                if isinstance(cell, datetime.date) and cell.year >= _EXCEL_FIRST_YEAR:
                    sheet.write_datetime(number, column, cell, moment if isinstance(cell, datetime.datetime) else day)
                elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**_EXCEL_DIGITS):
                    sheet.write(number, column, cell)
                elif cell is not None and cell != "":
                    sheet.write_string(number, column, as_text(cell))
    finally:
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None


def check_fits_excel(rows: int, columns: int, longest_cell: int) -> None:
    if rows > EXCEL_ROWS or columns > EXCEL_COLUMNS or longest_cell > EXCEL_CELL_CHARACTERS:
        raise ValueError(
            f"This does not fit Excel, which holds {EXCEL_ROWS:,} rows and {EXCEL_CELL_CHARACTERS:,} characters in "
            "a cell. Write .parquet, .csv or .jsonl instead."
        )


def write_parquet(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from pyarrow import Table, parquet

    parquet.write_table(Table.from_pylist([dict(zip(header, row, strict=True)) for row in rows]), path)


def _flat(cell: Any) -> Any:
    """A text, a finite number, a date or nothing. A spreadsheet would take `-inf` or `-1 day` for a formula."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell if cell is None or isinstance(cell, _PLAIN_CELLS) else as_text(cell)
