"""Write records in any label format, and say what the format could not hold."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from absa_extract.core.records import Record, category_name, record_to_json
from absa_extract.data.labels import doccano, label_studio, research
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_labels
from absa_extract.data.labels.semeval import semeval_xml
from absa_extract.data.labels.tabular import TUPLE_COLUMNS, has_domains, tuple_rows
from absa_extract.data.tables.writers import json_line, write_delimited, write_parquet, write_workbook

OUTPUT_FORMATS = {
    **{".jsonl": "jsonl", ".csv": "csv", ".tsv": "tsv", ".xlsx": "excel", ".parquet": "parquet"},
    ".xml": "semeval",
}
_LINES = {"acos": research.acos_lines, "aste": research.aste_lines, "asqp": research.asqp_lines}


def write_labels(records: Sequence[Record], path: Path, name: str) -> None:
    if name in ("csv", "tsv", "excel", "parquet"):
        header = ["row", "text", *["domain"] * has_domains(records), *TUPLE_COLUMNS]
        rows = ([row.get(column) for column in header] for row in _flat_rows(records))
        if name in ("csv", "tsv"):
            write_delimited(path, header, rows, tabs=name == "tsv")
        else:
            (write_workbook if name == "excel" else write_parquet)(path, header, rows)
    elif name in ("jsonl", "doccano"):
        objects = doccano.examples(records) if name == "doccano" else map(record_to_json, records)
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
    lost = {what: (before[what] - after[what]).total() for what in before}
    return {what: count for what, count in lost.items() if count}


def _flat_rows(records: Iterable[Record]) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(records, start=1):
        for row in list(tuple_rows(record_to_json(record)["annotations"])) or [{}]:
            yield {"row": number, "text": record.text, "domain": record.domain, **row}


def _contents(records: Sequence[Record]) -> dict[str, Counter[object]]:
    def packed(text: str) -> str:
        return "".join(text.split())  # the line formats change the spacing

    tuples = [(packed(record.text), own) for record in records for own in record.annotations]
    return {
        "texts": Counter(packed(record.text) for record in records),
        "domains": Counter({(packed(record.text), record.domain) for record in records if record.domain}),
        "aspects": Counter({(text, packed(own.aspect.text)) for text, own in tuples if own.aspect}),
        "opinions": Counter({(text, packed(span.text)) for text, own in tuples for span in own.opinions or ()}),
        "evidence spans": Counter({(text, packed(own.evidence.text)) for text, own in tuples if own.evidence}),
        "categories": Counter({(text, category_name(own.category)) for text, own in tuples if own.category}),
        "marks that an opinion is not labelled": Counter({text for text, own in tuples if own.opinions is None}),
    }
