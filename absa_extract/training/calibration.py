"""Fit scores to how often tuples are right (Platt, 1999)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from absa_extract.core.records import Record
from absa_extract.models.iacos.scores import UNCALIBRATED, logit
from absa_extract.scoring.scorer import Annotations, verdicts

LOWEST_SCORE = 0.05  # tuples below it are too many, and no threshold keeps them
_FEWEST_OF_EACH_VERDICT = 50


def fit_calibration(
    records: Sequence[Record], predicted: Annotations, task: str, *, with_category: bool = True
) -> list[float]:
    """The slope and intercept for uncalibrated `predicted`. Too few tuples leave the scores as they are.

    Args:
        with_category: Whether a score is also about the category, so that a wrong one makes the tuple wrong.
    """
    gold = [[label if with_category else replace(label, category=None) for label in row.annotations] for row in records]
    judged = verdicts(gold, predicted, task)
    right = torch.tensor([float(is_right) for _, is_right in judged], dtype=torch.float64)
    if min(right.sum(), (1 - right).sum()) < _FEWEST_OF_EACH_VERDICT:
        return list(UNCALIBRATED)
    logits = torch.from_numpy(logit(np.array([annotation.score for annotation, _ in judged])))
    # The slope is fitted as its logarithm, so that the order of scores never turns round.
    fit = torch.zeros(2, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([fit], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = functional.binary_cross_entropy_with_logits(fit[0].exp() * logits + fit[1], right)
        value.backward()
        return value

    optimizer.step(loss)
    return [round(fit[0].exp().item(), 3), round(fit[1].item(), 3)]
