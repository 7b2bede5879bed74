"""From the pair head's outputs to scores in [0, 1]."""

from collections.abc import Sequence

import numpy as np

from absa_extract.core.inference import Arrays
from absa_extract.core.records import SENTIMENTS

UNCALIBRATED = (1.0, 0.0)
_MARGIN = 1e-6  # keeps logits finite


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(scores: np.ndarray) -> np.ndarray:
    scores = scores.clip(_MARGIN, 1 - _MARGIN)
    return np.log(scores / (1 - scores))


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def score_ceilings(outputs: Arrays) -> np.ndarray:
    """What no label of each pair can score above, pooled or not, `(n_pairs,)`."""
    if "pair_logits" not in outputs:
        return sigmoid(outputs["label_logits"].astype(np.float64)).sum(axis=1).clip(max=1)
    return (sigmoid(outputs["pair_logits"].astype(np.float64)) * (1 + outputs["extra_labels"])).clip(max=1)


def label_scores(outputs: Arrays, pairs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Score `pairs` for `labels`, which in the interaction head compete among themselves only.

    The paper's head gives `sigmoid(logit)` (Eq. 6); the interaction head `P(pair) · min(1, E[count] · P(label))`.
    """
    logits = outputs["label_logits"][pairs][:, labels].astype(np.float64)
    if "pair_logits" not in outputs:
        return sigmoid(logits)
    expected = np.exp(log_softmax(logits)) * (1 + outputs["extra_labels"][pairs, None])
    return sigmoid(outputs["pair_logits"][pairs, None].astype(np.float64)) * expected.clip(max=1)


def pool_categories(scores: np.ndarray) -> np.ndarray:
    """Give each sentiment's whole score to its best category."""
    by_category = scores.reshape(len(scores), scores.shape[1] // len(SENTIMENTS), len(SENTIMENTS)).copy()
    totals = by_category.sum(axis=1, keepdims=True).clip(max=1)
    np.put_along_axis(by_category, by_category.argmax(axis=1, keepdims=True), totals, axis=1)
    return by_category.reshape(scores.shape)


def calibrated(scores: np.ndarray, calibration: Sequence[float]) -> np.ndarray:
    """Platt scaling: `calibration` is the slope and intercept on the logit."""
    slope, intercept = calibration
    if (slope, intercept) == UNCALIBRATED:
        return scores
    return np.where(scores > 0, sigmoid(slope * logit(scores) + intercept), 0)  # pooling leaves zeros, which stay


def uncalibrated(score: float, calibration: Sequence[float]) -> float:
    slope, intercept = calibration
    return float(sigmoid((logit(np.array(score)) - intercept) / slope))
