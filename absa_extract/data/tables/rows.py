"""What every table reader yields, and what can be told from a cell or a column's name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

# What a reader skipped, joined or filled in, such as "empty rows skipped", and how often.
Notes = Counter[str]

# A name in an earlier group wins over one in a later group.
TEXT_NAMES = (
    ("text",),
    ("review", "reviews", "reviewtext", "reviewbody", "sentence", "comment", "feedback"),
    ("reviewstext", "reviewcontent", "customerreview", "comments", "commenttext", "body", "content", "message"),
)
_NUMBER = re.compile(r"\W*\d(?:[\d\W]|(?<=\d)[TZ])*(?:out of \d+\W*)?(?:stars?|[ap]m)?|[★☆⭐\ufe0f]+", re.IGNORECASE)
_LONGEST_NUMBER = 40


class Row(NamedTuple):
    """`where` is its place in the file, such as `line 7`. A broken row has a `fault` and no cells."""

    where: str
    cells: dict[str, Any]
    fault: str | None = None


def is_filled(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(cell) and not cell.isspace()
    return cell is not None and cell == cell  # NaN does not equal itself.


def count_filled(cells: Iterable[Any]) -> int:
    return sum(map(is_filled, cells))


def is_number(cell: Any) -> bool:
    """Whether a cell holds a number, a date or a rating such as `4 out of 5 stars`, typed or as text."""
    if not isinstance(cell, str):
        return is_filled(cell) and not isinstance(cell, list | dict | bytes)
    return len(cell) <= _LONGEST_NUMBER and bool(_NUMBER.fullmatch(cell.strip()))


def simplified(name: object) -> str:
    """A column name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def text_columns(columns: Sequence[Any], wanted: str | None) -> list[Any]:
    """The columns that have the wanted name, or else the likeliest of the usual names for a text."""
    if (wanted or "text") in columns:
        return [wanted or "text"]
    for names in TEXT_NAMES if wanted is None else [(simplified(wanted),)]:
        if matches := [column for column in columns if simplified(column) in names]:
            return matches
    return []


def find_text_column(source: object, columns: Sequence[str], wanted: str | None) -> str:
    """The text column, by the names alone."""
    if len(matches := text_columns(columns, wanted)) == 1:
        return matches[0]
    raise text_column_error(source, columns, f"has no column {wanted!r}" if wanted and not matches else None)


def text_column_error(source: object, columns: Sequence[str], problem: str | None = None) -> ValueError:
    return ValueError(
        f"{source} {problem or 'does not show which column is the text'}. "
        f"Its columns are: {', '.join(f'{column!r:.40}' for column in columns[:50])}. "
        "Name one with --text-column, or add a row of column names."
    )


def column_names(source: object, cells: Sequence[Any]) -> list[str]:
    names = [str(cell).strip() if is_filled(cell) else f"column_{index}" for index, cell in enumerate(cells, start=1)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"{source} has {count} columns called {name!r}. Give each its own name.")
    return names
