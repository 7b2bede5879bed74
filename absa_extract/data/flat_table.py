"""Reviews and their tuples as a flat table, with one row for each aspect and opinion."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from absa_extract.core.extractions import Extraction
from absa_extract.data.labels.tabular import TUPLE_COLUMNS, tuple_rows
from absa_extract.data.reviews import Review, output_names
from absa_extract.data.tables.dittos import with_dittos
from absa_extract.data.tables.rows import simplified

OFFSET_COLUMNS = tuple(name for name in TUPLE_COLUMNS if name.endswith(("_start", "_end")))
_FOUND_COLUMNS = (*TUPLE_COLUMNS[:4], "score", *TUPLE_COLUMNS[4:])
_OUR_COLUMNS = ("text", "sentence", *_FOUND_COLUMNS, "readable")
# Each row repeats its review, so without a limit the table would grow with the square of a review's length.
_MOST_REPEATED_CHARACTERS = 5_000_000


def flat_table(
    results: Iterable[tuple[Review, Extraction]], columns: Iterable[str], text_column: str
) -> tuple[list[str], Iterator[list[Any]]]:
    """The header and the rows. `columns` are those of the input."""
    kept = [name for name in columns if name != text_column]
    # The readers of flat tables ignore a name's case and punctuation.
    names = output_names(kept, ("row", "annotations", *_OUR_COLUMNS), compare_by=simplified)
    rows = (
        row
        for number, (review, extraction) in enumerate(results, start=1)
        for row in _review_rows([number, *map(review.cells.get, kept), review.text], review.text, extraction)
    )
    return ["row", *names.values(), *_OUR_COLUMNS], rows


def _review_rows(review_cells: list[Any], text: str, extraction: Extraction) -> Iterator[list[Any]]:
    """A review without tuples keeps one row."""
    found = [row | {"score": value["score"]} for value in extraction.tuples for row in tuple_rows([value])]
    starts = [start for start, _ in extraction.sentences]
    sentences = [text[start:end].strip() for start, end in extraction.sentences]
    too_large = len(found) * sum(len(str(cell)) for cell in review_cells) > _MOST_REPEATED_CHARACTERS
    above: Sequence[Any] = ()
    for row in found or [{}]:
        cells = [*review_cells, sentences[bisect_right(starts, _first_offset(row)) - 1] if row else None]
        written = with_dittos(cells, above) if too_large and above else cells
        yield [*written, *map(row.get, _FOUND_COLUMNS), extraction.readable]
        above = cells


def _first_offset(row: dict[str, Any]) -> int:
    return next(row[name] for name in ("aspect_start", "opinion_start", "evidence_start") if row[name] is not None)
