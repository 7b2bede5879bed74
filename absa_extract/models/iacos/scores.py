"""Logits, probabilities, and the calibration of scores."""

from collections.abc import Sequence

import numpy as np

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


def calibrated(scores: np.ndarray, calibration: Sequence[float]) -> np.ndarray:
    """Platt scaling: `calibration` is the slope and intercept on the logit."""
    slope, intercept = calibration
    if (slope, intercept) == UNCALIBRATED:
        return scores
    return np.where(scores > 0, sigmoid(slope * logit(scores) + intercept), 0)  # pooling leaves zeros, which stay


def uncalibrated(score: float, calibration: Sequence[float]) -> float:
    slope, intercept = calibration
    return float(sigmoid((logit(np.array(score)) - intercept) / slope))
