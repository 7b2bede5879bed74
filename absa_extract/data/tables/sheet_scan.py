"""Look through the sheets of an .xlsx or .ods file before calamine loads them.

Calamine reserves memory for every cell up to the last one that is filled, and ends the process if there is not enough.
It also reads a formula that was never calculated as an empty cell.
"""

from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from itertools import accumulate, groupby
from pathlib import Path
from string import digits
from typing import IO, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from xlsxwriter.utility import xl_rowcol_to_cell

_ALWAYS_LOADED_CELLS = 1_000_000
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class _FilledRow(NamedTuple):
    """The indices count from 0. `uncalculated` is the number of formulas without a saved result."""

    sheet: str
    row: int
    columns: list[int]
    uncalculated: int = 0


def scan_sheets(path: Path, wanted: str | None) -> dict[str, int]:
    """Refuse a sheet with a stray cell far from its table, and count each sheet's uncalculated formulas."""
    if not is_zipfile(path):
        return {}
    with ZipFile(path) as archive:
        return _scan(path, wanted, tuple(part.CRC for part in archive.infolist()))


@lru_cache(maxsize=8)
def _scan(path: Path, wanted: str | None, checksums: tuple[int, ...]) -> dict[str, int]:
    """A job reads its input several times. The `checksums` keep the cache from answering for a changed file."""
    with ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            rows = _xlsx_rows(archive, wanted)
        elif "content.xml" in archive.namelist():
            rows = _ods_rows(archive)
        else:
            return {}
        return {sheet: _check_sheet(path, sheet, group) for sheet, group in groupby(rows, lambda row: row.sheet)}


def _check_sheet(path: Path, sheet: str, rows: Iterator[_FilledRow]) -> int:
    """Returns the number of uncalculated formulas."""
    used_columns: set[int] = set()
    used_rows = filled = uncalculated = 0
    lowest = rightmost = (0, 0)
    for row in rows:
        used_columns.update(row.columns)
        used_rows, filled, uncalculated = used_rows + 1, filled + len(row.columns), uncalculated + row.uncalculated
        last = (row.row, max(row.columns))
        lowest, rightmost = max(lowest, last), max(rightmost, last, key=lambda cell: cell[1])
    area = (lowest[0] + 1) * (rightmost[1] + 1)
    # A real table may be sparse, but most of its rows and columns hold something.
    if area > max(_ALWAYS_LOADED_CELLS, min(4 * used_rows * len(used_columns), 100 * filled)):
        far_cells = " and ".join(xl_rowcol_to_cell(*cell) for cell in dict.fromkeys([rightmost, lowest]))
        raise ValueError(
            f"{path} has a stray cell in the sheet {sheet!r}: it spans {area:,} cells, out to {far_cells}, and "
            f"only {filled:,} are filled. Delete what lies outside the table."
        )
    return uncalculated


def _xlsx_rows(archive: ZipFile, wanted: str | None) -> Iterator[_FilledRow]:
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        name = sheet.get("name", "")
        target = next((targets[value] for key, value in sheet.items() if key.endswith("}id") and value), None)
        if target and wanted in (None, name):
            with archive.open("xl/" + target.removeprefix("/").removeprefix("xl/")) as file:
                yield from _xlsx_sheet_rows(name, file)


def _xlsx_sheet_rows(sheet: str, file: IO[bytes]) -> Iterator[_FilledRow]:
    """A row or a cell that does not state its place follows the one before it."""
    number = 0
    for _, element in ElementTree.iterparse(file):
        if not element.tag.endswith("}row"):
            continue
        namespace, number = element.tag.removesuffix("row"), int(element.get("r", number + 1))
        column, columns, uncalculated = -1, [], 0
        for cell in element:
            column = _column_index(place.rstrip(digits)) if (place := cell.get("r")) else column + 1
            if len(cell):
                columns.append(column)
                # A formula whose result is an empty text has the type "str".
                if cell[0].tag == f"{namespace}f" and not cell.findtext(f"{namespace}v") and cell.get("t") != "str":
                    uncalculated += 1
        element.clear()
        if columns:
            yield _FilledRow(sheet, number - 1, columns, uncalculated)


@cache
def _column_index(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters.upper(), 0) - 1


def _ods_rows(archive: ZipFile) -> Iterator[_FilledRow]:
    """Calamine loads all of an OpenDocument's sheets at once. A run of equal rows or cells counts as its last."""
    sheet, number = "", 0
    with archive.open("content.xml") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if event == "start" and element.tag == f"{_ODS}table":
                sheet, number = element.get(f"{_ODS}name", ""), 0
            elif event == "end" and element.tag == f"{_ODS}table-row":
                number += int(element.get(f"{_ODS}number-rows-repeated", 1))
                ends = accumulate(int(cell.get(f"{_ODS}number-columns-repeated", 1)) for cell in element)
                if columns := [end - 1 for end, cell in zip(ends, element, strict=True) if len(cell)]:
                    yield _FilledRow(sheet, number - 1, columns)
                element.clear()
