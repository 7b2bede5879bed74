"""Write records in any label format, and say what the format could not hold."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from absa_extract.core.records import Annotation, Record, annotation_to_json, category_key, record_to_json
from absa_extract.data.labels import label_studio, pyabsa, research
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.doccano_writing import doccano_examples
from absa_extract.data.labels.reading import read_labels
from absa_extract.data.labels.semeval import semeval_xml
from absa_extract.data.labels.tabular import TUPLE_COLUMNS, tuple_rows
from absa_extract.data.tables.writers import json_line, write_delimited, write_parquet, write_workbook

OUTPUT_FORMATS = {
    **{".jsonl": "jsonl", ".csv": "csv", ".tsv": "tsv", ".xlsx": "excel", ".parquet": "parquet"},
    ".xml": "semeval",
}
_LINES = {"acos": research.acos_lines, "aste": research.aste_lines, "asqp": research.asqp_lines, "pyabsa": pyabsa.lines}


def write_labels(records: Sequence[Record], path: Path, name: str) -> None:
    if name in ("csv", "tsv", "excel", "parquet"):
        header = ["row", "text", *["domain"] * any(record.domain for record in records), *TUPLE_COLUMNS]
        rows = ([row.get(column) for column in header] for row in _flat_rows(records))
        if name in ("csv", "tsv"):
            write_delimited(path, header, rows, tabs=name == "tsv")
        else:
            (write_workbook if name == "excel" else write_parquet)(path, header, rows)
    elif name in ("jsonl", "doccano"):
        objects = doccano_examples(records) if name == "doccano" else map(record_to_json, records)
        path.write_bytes(b"".join(map(json_line, objects)))
    elif name in ("json", "label-studio"):
        listed = label_studio.tasks(records) if name == "label-studio" else list(map(record_to_json, records))
        path.write_text(json.dumps(listed, indent=1) + "\n", encoding="utf-8")
    else:
        text = semeval_xml(records) if name == "semeval" else "".join(f"{line}\n" for line in _LINES[name](records))
        path.write_bytes(text.encode(errors="replace"))


def losses(records: Sequence[Record], path: Path, name: str) -> dict[str, int]:
    """Read the written file again, and count what did not come back."""
    labels = read_labels(path, LabelOptions(format=name, encoding="utf-8", keep_scores=True))
    if labels.faults:
        reason = labels.faults[0].removeprefix(labels.source).lstrip(", ")
        raise ValueError(f"The {name} format cannot hold these labels. Read back, it gives: {reason}")
    before, after = _contents(records), _contents(labels.records)
    lost = {what: len(before[what] - after[what]) for what in before}
    return {what: count for what, count in lost.items() if count}


def _flat_rows(records: Iterable[Record]) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(records, start=1):
        for row in list(tuple_rows(map(annotation_to_json, record.annotations))) or [{}]:
            yield {"row": number, "text": record.text, "domain": record.domain, **row}


def _contents(records: Sequence[Record]) -> dict[str, set[object]]:
    """What the records say, by kind. The line formats change the spacing of texts, so it is left out."""
    contents: dict[str, set[object]] = defaultdict(set)
    for record in records:
        text = _without_spaces(record.text)
        contents["texts"].add(text)
        if record.domain:
            contents["domains"].add((text, record.domain))
        for annotation in record.annotations:
            for kind, value in _elements(annotation):
                contents[kind].add((text, _without_spaces(value)))
    return contents


def _elements(annotation: Annotation) -> Iterator[tuple[str, str]]:
    yield "sentiments", annotation.sentiment
    if annotation.category:
        yield "categories", category_key(annotation.category)
    if annotation.evidence:
        yield "evidence spans", annotation.evidence.text
    if annotation.aspect:
        yield "aspects", annotation.aspect.text
    else:
        yield f"marks that an aspect is {'implicit' if annotation.aspect_labelled else 'not labelled'}", ""
    yield from (("opinions", span.text) for span in annotation.opinions or ())
    if not annotation.opinions:
        yield f"marks that an opinion is {'not labelled' if annotation.opinions is None else 'implicit'}", ""


def _without_spaces(text: str) -> str:
    return "".join(text.split())
