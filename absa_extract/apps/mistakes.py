"""The file of wrong tuples that `evaluate --errors` writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absa_extract.core.records import Annotation, Record, record_to_json
from absa_extract.data.tables.writers import json_line, replacing, write_delimited, write_workbook
from absa_extract.scoring.error_analysis import Mistake

ERROR_FORMATS = (".jsonl", ".csv", ".tsv", ".xlsx")
_ELEMENTS = ("aspect", "category", "opinion", "sentiment")


def write_mistakes(path: Path, gold: Sequence[Record], mistakes: Sequence[Mistake]) -> None:
    suffix = path.suffix.lower()
    places = [{"row": own.text_index + 1, "kind": own.kind, "text": gold[own.text_index].text} for own in mistakes]
    header = ["row", "kind", "text", *(f"{side}_{name}" for side in ("predicted", "gold") for name in _ELEMENTS)]
    pairs = list(zip(places, mistakes, strict=True))
    rows = ([*place.values(), *_cells(own.predicted), *_cells(own.gold)] for place, own in pairs)
    with replacing(path) as partial:
        if suffix == ".jsonl":
            objects = (place | {"predicted": _json(own.predicted), "gold": _json(own.gold)} for place, own in pairs)
            partial.write_bytes(b"".join(map(json_line, objects)))
        elif suffix == ".xlsx":
            write_workbook(partial, header, rows)
        else:
            write_delimited(partial, header, rows, tabs=suffix == ".tsv")


def _json(annotation: Annotation | None) -> Any:
    return annotation and record_to_json(Record("", (annotation,)))["annotations"][0]


def _cells(annotation: Annotation | None) -> list[str | None]:
    if annotation is None:
        return [None] * len(_ELEMENTS)
    opinions = ", ".join(span.text for span in annotation.opinions or ())
    return [annotation.aspect and annotation.aspect.text, annotation.category, opinions, annotation.sentiment]
