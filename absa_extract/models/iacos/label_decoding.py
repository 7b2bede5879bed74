"""From the outputs of the paper's head or the interaction head to tuples. A label is a category with a sentiment."""

from collections.abc import Iterator

import numpy as np

from absa_extract.core.inference import SCORE_DIGITS, Arrays, Options
from absa_extract.core.readings import Finding
from absa_extract.core.records import SENTIMENTS
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pairs import to_words
from absa_extract.models.iacos.scores import calibrated, log_softmax, sigmoid, uncalibrated

_SAFELY_BELOW = 0.9


def shortlisted(config: IacosConfig, pairs: np.ndarray, outputs: Arrays, options: Options) -> tuple[Arrays, Arrays]:
    """The pairs that could pass the threshold of some domain."""
    lowest = min([config.threshold, *config.domain_thresholds.values()])
    ceilings = calibrated(_score_ceilings(outputs), config.calibration).round(SCORE_DIGITS)
    may_pass = ceilings >= (lowest if options.threshold is None else options.threshold)
    return {"pairs": pairs[may_pass]}, {name: array[may_pass] for name, array in outputs.items()}


def findings(
    config: IacosConfig, pairs: np.ndarray, outputs: Arrays, labels: np.ndarray, options: Options, *, pooled: bool
) -> Iterator[tuple[int, Finding]]:
    """Keep each of `labels` that scores above the threshold (Eq. 6): a pair may give many tuples or none."""
    threshold, scores = config.threshold_for(options), label_scores(outputs, labels)
    if pooled:
        scores = pool_categories(scores)
    # Calibration keeps the order, so the many scores that stay far below the threshold can be spared it.
    rows, columns = np.nonzero(scores > uncalibrated(threshold, config.calibration) * _SAFELY_BELOW)
    final, categories = (
        calibrated(scores[rows, columns], config.calibration).round(SCORE_DIGITS),
        config.label_categories,
    )
    for (window, *slots), label, score in zip(
        pairs[rows].tolist(), labels[columns].tolist(), final.tolist(), strict=True
    ):
        if score > threshold:
            aspect, opinion = to_words(*slots[:2]), to_words(*slots[2:])
            category, sentiment = divmod(label, len(SENTIMENTS))
            yield (
                window,
                Finding(aspect, (opinion,) if opinion else (), categories[category], SENTIMENTS[sentiment], score),
            )


def _score_ceilings(outputs: Arrays) -> np.ndarray:
    """What no label of each pair can score above, pooled or not, `(n_pairs,)`."""
    if "pair_logits" not in outputs:
        return sigmoid(outputs["label_logits"].astype(np.float64)).sum(axis=1).clip(max=1)
    return (sigmoid(outputs["pair_logits"].astype(np.float64)) * (1 + outputs["extra_labels"])).clip(max=1)


def label_scores(outputs: Arrays, labels: np.ndarray) -> np.ndarray:
    """Score each pair for `labels`, which in the interaction head compete among themselves only.

    The paper's head gives `sigmoid(logit)` (Eq. 6); the interaction head `P(pair) · min(1, E[count] · P(label))`.
    """
    logits = outputs["label_logits"][:, labels].astype(np.float64)
    if "pair_logits" not in outputs:
        return sigmoid(logits)
    expected = np.exp(log_softmax(logits)) * (1 + outputs["extra_labels"][:, None])
    return sigmoid(outputs["pair_logits"][:, None].astype(np.float64)) * expected.clip(max=1)


def pool_categories(scores: np.ndarray) -> np.ndarray:
    """Give each sentiment's whole score to its best category."""
    by_category = scores.reshape(len(scores), scores.shape[1] // len(SENTIMENTS), len(SENTIMENTS)).copy()
    totals = by_category.sum(axis=1, keepdims=True).clip(max=1)
    np.put_along_axis(by_category, by_category.argmax(axis=1, keepdims=True), totals, axis=1)
    return by_category.reshape(scores.shape)
