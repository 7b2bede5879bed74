"""Run a model's own PyTorch modules."""

from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from absa_extract.core.inference import Arrays, Extractor
from absa_extract.models.base import AbsaModel


class TorchBackend:
    """Takes and returns NumPy arrays. The encoder's states stay on the model's device."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @torch.inference_mode()
    def tag(self, inputs: Arrays) -> tuple[Any, np.ndarray]:
        state, logits = self._evaluating().tag(**self._tensors(inputs))
        return state, logits.cpu().numpy()

    @torch.inference_mode()
    def classify(self, state: Any, candidates: Arrays) -> Arrays:
        outputs = self._evaluating().classify(state, **self._tensors(candidates))
        return {name: tensor.cpu().numpy() for name, tensor in outputs.items()}

    def _evaluating(self) -> Any:
        """A model in the middle of training, or just after it, would apply dropout."""
        return self.model.eval() if self.model.training else self.model

    def _tensors(self, arrays: Arrays) -> dict[str, torch.Tensor]:
        device = self.model.device
        return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


def torch_extractor(model: AbsaModel, tokenizer: PreTrainedTokenizerBase) -> Extractor:
    return Extractor(model.make_processor(tokenizer), TorchBackend(model))
