"""Which figures a task reports, and which predictions each is computed from."""

from collections.abc import Callable, Sequence
from typing import Any

from absa_extract.core.records import Record
from absa_extract.core.triplets import group_by_aspect
from absa_extract.scoring.scorer import Annotations, score


def task_of(records: Sequence[Record]) -> str:
    """ASMOTE if the labels list several opinions per aspect and no categories; otherwise all that they annotate."""
    annotations = [annotation for record in records for annotation in record.annotations]
    grouped = any(len(annotation.opinions or ()) > 1 for annotation in annotations)
    return "asmote" if grouped and all(annotation.category is None for annotation in annotations) else "acos"


def task_for(model_task: str, records: Sequence[Record]) -> str:
    """What a model is scored on. AGF has no categories or implicit aspects, and its labels may have no opinions."""
    if model_task != "asmote":
        return task_of(records)
    return "asmote" if any(annotation.opinions for record in records for annotation in record.annotations) else "atsa"


def pools_categories(records: Sequence[Record], task: str) -> bool:
    """Whether the gold judges no category, so that doubt about the category alone should not cost a model a tuple."""
    annotations = [annotation for record in records for annotation in record.annotations]
    return bool(annotations) and (task != "acos" or not any(annotation.category for annotation in annotations))


def score_predictions(records: Sequence[Record], predicted: Annotations, task: str) -> dict[str, Any]:
    """The task's scores; for ASMOTE also `ate_f1` and `aste_f1`."""
    gold = [record.annotations for record in records]
    scores = score(gold, predicted, task)
    if task == "asmote":
        scores |= {f"{part}_f1": score(gold, predicted, part)["f1"] for part in ("ate", "aste")}
    return scores


def as_task(predicted: Annotations, task: str) -> Annotations:
    """A model's tuples in the shape that `task` scores."""
    return [group_by_aspect(row) for row in predicted] if task == "asmote" else predicted


def score_on_gold_aspects(records: Sequence[Record], predicted: Annotations) -> dict[str, float]:
    """The second stage alone. With one answer per gold aspect, recall is accuracy."""
    gold, triplets = [record.annotations for record in records], as_task(predicted, "asmote")
    return {"towe_f1": score(gold, triplets, "towe")["f1"], "atsa_accuracy": score(gold, triplets, "atsa")["recall"]}


def score_model(predict: Callable[..., Annotations], records: Sequence[Record], task: str) -> dict[str, Any]:
    """Run `predict(records, gold_aspects=…)` and score it. ASMOTE adds `towe_f1` and `atsa_accuracy`."""
    scores = score_predictions(records, as_task(predict(records, gold_aspects=False), task), task)
    if task == "asmote":
        scores |= score_on_gold_aspects(records, predict(records, gold_aspects=True))
    return scores
