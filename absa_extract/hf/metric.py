"""The scorer as an `evaluate` metric. `evaluate.load` takes this file's absolute path too."""

import json
from typing import Any

import datasets
import evaluate

from absa_extract.core.records import Record, annotation_from_json
from absa_extract.scoring.tasks import score_predictions, task_of


class TupleF1(evaluate.Metric):
    """Exact-match precision, recall and F1 of sentiment tuples."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Micro precision, recall and F1 of sentiment tuples, as sets, by exact match.",
            citation="",
            inputs_description=(
                "predictions, references: one list of tuples per text, as the pipelines return them. "
                "task: acos, asmote, aste, ate, towe or atsa; by default what the references annotate."
            ),
            # As JSON, since a typed column refuses a tuple with a key more or less, such as "score".
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add the tuples of one text."""
        self.add_batch(predictions=[prediction], references=[reference], **kwargs)

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add the tuples of several texts."""
        super().add_batch(predictions=_to_json(predictions), references=_to_json(references), **kwargs)

    def _compute(self, predictions: list[str], references: list[str], task: str | None = None) -> dict[str, Any]:
        gold, predicted = (
            [[annotation_from_json(value) for value in json.loads(row)] for row in rows]
            for rows in (references, predictions)
        )
        records = [Record("", tuple(row)) for row in gold]
        return score_predictions(records, predicted, task or task_of(records))


def _to_json(rows: Any) -> list[str]:
    # DataFrames hold NumPy arrays and integers where the pipeline has lists and ints.
    return [json.dumps(row, default=lambda value: value.tolist()) for row in rows]


def load_metric() -> TupleF1:
    """The metric, kept in memory so that any number of them can be alive at once."""
    return TupleF1(keep_in_memory=True)
