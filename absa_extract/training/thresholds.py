"""Choose the score threshold on dev."""

from collections.abc import Sequence

from absa_extract.core.records import Annotation
from absa_extract.core.scoring import Annotations, score

THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7)


def above(predicted: Annotations, threshold: float) -> list[Sequence[Annotation]]:
    return [[annotation for annotation in row if (annotation.score or 0) > threshold] for row in predicted]


def best_threshold(gold: Annotations, predicted: Annotations) -> float:
    """The threshold with the best F1. Ties go to the one nearest the paper's 0.5."""
    nearest_first = sorted(THRESHOLDS, key=lambda threshold: abs(threshold - 0.5))
    return max(nearest_first, key=lambda threshold: score(gold, above(predicted, threshold))["f1"])
