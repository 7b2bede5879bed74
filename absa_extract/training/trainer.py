"""A `Trainer` for records: dynamic negative pairs in training, tuple F1 in evaluation."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import PreTrainedTokenizerBase, Trainer, TrainingArguments
from transformers.trainer_utils import PredictionOutput

from absa_extract.backends.pytorch import torch_extractor
from absa_extract.core.inference import Options
from absa_extract.core.records import Annotation, Record, quad_to_json, record_from_json
from absa_extract.core.scoring import Annotations, score
from absa_extract.data.spans import place_spans
from absa_extract.models.base import AbsaModel, TrainableProcessor
from absa_extract.training.arguments import training_arguments
from absa_extract.training.batching import LengthBucketSampler
from absa_extract.training.card import write_model_card
from absa_extract.training.negatives import negative_pairs
from absa_extract.training.thresholds import THRESHOLDS, above, best_threshold


class AbsaTrainer(Trainer):
    """Trains a model on rows with `text` and `annotations`, such as those of `load_dataset`.

    `eval_dataset` is the dev set: during `train()` it selects the epoch and tunes the threshold.
    `evaluate` and `predict` change nothing, so they are safe to call on a test set.

    Args:
        args: `learning_rate` is the encoder's. The default is `training_arguments("absa-model")`.
        processing_class: The encoder's tokenizer.
        head_learning_rate: The rate of everything that is not pretrained.
    """

    # The loss is a mean, so Trainer has to divide it by the accumulation steps.
    loss_is_scaled_for_ga = False
    model: Any

    def __init__(
        self,
        model: AbsaModel,
        args: TrainingArguments | None = None,
        *,
        processing_class: PreTrainedTokenizerBase,
        train_dataset: Iterable[Any] | None = None,
        eval_dataset: Iterable[Any] | None = None,
        head_learning_rate: float = 1e-3,
        **kwargs: Any,
    ) -> None:
        if kwargs.get("compute_metrics"):
            raise ValueError(
                "AbsaTrainer scores tuples itself. Leave compute_metrics out, or score predict()'s output."
            )
        processor = model.make_processor(processing_class)
        self.extractor = torch_extractor(model, processing_class)
        self.head_learning_rate = head_learning_rate
        self.dev_metrics: dict[str, float] = {}
        super().__init__(
            model=model,
            args=args or training_arguments("absa-model", with_dev=eval_dataset is not None),
            data_collator=partial(_collate, processor),
            train_dataset=None if train_dataset is None else processor.examples(_records(train_dataset)),
            eval_dataset=None if eval_dataset is None else _records(eval_dataset),
            processing_class=processing_class,
            **kwargs,
        )

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs, negative_source=partial(negative_pairs, self.model.config))
        return (outputs.loss, outputs) if return_outputs else outputs.loss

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
        return LengthBucketSampler(lengths, self._train_batch_size, seed, epoch=lambda: int(self.state.epoch or 0))

    def train(self, *args: Any, **kwargs: Any) -> Any:
        output = super().train(*args, **kwargs)
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # ends autocast
        self.model.eval()
        if self.eval_dataset:
            # Loading the best checkpoint restores its weights, but not its threshold.
            self.dev_metrics = self._tune_on_dev()
        return output

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Precision, recall and F1 of whole tuples, by offsets, with `string_f1` and the `threshold`."""
        if eval_dataset is None and self.eval_dataset is None:
            raise ValueError("There is nothing to evaluate. Call trainer.evaluate(dataset).")
        if eval_dataset is None and self.is_in_train:
            metrics = self._tune_on_dev()
        else:
            records = _records(self.eval_dataset if eval_dataset is None else eval_dataset)
            metrics = self._metrics(records, self._extract(records))
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> PredictionOutput:
        """`predictions` holds each row's tuples as the pipeline returns them."""
        records = _records(row if isinstance(row, Record) else {"annotations": [], **row} for row in test_dataset)
        predicted = self._extract(records)
        labelled = any(record.annotations for record in records)
        metrics = self._metrics(records, predicted) if labelled else {}
        tuples: Any = [[quad_to_json(annotation) for annotation in row] for row in predicted]
        return PredictionOutput(tuples, None, {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()})

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Write the configuration, weights, tokenizer and card, and no pickle."""
        super().save_model(output_dir, _internal_call)
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir or ".")
            (folder / "training_args.bin").unlink()
            if not (folder / "README.md").exists():
                write_model_card(folder, self.model.config, dev_metrics=self.dev_metrics)

    def _tune_on_dev(self) -> dict[str, float]:
        records: Any = self.eval_dataset
        predicted = self._extract(records, threshold=min(THRESHOLDS))
        threshold = best_threshold([record.annotations for record in records], predicted)
        self.model.config.threshold = threshold
        return self._metrics(records, above(predicted, threshold))

    def _extract(self, records: Sequence[Record], threshold: float | None = None) -> list[list[Annotation]]:
        """Each process takes one slice of the records, and all get the whole result."""
        share = -(-len(records) // self.args.world_size)
        own = records[share * self.args.process_index :][:share]
        options = Options(threshold=threshold, batch_size=self.args.per_device_eval_batch_size)
        return gather_object(self.extractor.predict_records(own, options))

    def _metrics(self, records: Sequence[Record], predicted: Annotations) -> dict[str, float]:
        scores = score([record.annotations for record in records], predicted)
        metrics = {name: scores[name] for name in ("precision", "recall", "f1", "string_f1")}
        return {**metrics, "threshold": self.model.config.threshold}


def _records(rows: Iterable[Any]) -> list[Record]:
    records = []
    for index, row in enumerate(rows):
        try:
            records.append(row if isinstance(row, Record) else place_spans(record_from_json(row)))
        except ValueError as error:
            raise ValueError(f"Row {index}: {error}") from None
    return records


def _collate(processor: TrainableProcessor, examples: list[Any]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in processor.collate(examples).items()}
