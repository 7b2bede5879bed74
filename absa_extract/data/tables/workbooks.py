"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from absa_extract.data.tables.rows import (
    ROWS_ABOVE_A_HEADER,
    Row,
    column_names,
    filled,
    find_text_column,
    header_index,
    text_columns,
)


def read_workbook(path: Path, sheet: str | None, text_column: str | None) -> Iterator[Row]:
    """The rows of `sheet`, or of the only sheet with a text column."""
    sheets = _sheets(path, sheet)
    headers = {name: header_index(rows[:ROWS_ABOVE_A_HEADER], text_column) for name, rows in sheets.items()}
    with_text = [name for name, rows in sheets.items() if text_columns(rows[headers[name]], text_column)]
    if len(with_text) > 1:
        raise ValueError(f"{path} has texts in the sheets {', '.join(map(repr, with_text))}. Name one with --sheet.")
    for name in (with_text or list(sheets))[:1]:
        rows, index = sheets[name], headers[name]
        used = [column for column in range(len(rows[index])) if any(row[column] != "" for row in rows[index:])]
        header = column_names(path, [_value(rows[index][column]) for column in used])
        find_text_column(path, header, text_column)
        for number, row in enumerate(rows[index + 1 :], start=index + 2):
            if filled(row):
                yield Row(f"row {number}", {own: _value(row[column]) for own, column in zip(header, used, strict=True)})


def _sheets(path: Path, wanted: str | None) -> dict[str, list[list[Any]]]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = [own.name for own in workbook.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet]
            if wanted is not None and wanted not in names:
                raise ValueError(f"{path} has no sheet {wanted!r}. Its sheets are: {', '.join(map(repr, names))}.")
            chosen = names if wanted is None else [wanted]
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in chosen
            }
    except CalamineError as error:
        raise ValueError(
            f"{path} is not a workbook that can be read ({error}). Save it again, without a password."
        ) from None
    return {name: rows for name, rows in sheets.items() if rows}


def _value(cell: Any) -> Any:
    """A workbook stores every number as a float."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
