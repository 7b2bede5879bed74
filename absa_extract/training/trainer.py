"""The `Trainer` of both models: dynamic negative pairs for iACOS, stages for AGF, tuple F1 for both."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any

from transformers import PreTrainedTokenizerBase, TrainingArguments
from transformers.trainer_utils import PredictionOutput

from absa_extract.backends.pytorch import TorchBackend
from absa_extract.core.inference import Arrays, Extractor, Options
from absa_extract.core.languages import languages_of, trained_languages
from absa_extract.core.records import Record, quad_to_json, triplet_to_json
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_records
from absa_extract.data.labels.tabular import has_label_columns
from absa_extract.models.agf.modeling import AgfModel
from absa_extract.models.agf.stages import STAGES
from absa_extract.models.base import AbsaModel, check_choice
from absa_extract.models.iacos.scores import UNCALIBRATED
from absa_extract.scoring.tasks import as_task, score_model, score_predictions, task_for
from absa_extract.training.adversarial import nudged_uphill
from absa_extract.training.arguments import training_arguments
from absa_extract.training.base_trainer import RecordTrainer
from absa_extract.training.calibration import LOWEST_SCORE, fit_calibration
from absa_extract.training.negatives import negative_pairs
from absa_extract.training.pushing import PushingTrainer
from absa_extract.training.rehearsal import Rehearsal, has_learnt_feedback
from absa_extract.training.stage_trainer import train_stages
from absa_extract.training.thresholds import THRESHOLDS, above, best_domain_thresholds, best_threshold, is_large_enough

logger = logging.getLogger(__name__)

_REPORTED = ("precision", "recall", "f1", "string_f1", "ate_f1", "aste_f1", "towe_f1", "atsa_accuracy")


class AbsaTrainer(RecordTrainer, PushingTrainer):
    """Trains a model on labels: a split of `load_dataset`, or whatever `load_labels` reads.

    `eval_dataset` is the dev set: during `train()` it selects the epoch and tunes iACOS's threshold.
    `evaluate` and `predict` change nothing, so they are safe to call on a test set.

    Args:
        args: `learning_rate` is the encoder's. The default is `training_arguments("absa-model")`.
        processing_class: The encoder's tokenizer.
        head_learning_rate: The rate of everything that is not pretrained.
        adversarial_distance: For iACOS, also train on each batch with the word embeddings moved this far in the
            direction that hurts most. It curbs overfitting, and doubles the time.
        stage_epochs: For AGF, the epochs of `aspects`, `opinions` or `sentiment`, in place of `num_train_epochs`.
        patience: End training, or an AGF stage, after this many evaluations without a better dev score.
        calibrate: For iACOS, fit the scores to how often tuples are right on dev, once training has ended.
        rehearse: If the model has learnt the feedback corpus, as the bundled one has, add a few of that corpus's
            written sentences to each batch, so that a small or one-sided set of labels does not undo it.
    """

    def __init__(
        self,
        model: AbsaModel,
        args: TrainingArguments | None = None,
        *,
        processing_class: PreTrainedTokenizerBase,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        head_learning_rate: float = 1e-3,
        adversarial_distance: float = 0.0,
        stage_epochs: Mapping[str, float] | None = None,
        patience: int | None = None,
        calibrate: bool = False,
        rehearse: bool = True,
        **kwargs: Any,
    ) -> None:
        if kwargs.get("compute_metrics"):
            raise ValueError("AbsaTrainer scores tuples itself. Leave compute_metrics out, or score what it predicts.")
        for stage in stage_epochs or ():
            check_choice("stage", stage, STAGES)
        self.adversarial_distance = adversarial_distance
        self.calibrate = calibrate
        self.stage_epochs = stage_epochs or {}
        self.dev_metrics: dict[str, float] = {}
        self._own_callbacks = kwargs.get("callbacks") or []
        self.tokenizer_in_use = processing_class
        records = None if train_dataset is None else _records(train_dataset)
        self._data_counts = _counts(records or [])
        self._data_languages = languages_of([record.text for record in records or []])
        processor = model.make_processor(processing_class)
        args = args or training_arguments("absa-model", with_dev=eval_dataset is not None)
        examples = None if records is None else processor.examples(records)
        collate: Callable[[Any], Arrays] = processor.collate
        if rehearse and examples and has_learnt_feedback(model):
            collate = Rehearsal(processor, len(examples), epoch=lambda: int(self.state.epoch or 0))
        super().__init__(
            model,
            args,
            extractor=Extractor(processor, TorchBackend(model, bf16=args.bf16)),
            collate=collate,
            head_learning_rate=head_learning_rate,
            patience=patience,
            train_dataset=examples,
            eval_dataset=None if eval_dataset is None else _records(eval_dataset),
            processing_class=processing_class,
            **kwargs,
        )

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs, negative_source=partial(negative_pairs, self.model.config))
        return (outputs.loss, outputs) if return_outputs else outputs.loss

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Any:
        loss = super().training_step(model, inputs, num_items_in_batch)
        if self.adversarial_distance:
            with nudged_uphill(self.model.get_input_embeddings().weight, self.adversarial_distance):
                super().training_step(model, inputs, num_items_in_batch)
        return loss

    def train(self, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        """`resume_from_checkpoint=True` goes on from the last complete checkpoint or stage, if there is one."""
        dev: Any = self.eval_dataset
        config = self.model.config
        self.model.fast_path = None
        languages = list(dict.fromkeys([*trained_languages(config.provenance), *self._data_languages]))
        config.provenance = config.provenance | {"data": self._data_counts, "languages": languages, "scores": {}}
        if isinstance(self.model, AgfModel):
            if not isinstance(resume_from_checkpoint, bool | None):
                raise ValueError("AGF keeps checkpoints per stage in output_dir. Pass resume_from_checkpoint=True.")
            resume = bool(resume_from_checkpoint)
            output = train_stages(self, resume=resume, epochs=self.stage_epochs, callbacks=self._own_callbacks)
            self.dev_metrics = self.scores_on(dev) if dev else {}
        else:
            # Both were fitted to other weights.
            config.calibration, config.reads_names = list(UNCALIBRATED), False
            output = super().train(resume_from_checkpoint, *args, **kwargs)
            # Loading the best checkpoint restores its weights, but not its threshold.
            self.dev_metrics = self._fit_decoding(dev) if dev else {}
        if dev:
            if is_large_enough(dev):
                config.provenance["scores"]["dev"] = card_scores(self.dev_metrics)
            if not self.dev_metrics["f1"]:
                logger.warning("The model gets no dev tuple right. Check the labels, or train on more or for longer.")
        return output

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Precision, recall and F1 of whole tuples, by offsets, with `string_f1` and the `threshold`."""
        rows: Any = self.eval_dataset if eval_dataset is None else eval_dataset
        if rows is None:
            raise ValueError("There is nothing to evaluate. Call trainer.evaluate(dataset).")
        tuning = eval_dataset is None and self.is_in_train
        return self.report(self._tune_on_dev() if tuning else self.scores_on(_records(rows)), metric_key_prefix)

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> PredictionOutput:
        """`predictions` holds each row's tuples as the model's pipeline returns them."""
        if not isinstance(test_dataset, str | PathLike):
            rows = test_dataset.to_dict("records") if hasattr(test_dataset, "iloc") else test_dataset
            test_dataset = [
                row if isinstance(row, Record) or has_label_columns(row) else {**row, "annotations": []} for row in rows
            ]
        records = _records(test_dataset)
        predicted, task = self.extract(records), self._task(records)
        labelled = any(record.annotations for record in records)
        metrics = self._summary(score_predictions(records, as_task(predicted, task), task)) if labelled else {}
        to_json = triplet_to_json if self.model.task == "asmote" else quad_to_json
        tuples: Any = [list(map(to_json, row)) for row in predicted]
        return PredictionOutput(tuples, None, {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()})

    def scores_on(self, records: Sequence[Record]) -> dict[str, float]:
        return self._summary(score_model(self.extract, records, self._task(records)))

    def _task(self, records: Sequence[Record]) -> str:
        return task_for(self.model.task, records)

    def _fit_decoding(self, dev: Sequence[Record]) -> dict[str, float]:
        config, task = self.model.config, self._task(dev)
        if self.calibrate:
            predicted = as_task(self.extract(dev, threshold=LOWEST_SCORE), task)
            config.calibration = fit_calibration(dev, predicted, task, with_category=config.pair_head != "vector")
        return self._tune_on_dev()

    def _tune_on_dev(self) -> dict[str, float]:
        records: Any = self.eval_dataset
        predicted, task = self.extract(records, threshold=min(THRESHOLDS)), self._task(records)
        config = self.model.config
        config.threshold = best_threshold(records, predicted, task)
        config.domain_thresholds = best_domain_thresholds(records, predicted, task, config.domains)
        kept = as_task(
            above(predicted, (config.threshold_for(Options(domain=record.domain)) for record in records)), task
        )
        return self._summary(score_predictions(records, kept, task))

    def _summary(self, scores: dict[str, Any]) -> dict[str, float]:
        return {name: scores[name] for name in _REPORTED if name in scores} | {"threshold": self.model.config.threshold}


def card_scores(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: round(metrics[name], 4) for name in ("precision", "recall", "f1")}


def _records(source: Any) -> list[Record]:
    # Some corpora have strings that are not in their text. Those count as missed.
    return read_records(source, LabelOptions(allow_absent=not isinstance(source, str | PathLike)))


def _counts(records: Sequence[Record]) -> dict[str, int]:
    distinct = set(records)
    scored = [annotation.score is not None for record in distinct for annotation in record.annotations]
    return {"texts": len(distinct), "tuples": scored.count(False), "model_labelled": scored.count(True)}
