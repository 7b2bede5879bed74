"""Extract on a Ray cluster with Ray Data. Needs `pip install "ray[data]"`."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd
import ray
from transformers import pipeline

import absa_extract  # noqa: F401  (registers the task)


class Annotate:
    """Each worker receives the pickled pipeline once, and uses one core."""

    def __init__(self, extract: Any) -> None:
        self.extract = extract

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        return batch | {"annotations": [json.dumps(tuples) for tuples in self.extract(batch["review"])]}


os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
ray.init(include_dashboard=False)  # or ray.init(address=...) to join a cluster
reviews = ray.data.from_pandas(pd.read_csv(Path(__file__).with_name("reviews.csv")))
results = reviews.map_batches(
    Annotate,
    fn_constructor_args=[pipeline("acos-extraction", device="cpu")],
    batch_size=1024,
    compute=ray.data.ActorPoolStrategy(min_size=1, max_size=os.cpu_count()),
)
for row in sorted(results.take_all(), key=lambda result: result["id"]):
    print(row["id"], row["annotations"])
