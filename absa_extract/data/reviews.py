"""The reviews of a table, one at a time, and what a first pass over all of them shows."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from absa_extract.core.windows import MAX_CHARACTERS
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.rows import Notes, Row

logger = logging.getLogger(__name__)

_BLOCK_REVIEWS, _BLOCK_CHARACTERS = 1024, 100_000


class Review(NamedTuple):
    cells: dict[str, Any]
    text: str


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
            found.types[name].add(str if type(value) is int and abs(value) >= 2**63 else type(value))
    if found.broken and not found.reviews:
        raise ValueError(f"No row of {table.path} can be read.")
    if table.kind != "text":
        logger.info("Reading the column %r of %s.", found.text_column, table.path)
    for what, count in notes.items():
        logger.warning("%s: %d %s.", table.path, count, what)
    return found


def valid_reviews(table: TableFile) -> Iterator[Review]:
    return (review for review in _reviews(table)[1] if isinstance(review, Review))


def blocks(table: TableFile) -> Iterator[list[str]]:
    """The texts in blocks that depend on the file alone: the units that are shared out and saved."""
    texts: list[str] = []
    characters = 0
    for _, text in valid_reviews(table):
        texts.append(text)
        characters += len(text)
        if len(texts) >= _BLOCK_REVIEWS or characters >= _BLOCK_CHARACTERS:
            yield texts
            texts, characters = [], 0
    if texts:
        yield texts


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
    return Review(row.cells, text)
