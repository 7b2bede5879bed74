"""Tell the header of a CSV file or a sheet from the title above it and the data below it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat
from typing import Any

from absa_extract.data.tables.rows import (
    Notes,
    Row,
    column_names,
    count_filled,
    find_text_column,
    is_filled,
    is_number,
    simplified,
    text_columns,
)

FIRST_ROWS = 30  # The header is among this many rows.
# What Qualtrics and SurveyMonkey write in the rows between the column names and the first answer.
_SURVEY_LABELS = {"startdate", "recordeddate", "responseid"}
_SURVEY_OPEN_QUESTION = "Open-Ended Response"
_SURVEY_IMPORT_ID = '{"ImportId"'

Cells = Sequence[Any]


def header_index(rows: Sequence[Cells], wanted: str | None) -> int:
    """Which of a table's first rows names its columns.

    It is the table's first row. A later row takes its place only if it names the text column, holds nothing but
    names, and stands under rows that cannot be part of the same table.
    """
    sizes = [count_filled(row) for row in rows]
    used = [index for index, size in enumerate(sizes) if size]
    if not used:
        return 0
    several_columns = _has_several_columns([rows[index] for index in used])
    first = next(index for index in used if sizes[index] > 1 or not several_columns)

    def is_under_a_title(index: int) -> bool:
        is_set_apart = not sizes[index - 1] or str(rows[index - 1][0]).startswith("#")
        return is_set_apart or max(sizes[:index]) < sizes[index] or (not several_columns and index == first + 1)

    def could_be_header(index: int) -> bool:
        if not names_the_text(rows[index], wanted):
            return False
        if index <= first:
            return index == first or wanted is not None
        return _holds_only_names(rows[index]) and (wanted is not None or is_under_a_title(index))

    def likelihood(index: int) -> tuple[int, bool]:
        return sizes[index], index + 1 in used

    return max(filter(could_be_header, used), key=likelihood, default=first)


def names_the_text(cells: Cells, wanted: str | None) -> bool:
    return bool(text_columns([str(cell).strip() for cell in cells if is_filled(cell)], wanted))


def read_header(source: object, rows: Sequence[Cells], wanted: str | None, notes: Notes) -> list[str]:
    """The column names in the last of `rows`. The others are its title."""
    header = column_names(source, rows[-1])
    if not text_columns(header, wanted):
        find_text_column(source, header, wanted)
    notes.update("rows above the header skipped" for row in rows[:-1] if count_filled(row))
    return header


def data_rows(rows: Iterable[Row], header: list[str], notes: Notes) -> Iterator[Row]:
    """The rows under a header, without empty rows, a survey's further header rows, and repeats of any header row."""
    header_rows = [header]
    is_at_top = True
    empty = 0
    for row, next_row in pairwise(chain(rows, [Row("", {})])):
        cells = list(row.cells.values())
        if not row.fault and not any(map(is_filled, cells)):
            empty += 1
            continue
        if len(header) == 1:  # In a single column, an empty row above a filled one is a review that was left blank.
            yield from repeat(Row(f"above {row.where}", {header[0]: ""}), empty)
            empty = 0
        if row.fault:
            yield row
        elif any(_repeats(cells, header_row) for header_row in header_rows):
            notes["repeats of the header skipped"] += 1
        elif is_at_top and (_describes_columns(cells, header) or any(map(_is_import_id, next_row.cells.values()))):
            header_rows.append(cells)
            notes["further header rows skipped"] += 1
        else:
            is_at_top = False
            yield row
    if empty:
        notes["empty rows skipped"] += empty


def _has_several_columns(rows: Sequence[Cells]) -> bool:
    """A single column of sentences also falls into several cells, wherever they have a comma and a space."""

    def is_split(row: Cells) -> bool:
        is_sentence = not is_number(row[0]) and all(str(cell).startswith(" ") for cell in row[1:])
        return count_filled(row) > 1 and not is_sentence

    split = sum(map(is_split, rows))
    return count_filled(rows[0]) > 1 or (split > 1 and 2 * split > len(rows) - 1)


def _holds_only_names(cells: Cells) -> bool:
    def is_sentence(cell: str) -> bool:
        return cell.endswith("!") or (cell.endswith(".") and " " in cell and not cell.lower().endswith("no."))

    return not any(is_number(cell) or is_sentence(str(cell).strip()) for cell in cells)


def _repeats(cells: Cells, header_row: Cells) -> bool:
    """A column without a name has none in the repeat either."""
    return all(
        cell == name or (str(cell).strip() == name if is_filled(cell) else str(name).startswith("column_"))
        for cell, name in zip(cells, header_row, strict=True)
    )


def _describes_columns(cells: Cells, header: Sequence[str]) -> bool:
    """Whether a row holds a survey's questions or identifiers, or spells out several of the column names."""
    if _SURVEY_OPEN_QUESTION in cells:  # The choices of other questions, beside it, can be numbers.
        return True
    if any(map(is_number, cells)):
        return False
    spelt_out = sum(simplified(cell) == simplified(name) != "" for cell, name in zip(cells, header, strict=True))
    return spelt_out > 1 or any(simplified(cell) in _SURVEY_LABELS or _is_import_id(cell) for cell in cells)


def _is_import_id(cell: Any) -> bool:
    return str(cell).startswith(_SURVEY_IMPORT_ID)
