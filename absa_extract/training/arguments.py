"""`TrainingArguments` that suit these models and the hardware at hand."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments

from absa_extract.backends.devices import has_fast_bf16


def training_arguments(output_dir: str | Path, *, with_dev: bool = True, **overrides: Any) -> TrainingArguments:
    """Defaults for a MiniLM-size encoder. With a dev set, the epoch with the best dev F1 is kept."""
    on_cpu = overrides.get("use_cpu", not torch.accelerator.is_available())
    defaults = {
        "num_train_epochs": 20,
        "per_device_train_batch_size": 16,
        "per_device_eval_batch_size": 32,
        "learning_rate": 1e-4,
        "weight_decay": 0.01,
        "warmup_steps": 0.1,
        "use_cpu": on_cpu,
        "bf16": has_fast_bf16("cpu" if on_cpu else "cuda"),
        "logging_strategy": "epoch",
        "save_strategy": "epoch",
        "save_total_limit": 2,
    }
    if with_dev:
        defaults |= {"eval_strategy": "epoch", "load_best_model_at_end": True, "metric_for_best_model": "f1"}
    settings: dict[str, Any] = defaults | overrides
    return TrainingArguments(output_dir=str(output_dir), **settings)


def device_count(settings: Mapping[str, Any]) -> int:
    """How many batches one training step takes: one for each process or, in a lone process, one for each GPU."""
    if "LOCAL_RANK" in os.environ or settings.get("use_cpu"):
        return int(os.environ.get("WORLD_SIZE", "1"))
    return max(1, torch.cuda.device_count())
