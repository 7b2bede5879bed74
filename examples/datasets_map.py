"""Extract in several processes with `datasets.map`."""

import json
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import pipeline

import absa_extract  # noqa: F401  (registers the task)


def annotate(texts: list[str], extract: Any) -> dict[str, list[str]]:
    # As JSON, since Arrow would take a column's type from a first batch that may hold no tuple.
    return {"annotations": [json.dumps(tuples) for tuples in extract(texts)]}


if __name__ == "__main__":
    reviews = Dataset.from_csv(str(Path(__file__).with_name("reviews.csv")))
    options = {"fn_kwargs": {"extract": pipeline("acos-extraction", device="cpu")}, "input_columns": "review"}
    for row in reviews.map(annotate, batched=True, num_proc=2, **options):
        print(row["id"], row["annotations"])
