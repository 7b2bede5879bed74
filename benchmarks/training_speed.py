"""The parts of speed.py that train."""

import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from timing import ENCODER
from transformers import AutoTokenizer, TrainerCallback, pipeline

from absa_extract import AbsaTrainer, AgfModel, IacosModel, training_arguments
from absa_extract.backends.fitting import fit_fast_path
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.training.starting import label_settings

_STEPS, _WARM_STEPS = 120, 60
_QUIET: dict[str, Any] = {"with_dev": False, "save_strategy": "no", "logging_strategy": "no", "disable_tqdm": True}


class _Clock(TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, *args: Any, **kwargs: Any) -> None:
        self.times.append(time.perf_counter())


def training_step_ratio() -> float:
    """The Trainer's whole steps against the encoder's forward, backward and update on the same batches."""
    records, clock, batches = CORPORA["acos-restaurant"].records("train"), _Clock(), []
    model = IacosModel.from_encoder(ENCODER, multi_task=False, **label_settings(records))
    model.register_forward_pre_hook(lambda _, __, inputs: batches.append(inputs), with_kwargs=True)
    with tempfile.TemporaryDirectory() as folder:
        arguments = training_arguments(folder, max_steps=_STEPS, use_cpu=True, **_QUIET)
        tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        AbsaTrainer(model, arguments, processing_class=tokenizer, train_dataset=records, callbacks=[clock]).train()

    encoder, times = model.encoder.train(), []
    encoder.set_attn_implementation("eager")  # as the Trainer does: on a CPU it is the quicker
    optimizer = torch.optim.AdamW(encoder.parameters(), fused=True)
    for batch in batches[_WARM_STEPS - 1 :]:
        with torch.autocast("cpu", torch.bfloat16, enabled=arguments.bf16):
            states = encoder(batch["input_ids"], batch["attention_mask"])[0]
        states.square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        times.append(time.perf_counter())
    return (times[-1] - times[0]) / (clock.times[-1] - clock.times[_WARM_STEPS - 1])


def agf_pipelines(folder: Path) -> dict[str, Any]:
    """An AGF-t that is trained just enough to find aspects, on each backend."""
    records, tokenizer = CORPORA["asmote-15res"].records("train"), AutoTokenizer.from_pretrained(ENCODER)
    model = AgfModel.from_encoder(ENCODER)
    arguments = training_arguments(folder, use_cpu=True, **_QUIET)
    epochs = {"aspects": 2, "opinions": 0.2, "sentiment": 0.1}
    AbsaTrainer(model, arguments, processing_class=tokenizer, train_dataset=records, stage_epochs=epochs).train()
    fit_fast_path(model, tokenizer, records[:60], "int8")
    build: Any = pipeline
    return {
        name: build("asmote-extraction", model=model, tokenizer=tokenizer, backend=name) for name in ("onnx", "torch")
    }
