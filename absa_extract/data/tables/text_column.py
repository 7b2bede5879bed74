"""Choose the column that holds the reviews, by its name and by what its first rows hold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from absa_extract.data.tables.rows import (
    TEXT_NAMES,
    Notes,
    Row,
    find_text_column,
    is_filled,
    is_number,
    simplified,
    text_column_error,
    text_columns,
)

_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 1000, 5_000_000
_USUAL_NAMES = tuple(chain.from_iterable(TEXT_NAMES))
_MISSING = ("na", "nan", "null", "none")
_LONGEST_FLAG = 20
_WORDS_IN_A_SENTENCE = 3


def with_text_column(
    source: object, rows: Iterator[Row], wanted: str | None, notes: Notes
) -> tuple[str, Iterator[Row]]:
    """The text column, and the rows, of which every one that is not broken has that column."""
    sample = _take_sample(rows)
    values: dict[str, list[Any]] = defaultdict(list)
    for row in sample:
        for name, value in row.cells.items():
            values[name] += [value] if is_filled(value) and simplified(str(value)[:9]) not in _MISSING else []
    if not values:
        column = wanted or "text"
    elif wanted is None:
        column = _choose(source, values)
    else:
        column = find_text_column(source, list(values), wanted)
    beside_text = {name for row in sample if column in row.cells for name in row.cells}
    return column, (_with_cell(row, column, beside_text, notes) for row in chain(sample, rows))


def _take_sample(rows: Iterator[Row]) -> list[Row]:
    sample, characters = [], 0
    for row in rows:
        sample.append(row)
        characters += sum(len(value) for value in row.cells.values() if isinstance(value, str))
        if len(sample) == _SAMPLE_ROWS or characters > _SAMPLE_CHARACTERS:
            break
    return sample


def _choose(source: object, values: dict[str, list[Any]]) -> str:
    """A column with a usual name. Where that holds stars or flags, one with a name such as `verified_reviews`."""
    columns = list(values)
    if not (named := text_columns(columns, None)):
        raise text_column_error(source, columns)
    worded = [name for name in columns if _holds_words(values[name])]
    phrased = [name for name in worded if name == "text" or not _holds_flags(values[name])]
    matches = text_columns(phrased, None) or [name for name in phrased if simplified(name).endswith(_USUAL_NAMES)]
    if not matches and not any(_holds_sentences(values[name]) for name in columns):
        matches = text_columns(worded, None)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise text_column_error(source, columns)
    held = f"values such as {values[named[0]][0]!r:.40}" if values[named[0]] else "nothing"
    raise text_column_error(source, columns, f"has {held} in the first rows of {named[0]!r}, and not reviews")


def _holds_words(values: Sequence[Any]) -> bool:
    return 2 * sum(isinstance(value, str) and not is_number(value) for value in values) >= len(values)


def _holds_flags(values: Sequence[Any]) -> bool:
    """Single words such as `yes`, or short answers that keep recurring, such as `very satisfied`."""
    strings = [value.strip() for value in values if isinstance(value, str)]
    # Some scripts put no spaces between their words, so a length and an alphabet count too.
    if _holds_sentences(strings) or any(len(string) > _LONGEST_FLAG or not string.isascii() for string in strings):
        return False
    return not any(" " in string for string in strings) or 2 * len(set(strings)) < len(strings)


def _holds_sentences(values: Sequence[Any]) -> bool:
    return any(len(str(value).split()) >= _WORDS_IN_A_SENTENCE and not is_number(value) for value in values)


def _with_cell(row: Row, column: str, beside_text: set[str], notes: Notes) -> Row:
    """JSON often leaves out an empty text. A row that has words under a key of its own may have its text there."""
    if row.fault or column in row.cells:
        return row
    for name, value in row.cells.items():
        if name not in beside_text and isinstance(value, str) and is_filled(value) and not is_number(value):
            return Row(row.where, {}, f"there is no {column!r}, but there is {name!r:.40}. Use one name for the text.")
    notes[f"rows without {column!r} read as empty"] += 1
    return row._replace(cells=row.cells | {column: None})
