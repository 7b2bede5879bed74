"""What must be known about the sheets of an .xlsx file before calamine loads them, and what it does not tell.

Calamine reserves memory for every cell up to the last one that is filled, and reads a formula that was never
calculated as an empty cell.
"""

from functools import lru_cache
from pathlib import Path
from string import digits
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from xlsxwriter.utility import xl_cell_to_rowcol


class SheetScan(NamedTuple):
    """The `area` is the number of cells from A1 to the `lowest` row and the `rightmost` column."""

    filled: int = 0
    area: int = 0
    lowest: str = "A1"
    rightmost: str = "A1"
    uncalculated: int = 0


def scan_sheet(path: Path, name: str) -> SheetScan:
    """A workbook of another format gives an empty scan."""
    if not is_zipfile(path):
        return SheetScan()
    with ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return SheetScan()
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
        keys = {
            sheet.get("name"): value
            for sheet in sheets
            for attribute, value in sheet.items()
            if attribute[-3:] == "}id"
        }
        part = archive.getinfo("xl/" + targets[keys[name]].removeprefix("/").removeprefix("xl/"))
    return _scan(path, part.filename, part.CRC)


@lru_cache(maxsize=64)
def _scan(path: Path, part: str, checksum: int) -> SheetScan:
    """A job reads its input several times. The `checksum` keeps the cache from answering for a changed file."""
    filled = uncalculated = 0
    lowest, rightmost, last_column = "A1", "A1", "A"
    with ZipFile(path) as archive, archive.open(part) as file:
        for _, row in ElementTree.iterparse(file):
            if not row.tag.endswith("}row"):
                continue
            namespace = row.tag.removesuffix("row")
            for cell in filter(len, row):
                filled += 1
                # A formula whose result is an empty text has the type "str".
                if cell[0].tag == f"{namespace}f" and not cell.findtext(f"{namespace}v") and cell.get("t") != "str":
                    uncalculated += 1
                lowest = cell.get("r", lowest)
                column = lowest.rstrip(digits)
                if (len(column), column) > (len(last_column), last_column):
                    rightmost, last_column = lowest, column
            row.clear()
    area = (xl_cell_to_rowcol(lowest)[0] + 1) * (xl_cell_to_rowcol(rightmost)[1] + 1)
    return SheetScan(filled, area, lowest, rightmost, uncalculated)
