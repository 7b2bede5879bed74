"""The reviews of a table, one at a time, and what a first pass over all of them shows."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee
from typing import Any, NamedTuple

from absa_extract.core.extractions import Extraction
from absa_extract.core.windows import MAX_CHARACTERS
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.rows import Notes, Row

logger = logging.getLogger(__name__)

# Python cannot write JSON that is nested much deeper, and how deep it can read depends on where it is called.
_MAX_NESTING = 100


class Review(NamedTuple):
    cells: dict[str, Any]
    text: str


class LargeInteger:
    """Stands, among a column's types, for an integer that fits 64 bits but that a float would round."""


@dataclass
class Survey:
    """`types` holds, for each column in order of appearance, the Python types of its values."""

    text_column: str = "text"
    reviews: int = 0
    broken: int = 0
    longest_text: int = 0
    types: dict[str, set[type]] = field(default_factory=lambda: defaultdict(set))


def survey(table: TableFile) -> Survey:
    """Read every row once, which finds in seconds what would stop a run hours in. Broken rows are logged."""
    found = Survey()
    notes = Notes()
    found.text_column, reviews = _reviews(table, notes)
    for review in reviews:
        if isinstance(review, Row):
            logger.warning("%s, %s: %s", table.path, review.where, review.fault)
            found.broken += 1
            continue
        found.reviews += 1
        found.longest_text = max(found.longest_text, len(review.text))
        for name, value in review.cells.items():
            found.types[name].add(_type_of(value))
    if found.broken and not found.reviews:
        raise ValueError(f"No row of {table.path} can be read.")
    if table.kind != "text":
        logger.info("Reading the column %r of %s.", found.text_column, table.path)
    for what, count in notes.items():
        logger.warning("%s: %d %s.", table.path, count, what)
    return found


def valid_reviews(table: TableFile) -> Iterator[Review]:
    return (review for review in _reviews(table)[1] if isinstance(review, Review))


def with_extractions(
    reviews: Iterable[Review], extract: Callable[[Iterator[str]], Iterable[Extraction]]
) -> Iterator[tuple[Review, Extraction]]:
    """Each review with what `extract` finds in its text. `extract` may read ahead."""
    reviews, ahead = tee(reviews)
    return zip(reviews, extract(review.text for review in ahead), strict=True)


def output_names(
    columns: Sequence[str], reserved: Iterable[str], compare_by: Callable[[str], str] = str
) -> dict[str, str]:
    """The output's name for each input column. One that has a reserved name becomes `input_<name>`."""
    taken = set(map(compare_by, reserved))
    names = {}
    for column in columns:
        name = column
        while compare_by(name) in taken or (name != column and name in columns):
            name = f"input_{name}"
        names[column] = name
    return names


def _reviews(table: TableFile, notes: Notes | None = None) -> tuple[str, Iterator[Review | Row]]:
    """The text column, and each review or broken row."""
    column, rows = table.texts(notes)
    return column, (row if row.fault else _review(row, column) for row in rows)


def _review(row: Row, column: str) -> Review | Row:
    value = row.cells[column]
    if isinstance(value, list | dict | bytes):
        return Row(row.where, {}, f"{column!r} is {value!r:.60}, not a text.")
    text = "" if value is None or value != value else str(value)
    if len(text) > MAX_CHARACTERS:
        return Row(row.where, {}, f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if _is_too_deep(row.cells):
        return Row(row.where, {}, f"lists or objects are nested more than {_MAX_NESTING} deep.")
    return Review(row.cells, text)


def _is_too_deep(cells: dict[str, Any]) -> bool:
    level: list[Any] = [cells]
    for _ in range(1 + _MAX_NESTING):
        inside = (item for value in level for item in (value.values() if isinstance(value, dict) else value))
        if not (level := [item for item in inside if isinstance(item, list | dict)]):
            return False
    return True


def _type_of(value: Any) -> type:
    if type(value) is int and abs(value) > 2**53:
        return LargeInteger if abs(value) < 2**63 else str
    return type(value)
