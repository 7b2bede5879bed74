"""The file of wrong tuples that `evaluate --errors` writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absa_extract.core.records import Annotation, Record, annotation_to_json
from absa_extract.data.tables.writers import json_line, replacing, write_delimited, write_workbook
from absa_extract.scoring.error_analysis import Mistake

ERROR_FORMATS = (".jsonl", ".csv", ".tsv", ".xlsx")
_ELEMENTS = ("aspect", "category", "opinion", "sentiment")
_SIDES = ("predicted", "gold")


def write_mistakes(path: Path, gold: Sequence[Record], mistakes: Sequence[Mistake]) -> None:
    suffix = path.suffix.lower()
    header = ["row", "kind", "text", *(f"{side}_{name}" for side in _SIDES for name in _ELEMENTS)]
    rows = ([*_place(wrong, gold).values(), *_cells(wrong.predicted), *_cells(wrong.gold)] for wrong in mistakes)
    with replacing(path) as partial:
        if suffix == ".jsonl":
            partial.write_bytes(b"".join(json_line(_place(mistake, gold) | _sides(mistake)) for mistake in mistakes))
        elif suffix == ".xlsx":
            write_workbook(partial, header, rows)
        else:
            write_delimited(partial, header, rows, tabs=suffix == ".tsv")


def _place(mistake: Mistake, gold: Sequence[Record]) -> dict[str, Any]:
    return {"row": mistake.text_index + 1, "kind": mistake.kind, "text": gold[mistake.text_index].text}


def _sides(mistake: Mistake) -> dict[str, Any]:
    return {
        side: annotation and annotation_to_json(annotation)
        for side, annotation in zip(_SIDES, (mistake.predicted, mistake.gold), strict=True)
    }


def _cells(annotation: Annotation | None) -> list[str | None]:
    if annotation is None:
        return [None] * len(_ELEMENTS)
    opinions = ", ".join(span.text for span in annotation.opinions or ())
    return [annotation.aspect and annotation.aspect.text, annotation.category, opinions, annotation.sentiment]
