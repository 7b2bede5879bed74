"""Choose the score threshold on dev."""

from collections.abc import Iterable, Sequence
from itertools import repeat

from absa_extract.core.records import Record
from absa_extract.scoring.scorer import Annotations, f1
from absa_extract.scoring.tasks import as_task

THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7)
_FEWEST_TUPLES = 30
_UNTUNED = 0.4
_CLEAR_GAIN = 0.02
_FEWEST_DOMAIN_TEXTS = 100  # with fewer, a domain's own threshold would be mostly noise


def above(predicted: Annotations, thresholds: Iterable[float]) -> Annotations:
    """Keep each text's tuples that score above that text's threshold."""
    return [
        [annotation for annotation in row if (annotation.score or 0) > threshold]
        for row, threshold in zip(predicted, thresholds, strict=False)
    ]


def is_large_enough(dev: Sequence[Record]) -> bool:
    """Whether a score on these records, or the best threshold for them, is more than luck."""
    return sum(len(record.annotations) for record in dev) >= _FEWEST_TUPLES


def best_threshold(records: Sequence[Record], predicted: Annotations, task: str) -> float:
    """The threshold with the best F1. Ties go to the one nearest the paper's 0.5."""
    if not is_large_enough(records):
        return _UNTUNED
    nearest_first = sorted(THRESHOLDS, key=lambda threshold: abs(threshold - 0.5))
    return max(nearest_first, key=lambda threshold: _f1_above(threshold, records, predicted, task))


def best_domain_thresholds(
    records: Sequence[Record], predicted: Annotations, task: str, domains: Iterable[str]
) -> dict[str, float]:
    """A domain gets a threshold of its own where that clearly beats the shared one."""
    shared, thresholds = best_threshold(records, predicted, task), {}
    for domain in domains:
        rows = [index for index, record in enumerate(records) if record.domain == domain]
        if _FEWEST_DOMAIN_TEXTS <= len(rows) < len(records):
            split = [records[index] for index in rows], [predicted[index] for index in rows]
            best = best_threshold(*split, task)
            if _f1_above(best, *split, task) - _f1_above(shared, *split, task) >= _CLEAR_GAIN:
                thresholds[domain] = best
    return thresholds


def _f1_above(threshold: float, records: Sequence[Record], predicted: Annotations, task: str) -> float:
    return f1([record.annotations for record in records], as_task(above(predicted, repeat(threshold)), task), task)
