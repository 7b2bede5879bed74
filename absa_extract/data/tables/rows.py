"""What every table reader yields, and how the header and the text column are found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

ROWS_ABOVE_A_HEADER = 30
# A name of the first kind wins over one of the second.
_TEXT_COLUMNS = (
    ("text", "review", "reviews", "reviewtext", "reviewbody", "sentence", "comment", "feedback"),
    ("reviewstext", "reviewcontent", "customerreview", "comments", "commenttext", "body", "content", "message"),
)


class Row(NamedTuple):
    """`where` is its place in the file, such as `line 7`. A broken row has a `fault` and no cells."""

    where: str
    cells: dict[str, Any]
    fault: str | None = None


def simplified(name: object) -> str:
    """A column name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def text_columns(columns: Sequence[Any], wanted: str | None) -> list[Any]:
    """The columns that could be the text."""
    if (wanted or "text") in columns:
        return [wanted or "text"]
    for names in (("text",), *_TEXT_COLUMNS) if wanted is None else [(simplified(wanted),)]:
        if matches := [column for column in columns if simplified(column) in names]:
            return matches
    return []


def find_text_column(source: object, columns: Sequence[str], wanted: str | None) -> str:
    if len(matches := text_columns(columns, wanted)) == 1:
        return matches[0]
    problem = f"has no column {wanted!r}" if wanted and not matches else "does not show which column is the text"
    raise ValueError(
        f"{source} {problem}. Its columns are: {', '.join(f'{column!r:.40}' for column in columns[:50])}. "
        "Name one with --text-column, or add a row of column names."
    )


def filled(cells: Iterable[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def header_index(rows: Sequence[Sequence[Any]], wanted: str | None) -> int:
    """Which of a table's first rows names its columns. The rows above it are a title."""
    used = [index for index, row in enumerate(rows) if filled(row)]

    def heads_columns(index: int) -> bool:
        below = [len(rows[other]) for other in used if other > index][:3]
        return filled(rows[index]) > 1 and (not below or len(rows[index]) in below)

    naming = [index for index in used if text_columns([str(cell).strip() for cell in rows[index]], wanted)]
    return next(iter([*filter(heads_columns, naming), *naming, *filter(heads_columns, used), *used]), 0)


def column_names(source: object, cells: Sequence[Any]) -> list[str]:
    names = [str(cell).strip() if filled([cell]) else f"column_{index}" for index, cell in enumerate(cells, start=1)]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"{source} has {count} columns called {name!r}. Give each its own name.")
    return names
