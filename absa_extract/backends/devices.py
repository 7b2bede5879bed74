"""Where a model runs, and what that hardware can do."""

import os
from functools import cache
from typing import Any

import torch

_IMPORTING_PROCESS = os.getpid()


def place_model(model: Any, device: Any, *, backend: str | None, precision: str | None) -> Any:
    """Move `model` to the device that a pipeline should use, and return that device.

    The model is moved here because, inside a process group, transformers' pipeline ignores its `device` argument
    and takes the model's. `None` is returned to leave the choice to transformers, which takes a GPU if there is one.
    """
    if getattr(model, "hf_device_map", None) is not None:
        return device
    if device is None and model.device.type == "cpu":
        may_use_graphs = backend in (None, "auto") and precision is None and model.fast_path is not None
        # transformers would take Apple's GPU, where the exported graphs cannot run.
        if backend == "onnx" or (may_use_graphs and torch.backends.mps.is_available()):
            return "cpu"
    is_gpu_index = isinstance(device, int) and device >= 0 and torch.accelerator.is_available()
    if is_gpu_index or isinstance(device, str | torch.device):
        model.to(torch.device(device))
    return device


def usable_threads() -> int:
    """Lower PyTorch's thread count to what this process can use, and return it."""
    if torch.get_num_threads() > 1:
        # In a forked process, OpenMP hangs while it waits for the threads of the parent.
        limit = _core_share() if os.getpid() == _IMPORTING_PROCESS else 1
        if torch.get_num_threads() > limit:
            torch.set_num_threads(limit)
    return torch.get_num_threads()


@cache
def _core_share() -> int:
    """PyTorch counts the host's cores, whereas joblib also heeds a container's CPU quota."""
    from joblib import cpu_count

    return max(1, cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


def has_fast_bf16(device_type: str) -> bool:
    """Emulated bf16 is slower than float32, so only native instructions count."""
    if device_type == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def int8_sums_overflow() -> bool:
    """Without VNNI, an x86 processor adds int8 products in 16 bits, which overflow."""
    capabilities = torch.cpu.get_capabilities()
    return capabilities["architecture"].startswith("x86") and not capabilities.get("avx512_vnni")
