"""Load what `extract` or a pipeline gave, in any of its shapes, as one table of reviews and one of mentions."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from absa_extract.core.records import SENTIMENTS
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.rows import Row, simplified

_MENTION_COLUMNS = (
    *("review", "category", "sentiment", "score"),
    *(f"{role}{part}" for role in ("aspect", "opinion") for part in ("", "_start", "_end")),
)
_NO_SPAN = (None, None, None)


class Results(NamedTuple):
    """`reviews` has `text` and the columns asked for. A mention is an aspect with one opinion; `review` is its row."""

    reviews: pd.DataFrame
    mentions: pd.DataFrame


def load_results(source: Any, columns: Sequence[str] = ()) -> Results:
    """`source` is a file that `extract` wrote, a table with its columns, or a pipeline's list of lists."""
    name = source if isinstance(source, str | os.PathLike) else "The results"
    reviews: list[list[Any]] = []
    mentions: list[tuple[Any, ...]] = []
    keys: list[str] = []
    known: dict[str, None] = {}
    numbers: dict[Any, int] = {}
    for where, cells, fault in _rows(source):
        if fault:
            raise ValueError(f"{name}, {where}: {fault}")
        if not cells.keys() <= known.keys():
            known |= dict.fromkeys(cells)
            keys = [_column(own, known, flat="annotations" not in cells) for own in columns]
        try:
            if "annotations" in cells:
                mentions += _listed(len(reviews), cells["annotations"])
                reviews.append([cells.get("text"), *map(cells.get, keys)])
                continue
            if cells["row"] not in numbers:
                numbers[cells["row"]] = len(reviews)
                reviews.append([cells["text"], *map(cells.get, keys)])
            mentions += _flat(numbers[cells["row"]], cells)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(
                f"{name}, {where}: this is not a result of `absa-extract extract` ({type(error).__name__}: {error})."
            ) from None
    for wanted, key in zip(columns, keys, strict=False):
        if key not in known:
            raise ValueError(f"{name} has no column {wanted!r}. Its columns are: {', '.join(map(repr, known))}.")

    found = pd.DataFrame(mentions, columns=_MENTION_COLUMNS, dtype=object).astype({"review": int, "score": float})
    if odd := set(found["sentiment"]) - set(SENTIMENTS):
        raise ValueError(f"{name} has the sentiment {odd.pop()!r}. Use one of: {', '.join(SENTIMENTS)}.")
    return Results(pd.DataFrame(reviews, columns=range(1 + len(columns)), dtype=object), found)


def _rows(source: Any) -> Iterator[Row]:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        yield from TableFile(path, None if path.suffix else "jsonl").unquoted()
        return
    if isinstance(source, pd.DataFrame):
        source = source.astype(object).where(source.notna(), None).to_dict("records")
    for index, row in enumerate(source):
        yield Row(f"row {index}", dict(row) if isinstance(row, Mapping) else {"annotations": row})


def _column(wanted: str, known: Iterable[str], *, flat: bool) -> str:
    """The user's own column, which CSV and Excel results call `input_category` if it was `category`."""
    names = [f"input_{wanted}", wanted] if flat else [wanted, f"input_{wanted}"]
    alike = [own for name in names for own in (name, *known) if own in known and simplified(own) == simplified(name)]
    return alike[0] if alike else wanted


def _listed(review: int, annotations: Iterable[Mapping[str, Any]]) -> Iterator[tuple[Any, ...]]:
    for answer in annotations:
        for value in answer.get("tuples", [answer]):
            common = (review, value.get("category"), value["sentiment"], value.get("score"), *_span(value["aspect"]))
            for opinion in list(value["opinions"]) or [None] if "opinions" in value else [value.get("opinion")]:
                yield common + _span(opinion)


def _span(span: Any) -> tuple[Any, Any, Any]:
    if span is None:
        return _NO_SPAN
    return (span, None, None) if isinstance(span, str) else (span["text"], span["start"], span["end"])


def _flat(review: int, cells: Mapping[str, Any]) -> Iterator[tuple[Any, ...]]:
    def cell(name: str) -> Any:
        if cells.get(name) in (None, ""):
            return None
        return float(cells[name]) if name == "score" or name.endswith(("_start", "_end")) else str(cells[name])

    if cells["sentiment"]:
        yield review, *map(cell, _MENTION_COLUMNS[1:])
