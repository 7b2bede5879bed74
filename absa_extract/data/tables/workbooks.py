"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile
from zlib import error as ZlibError

from python_calamine import CalamineError, CalamineWorkbook, CellError, MergedCellsNotSupported, SheetTypeEnum

from absa_extract.data.tables.headers import FIRST_ROWS, data_rows, header_index, names_the_text, read_header
from absa_extract.data.tables.rows import Notes, Row
from absa_extract.data.tables.sheet_scan import scan_sheets


class _Sheet(NamedTuple):
    """`first_number` is the number that the spreadsheet shows for the first of the `rows`."""

    rows: list[list[Any]]
    first_number: int
    notes: Notes


def read_workbook(path: Path, sheet: str | None, text_column: str | None, notes: Notes) -> Iterator[Row]:
    """The rows of `sheet`, or of the only sheet with a text column."""
    if not (sheets := _load_sheets(path, sheet)):
        return
    headers = {name: header_index(loaded.rows[:FIRST_ROWS], text_column) for name, loaded in sheets.items()}
    with_text = [name for name in sheets if names_the_text(sheets[name].rows[headers[name]], text_column)]
    if len(with_text) > 1:
        raise ValueError(f"{path} has texts in the sheets {', '.join(map(repr, with_text))}. Name one with --sheet.")
    name = (with_text or list(sheets))[0]
    (rows, first_number, sheet_notes), index = sheets[name], headers[name]
    notes += sheet_notes + Notes({f"sheets other than {name!r} skipped": len(sheets) - 1})

    used = [column for column, cells in enumerate(zip(*rows[index:], strict=True)) if cells.count("") < len(cells)]
    header = read_header(
        path, [*rows[:index], [_value(rows[index][column], notes) for column in used]], text_column, notes
    )
    body = (
        Row(f"row {number}", {name: _value(row[column], notes) for name, column in zip(header, used, strict=True)})
        for number, row in enumerate(rows[index + 1 :], start=first_number + index + 1)
    )
    yield from data_rows(body, header, notes)


def _load_sheets(path: Path, wanted: str | None) -> dict[str, _Sheet]:
    try:
        uncalculated = scan_sheets(path, wanted)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            if wanted is not None and wanted not in names:
                raise ValueError(f"{path} has no sheet {wanted!r}. Its sheets are: {', '.join(map(repr, names))}.")
            sheets = {
                name: _load_sheet(workbook, name, uncalculated.get(name, 0)) for name in names if wanted in (None, name)
            }
    except (CalamineError, BadZipFile, ZlibError, ParseError, KeyError) as error:
        raise ValueError(
            f"{path} is not a workbook that can be read ({error}). Save it again, without a password."
        ) from None
    return {name: sheet for name, sheet in sheets.items() if sheet.rows}


def _load_sheet(workbook: CalamineWorkbook, name: str, uncalculated: int) -> _Sheet:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # Calamine does not read those of OpenDocument.
        sheet, merges = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    top, left = sheet.start or (0, 0)
    notes = Notes({"formulas without a saved result read as empty (open and save the workbook)": uncalculated})
    for (first_row, column), (last_row, _) in merges:
        if first_row >= top and 0 <= column - left < sheet.width:
            notes["merged cells filled from above"] += _fill_down(
                rows[first_row - top : last_row - top + 1], column - left
            )
    return _Sheet(rows, top + 1, notes)


def _fill_down(rows: list[list[Any]], column: int) -> int:
    """Give the value of a merged cell to each row that it spans, unless the row holds nothing else."""
    covered = [row for row in rows[1:] if row.count("") < len(row)]
    for row in covered:
        row[column] = rows[0][column]
    return len(covered)


def _value(cell: Any, notes: Notes) -> Any:
    if isinstance(cell, CellError):
        notes["errors such as #N/A read as empty"] += 1
        return None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:  # A workbook stores only floats.
        return int(cell)
    return None if cell == "" else cell
