"""Adversarial training on the word embeddings (the fast gradient method of Miyato et al., 2017)."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def nudged_uphill(embeddings: torch.Tensor, distance: float) -> Iterator[None]:
    """Move `embeddings` by `distance` along their gradient, where the loss grows fastest, and then back."""
    if embeddings.grad is None:
        yield
        return
    rows = embeddings.grad.norm(dim=1).nonzero()[:, 0]  # A batch uses few of the rows.
    gradient, original = embeddings.grad[rows], embeddings.data[rows]
    embeddings.data[rows] = original + distance * torch.nan_to_num(gradient / gradient.norm())
    try:
        yield
    finally:
        embeddings.data[rows] = original
