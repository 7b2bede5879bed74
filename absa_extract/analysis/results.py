"""Read back what `extract` or a pipeline gave, in any of its shapes, even after it was joined, sorted or filtered."""

import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation, annotation_from_json
from absa_extract.data.labels.tabular import TUPLE_COLUMNS
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.rows import Notes, Row, is_filled, simplified

logger = logging.getLogger(__name__)

_FLAT_COLUMNS = {"row", "text", "sentiment"}
_OUR_COLUMNS = {simplified(name): name for name in ("row", "text", "score", "readable", *TUPLE_COLUMNS)}


class ReviewResult(NamedTuple):
    """One review and what was found in it.

    Attributes:
        number: How a report cites it: the `row` cell of a flat table, or else its position, counted from 1.
        values: Its cells in the columns that were asked for.
    """

    number: int
    text: str | None
    readable: bool
    values: tuple[Any, ...]
    annotations: Sequence[Annotation] = ()


def read_results(source: Any, columns: Sequence[str] = ()) -> Iterator[ReviewResult]:
    """`source` is a file that `extract` wrote, a table with its columns, or a pipeline's list of lists."""
    name = source if isinstance(source, str | os.PathLike) else "The results"
    known: dict[str, None] = {}
    keys: list[str] = []
    flat = _FlatReviews()
    for position, (where, cells, fault) in enumerate(_rows(source), start=1):
        if fault:
            raise ValueError(f"{name}, {where}: {fault}")
        is_flat = "annotations" not in cells
        if is_flat:
            cells = dict(zip(_in_our_spelling(tuple(cells)), cells.values(), strict=True))
        if is_flat and not cells.keys() >= _FLAT_COLUMNS:
            raise ValueError(
                f'{name}, {where}: this is not a result, which has "annotations", or "row", "text" and "sentiment". '
                "Run `absa-extract extract` on the reviews first, and pass the file that it writes."
            )
        if not cells.keys() <= known.keys():
            known |= dict.fromkeys(cells)
            keys = [_column(wanted, known, flat=is_flat) for wanted in columns]
        readable = str(cells.get("readable")).lower() not in ("false", "0", "0.0")
        review = ReviewResult(position, cells.get("text"), readable, tuple(map(cells.get, keys)))
        try:
            if is_flat:
                flat.add(review, cells)
            else:
                yield review._replace(annotations=read_tuples(cells["annotations"]))
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{name}, {where}: {error}") from None
    for wanted, key in zip(columns, keys, strict=False):
        if key not in known:
            raise ValueError(f"{name} has no column {wanted!r}. Its columns are: {', '.join(map(repr, known))}.")
    yield from flat.reviews()


def read_tuples(values: Any) -> list[Annotation]:
    """What a pipeline returned for one text. Of an answer about a named aspect, its `tuples` count."""
    values = _without_numpy(values) if hasattr(values, "tolist") else values
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise ValueError(f"the annotations of a text are a list of tuples, not {values!r:.60}.")
    annotations = []
    for value in values:
        if isinstance(value, Mapping) and "tuples" in value:
            annotations += read_tuples(value["tuples"])
        else:
            annotations.append(annotation_from_json(value, keep_score=True))
    return annotations


def is_flat_results(path: Path) -> bool:
    """Whether a file is a table of results with one row per tuple, whose reviews are known by their `row`."""
    try:
        first = next(iter(TableFile(path))).cells
    except (ValueError, StopIteration):
        return False
    return "annotations" not in first and {*_FLAT_COLUMNS, "score"} <= set(_in_our_spelling(tuple(first)))


@lru_cache(maxsize=64)
def normalized(string: str) -> str:
    """One spelling for strings that look alike. The cache spares a long text that many rows repeat."""
    return " ".join(unicodedata.normalize("NFC", string).split())


