"""Pick the backend that runs a model."""

import logging
from typing import Any

import torch

from absa_extract.backends.pytorch import torch_backend
from absa_extract.core.inference import Backend
from absa_extract.models.base import check_choice

logger = logging.getLogger(__name__)

BACKENDS = ("auto", "onnx", "torch")


def choose_backend(model: Any, name: str | None, precision: str | None) -> Backend:
    """`auto` is ONNX Runtime for an exported model on a CPU, and PyTorch for all else."""
    check_choice("backend", name := name or "auto", BACKENDS)
    if name == "torch":
        return torch_backend(model, precision)
    export = "Run `absa-extract export` on its folder."
    if model.device.type != "cpu" or model.dtype != torch.float32 or precision is not None:
        obstacle = 'The ONNX backend runs on the CPU, in the precision of its export. Pass device="cpu" alone.'
    elif model.fast_path is None:
        obstacle = f"This model has no exported graphs. {export}"
    elif not model.fast_path.fits(model):
        obstacle = f"This model has changed since it was exported, so its graphs are not used. {export}"
        if name == "auto":
            logger.warning(obstacle)
    else:
        from absa_extract.backends.onnx_runtime import OnnxBackend  # A GPU run never has to import it.

        return OnnxBackend(model, model.fast_path)
    if name == "onnx":
        raise ValueError(obstacle)
    return torch_backend(model, precision)
