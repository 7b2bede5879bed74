"""Run a model's own PyTorch modules."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from absa_extract.backends.devices import has_fast_bf16, usable_threads
from absa_extract.core.inference import Arrays
from absa_extract.models.base import AbsaModel, check_choice

PRECISIONS = ("float32", "bfloat16")


class TorchBackend:
    """Takes and returns NumPy arrays. The encoder's states stay on the model's device."""

    def __init__(self, model: Any, *, bf16: bool = False) -> None:
        self.model = model
        self.bf16 = bf16

    @property
    def batch_pieces(self) -> int:
        return 1024 if self.model.device.type == "cpu" else 32_768

    @property
    def workers(self) -> int:
        """None, since PyTorch spreads each batch over its own threads. Their number is settled here."""
        usable_threads()
        return 0

    def is_current(self) -> bool:
        return True

    def tag(self, inputs: Arrays) -> tuple[Any, np.ndarray]:
        with self._running():
            state, logits = self.model.tag(**self._tensors(inputs))
        return state, logits.float().cpu().numpy()

    def classify(self, state: Any, candidates: Arrays) -> Arrays:
        with self._running():
            outputs = self.model.classify(state, **self._tensors(candidates))
        return {name: tensor.float().cpu().numpy() for name, tensor in outputs.items()}

    @contextmanager
    def _running(self) -> Iterator[None]:
        if self.model.training:  # During training or just after it, dropout would apply.
            self.model.eval()
        with torch.inference_mode(), torch.autocast(self.model.device.type, torch.bfloat16, enabled=self.bf16):
            yield

    def _tensors(self, arrays: Arrays) -> dict[str, torch.Tensor]:
        device = self.model.device
        return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


def torch_backend(model: AbsaModel, precision: str | None = None) -> TorchBackend:
    """By default, a GPU with native instructions computes in bfloat16, and a CPU in float32."""
    if precision is None:
        precision = "bfloat16" if model.device.type == "cuda" and has_fast_bf16("cuda") else "float32"
    check_choice("precision", precision, PRECISIONS)
    return TorchBackend(model, bf16=precision == "bfloat16")
