"""What training on records needs, whichever network is trained."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import AutocastKwargs, gather_object
from transformers import EarlyStoppingCallback, PreTrainedModel, Trainer, TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME

from absa_extract.backends.devices import usable_threads
from absa_extract.backends.private_apis import uses_fused_attention
from absa_extract.core.inference import Arrays, Extractor, Options
from absa_extract.core.records import Annotation, Record
from absa_extract.training.batching import LengthBucketSampler

logger = logging.getLogger(__name__)


class RecordTrainer(Trainer):
    """Two learning rates, length-bucketed batches, safe resuming, and prediction through the inference loop."""

    model: Any

    def __init__(
        self,
        model: torch.nn.Module,
        args: TrainingArguments,
        *,
        extractor: Extractor,
        collate: Callable[[Any], Arrays],
        head_learning_rate: float,
        patience: int | None,
        **kwargs: Any,
    ) -> None:
        self.extractor = extractor
        self.head_learning_rate = head_learning_rate
        self.patience = patience
        super().__init__(model=model, args=args, data_collator=partial(_as_tensors, collate), **kwargs)
        # The losses are means, so Trainer has to divide them by the accumulation steps.
        self.model_accepts_loss_kwargs = False
        if patience and args.load_best_model_at_end:
            self.add_callback(EarlyStoppingCallback(patience))

    def create_accelerator_and_postprocess(self) -> None:
        super().create_accelerator_and_postprocess()
        # A forward pass may use a layer under `no_grad` first. Some releases of PyTorch then cache a detached
        # copy of its weights and reuse it for the loss, so that the layer gets no gradient.
        self.accelerator.autocast_handler = AutocastKwargs(cache_enabled=False)

    def train(self, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        """`resume_from_checkpoint=True` goes on from the last complete checkpoint, if there is one."""
        if resume_from_checkpoint is True:
            resume_from_checkpoint = _last_complete_checkpoint(Path(self.args.output_dir or "."))
        usable_threads()
        with _plain_attention(self.model) if self.args.device.type == "cpu" else nullcontext():
            output = super().train(resume_from_checkpoint, *args, **kwargs)
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # This removes the model's autocast.
        self.model.zero_grad()
        self.model.eval()
        return output

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:
            decayed = set(self.get_decay_parameter_names(self.model))
            groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
            for name, parameter in self.model.named_parameters():
                if parameter.requires_grad:
                    rate = self.args.learning_rate if "encoder" in name.split(".") else self.head_learning_rate
                    groups.setdefault((rate, self.args.weight_decay * (name in decayed)), []).append(parameter)
            build, settings = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(self.args, self.model)
            self.optimizer = build(
                [{"params": params, "lr": rate, "weight_decay": decay} for (rate, decay), params in groups.items()],
                **settings,
            )
        return self.optimizer

    def _get_train_sampler(self, train_dataset: Any = None) -> LengthBucketSampler:
        lengths = [example.piece_count for example in train_dataset]
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        return LengthBucketSampler(lengths, self.args.train_batch_size, seed, epoch=lambda: int(self.state.epoch or 0))

    def extract(
        self, records: Sequence[Record], *, threshold: float | None = None, gold_aspects: bool = False
    ) -> list[list[Annotation]]:
        """Each process takes one slice of the records, and all get the whole result."""
        share = -(-len(records) // self.args.world_size)
        slice_of_records = records[share * self.args.process_index :][:share]
        options = Options(threshold=threshold, batch_size=self.args.per_device_eval_batch_size)
        return gather_object(self.extractor.predict_records(slice_of_records, options, gold_aspects=gold_aspects))

    def report(self, metrics: dict[str, float], prefix: str) -> dict[str, float]:
        """Log an evaluation and tell the callbacks, as `Trainer.evaluate` does."""
        metrics = {f"{prefix}_{name}": value for name, value in metrics.items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics


@contextmanager
def _plain_attention(model: torch.nn.Module) -> Iterator[None]:
    """Train with eager attention. On a CPU and with short sentences, the fused kernel's backward pass is slower."""
    encoders = [module for module in model.modules() if isinstance(module, PreTrainedModel) and module is not model]
    fused = list(filter(uses_fused_attention, encoders))
    for encoder in fused:
        encoder.set_attn_implementation("eager")
    try:
        yield
    finally:
        for encoder in fused:
            encoder.set_attn_implementation("sdpa")


def _as_tensors(collate: Callable[[Any], Arrays], examples: list[Any]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in collate(examples).items()}


def _last_complete_checkpoint(folder: Path) -> str | None:
    # The state is written last, so a run killed while saving leaves a folder without it.
    complete = [path.parent for path in folder.glob(f"checkpoint-*/{TRAINER_STATE_NAME}") if path.stat().st_size]
    if not complete:
        return None
    last = max(complete, key=lambda checkpoint: int(checkpoint.name.removeprefix("checkpoint-")))
    logger.info("Resuming from %s.", last)
    return str(last)
