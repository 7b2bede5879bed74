"""Fine-tune the bundled model on a few complaints about apps, and measure what it keeps."""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from feedback_scores import annotations
from results import as_result, record_results
from transformers import pipeline

from absa_extract import fine_tune
from absa_extract.core.records import Annotation, Record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.scoring.scorer import f1

_COMPLAINTS, _OTHERS = 53, 6
_PRAISES = [
    "Customer support was excellent.",
    "The app is easy to use.",
    "Delivery was fast.",
    "I love the new design.",
    "The staff were friendly.",
    "Great value for money.",
    "The website works perfectly.",
    "The soup was delicious.",
    "Booking was quick and simple.",
    "The battery life is amazing.",
]
build: Any = pipeline


def one_sided_labels() -> list[Record]:
    """Sentences about two kinds of app and website that the model was not trained on, with opinions but no facts."""
    records = [record for record in CORPORA["feedback"].records("validation") if record.domain != "packaged food"]
    random.Random(0).shuffle(records)
    signs = [{label.sentiment for label in record.annotations} for record in records]
    chosen = [record for record, found in zip(records, signs, strict=True) if found == {"negative"}][:_COMPLAINTS]
    chosen += [record for record, found in zip(records, signs, strict=True) if "negative" not in found][:_OTHERS]

    def plain(label: Annotation) -> Annotation:
        return Annotation(label.aspect, label.opinions, label.category, label.sentiment)

    return [replace(record, annotations=tuple(map(plain, record.annotations)), domain=None) for record in chosen]


def kept(extract: Any) -> dict[str, Any]:
    test = CORPORA["acos-restaurant"].records("test")
    found = annotations(extract([record.text for record in test]))
    praises = sum({each["sentiment"] for each in tuples} == {"positive"} for tuples in extract(_PRAISES))
    return as_result({"f1": f1([record.annotations for record in test], found, "aste")}) | {"praises": praises}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the checkout to record into")
    with tempfile.TemporaryDirectory() as folder:
        fine_tune(one_sided_labels(), folder)
        figures = {"before": kept(build("acos-extraction")), "after": kept(build("acos-extraction", model=folder))}
    shared = {"recipe": "forgetting", "encoder": "bundled", "extra_data": [], "seed": 42, "string_f1": None}
    rows = [
        {"dataset": "acos-restaurant", "when": when, **shared, **scores, "minutes": 0}
        | {"command": "python benchmarks/forgetting.py"}
        for when, scores in figures.items()
    ]
    print(figures)
    record_results(parser.parse_args().root, rows, replacing="forgetting")


if __name__ == "__main__":
    main()
