"""The private attributes of PyTorch and transformers that have no public counterpart.

Nothing here runs on import, and no function raises if a release renames its attribute.
"""

from collections.abc import Iterable
from typing import Any

import torch


def write_counts(tensors: Iterable[torch.Tensor]) -> list[int] | None:
    """How often each tensor has been changed in place. `None` means that the caller has to compare their values."""
    try:
        return [0 if torch.is_inference(tensor) else tensor._version for tensor in tensors]
    except AttributeError:
        return None


def uses_fused_attention(encoder: Any) -> bool:
    """transformers has a public setter for an encoder's attention implementation, but no getter."""
    return getattr(encoder.config, "_attn_implementation", None) == "sdpa"


def keep_to_one_gpu(training_arguments: Any) -> None:
    """Stop a Trainer from spreading its model over all of one process's GPUs."""
    training_arguments._n_gpu = min(training_arguments.n_gpu, 1)
