"""Choose the score threshold on dev."""

from collections.abc import Sequence

from absa_extract.core.evaluation import as_task
from absa_extract.core.records import Record
from absa_extract.core.scoring import Annotations, score

THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7)


def above(predicted: Annotations, threshold: float) -> Annotations:
    return [[annotation for annotation in row if (annotation.score or 0) > threshold] for row in predicted]


def best_threshold(records: Sequence[Record], predicted: Annotations, task: str) -> float:
    """The threshold with the best F1. Ties go to the one nearest the paper's 0.5."""
    gold = [record.annotations for record in records]
    nearest_first = sorted(THRESHOLDS, key=lambda threshold: abs(threshold - 0.5))
    return max(nearest_first, key=lambda threshold: score(gold, as_task(above(predicted, threshold), task), task)["f1"])