class _FlatReviews:
    """Gathers the rows of a flat table into reviews, in whatever order they come.

    Every run numbers its reviews from 1, so `row` alone does not tell the reviews of joined files apart. The text and
    the input's columns, which stand between `row` and `text`, must agree too.
    """

    def __init__(self) -> None:
        self._reviews: dict[tuple[str, ...], ReviewResult] = {}
        self._tuples: dict[tuple[str, ...], list[Annotation | None]] = defaultdict(list)

    def add(self, review: ReviewResult, cells: Mapping[str, Any]) -> None:
        if (number := _number(cells, "row")) is None:
            raise ValueError('"row" is empty. Give it the number of the review.')
        names = list(cells)
        inputs = [cells[name] for name in names[names.index("row") + 1 : names.index("text")]]
        identity = tuple(normalized(str(cell)) for cell in (int(number), review.text, *inputs, *review.values))
        if identity not in self._reviews:
            text = None if review.text is None else str(review.text)
            self._reviews[identity] = review._replace(number=int(number), text=text)
        self._tuples[identity].append(_flat_tuple(cells) if is_filled(cells["sentiment"]) else None)

    def reviews(self) -> Iterator[ReviewResult]:
        for identity, tuples in self._tuples.items():
            # If every row comes n times, n joined files each had this review under this number.
            counts = Counter(tuples)
            copies = min(counts.values())
            for copy in range(copies):
                share = [found for found, count in counts.items() if found for _ in range(copy, count, copies)]
                yield self._reviews[identity]._replace(annotations=share)


def _rows(source: Any) -> Iterator[Row]:
    if isinstance(source, str | os.PathLike):
        path, notes = Path(source), Notes()
        yield from TableFile(path, None if path.suffix else "jsonl").unquoted(notes)
        for what, count in notes.items():
            logger.info("%s: %d %s.", path, count, what)
        return
    if hasattr(source, "iloc") and source.ndim == 2:
        source = source.astype(object).where(source.notna(), None).to_dict("records")
    for index, row in enumerate(source):
        yield Row(f"row {index}", dict(row) if isinstance(row, Mapping) else {"annotations": row})


@lru_cache(maxsize=8)
def _in_our_spelling(names: tuple[str, ...]) -> list[str]:
    """People retype a header, and `aspect_start` becomes `Aspect Start`."""
    respelt = (_OUR_COLUMNS.get(simplified(name), name) for name in names)
    return [name if ours in names else ours for name, ours in zip(names, respelt, strict=True)]


def _column(wanted: str, known: Iterable[str], *, flat: bool) -> str:
    """The user's column of that name, which flat results call `input_category` if it was `category`."""
    for name in [f"input_{wanted}", wanted] if flat else [wanted, f"input_{wanted}"]:
        if alike := [column for column in known if simplified(column) == simplified(name)]:
            return name if name in alike else alike[0]
    return wanted


def _flat_tuple(cells: Mapping[str, Any]) -> Annotation:
    # In a file from before tuples had evidence, a column of that name is the user's.
    roles = ("aspect", "opinion", "evidence") if "evidence_start" in cells else ("aspect", "opinion")
    value = {role: _flat_span(cells, role) for role in roles}
    value["category"] = str(cells["category"]) if is_filled(cells.get("category")) else None
    value |= {"sentiment": cells["sentiment"], "score": _number(cells, "score")}
    return annotation_from_json(value, keep_score=True)


def _flat_span(cells: Mapping[str, Any], role: str) -> Any:
    """The end follows from the string, since people correct a string and leave its offsets."""
    if not is_filled(cells.get(role)):
        return None
    string, start = str(cells[role]), _number(cells, f"{role}_start")
    return string if start is None else {"text": string, "start": int(start), "end": int(start) + len(string)}


def _number(cells: Mapping[str, Any], name: str) -> float | None:
    """A spreadsheet may have saved the score with a decimal comma."""
    try:
        value = str(cells[name]).replace(",", ".") if name == "score" and cells.get(name) else cells.get(name)
        return float(str(value)) if is_filled(value) else None
    except ValueError:
        raise ValueError(f"{name!r} is a number, not {cells[name]!r:.60}.") from None


def _without_numpy(value: Any) -> Any:
    """pandas reads Parquet's lists as arrays, and its offsets as floats where a span can be missing."""
    if isinstance(value, Mapping):
        return {name: _without_numpy(inner) for name, inner in value.items()}
    if hasattr(value, "tolist") and isinstance(value := value.tolist(), list):
        return list(map(_without_numpy, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
