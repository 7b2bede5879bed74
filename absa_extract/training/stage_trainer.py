"""Train AGF stage by stage, each with its own optimiser, checkpoints and early stopping."""

import copy
import gc
import logging
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from transformers import TrainerCallback, set_seed
from transformers.trainer_utils import TrainOutput

from absa_extract.backends.private_apis import keep_to_one_gpu
from absa_extract.backends.pytorch import TorchBackend
from absa_extract.core.inference import Extractor
from absa_extract.models.agf.stages import STAGES, AgfStage
from absa_extract.scoring.scorer import score
from absa_extract.scoring.tasks import score_on_gold_aspects
from absa_extract.training.base_trainer import RecordTrainer

logger = logging.getLogger(__name__)


class StageTrainer(RecordTrainer):
    """Trains one stage with the data and arguments of `parent`, and selects on that stage's own dev figure."""

    def __init__(self, parent: RecordTrainer, stage: AgfStage, epochs: float | None, callbacks: list[Any]) -> None:
        self.criterion = _criterion(stage.name, parent.model.config.variant)
        args = copy.copy(parent.args)
        args.output_dir = str(_stage_folder(parent, stage.name))
        args.num_train_epochs = epochs or args.num_train_epochs
        args.restore_callback_states_from_checkpoint = True  # A resumed run keeps its count for early stopping.
        keep_to_one_gpu(args)  # DataParallel cannot copy a stage. `accelerate launch` can use several GPUs.
        args.push_to_hub = False  # A stage is not a whole model.
        if args.metric_for_best_model:
            args.metric_for_best_model, args.greater_is_better = self.criterion, True
        processor: Any = parent.extractor.processor
        sentences: Any = parent.train_dataset
        super().__init__(
            stage,
            args,
            extractor=Extractor(processor, TorchBackend(stage, bf16=args.bf16)),
            collate=processor.collate if stage.name == "aspects" else processor.collate_marked,
            head_learning_rate=parent.head_learning_rate,
            patience=parent.patience,
            train_dataset=stage.examples(sentences),
            eval_dataset=parent.eval_dataset,
            callbacks=callbacks,
        )

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        records: Any = self.eval_dataset
        gold = [record.annotations for record in records]
        predicted = self.extract(records, threshold=0, gold_aspects=self.model.name != "aspects")
        if self.criterion == "ate_f1":
            value = score(gold, predicted, "ate")["f1"]
        elif self.criterion == "aste_f1":
            value = score(gold, predicted, "aste")["f1"]
        else:
            value = score_on_gold_aspects(records, predicted)[self.criterion]
        return self.report({self.criterion: value}, metric_key_prefix)


def train_stages(
    parent: RecordTrainer,
    *,
    resume: bool,
    epochs: Mapping[str, float],
    callbacks: list[TrainerCallback],
) -> TrainOutput:
    """Train every stage of `parent.model`. With `resume`, finished stages are loaded, not trained again."""
    steps, losses = 0, {}
    parent.model.eval()  # A frozen encoder belongs to no stage, so it stays without dropout.
    if not resume:
        for name in STAGES:
            _on_main_process(parent, partial(_result_file(parent, name).unlink, missing_ok=True))
    for name in STAGES:
        stage = AgfStage(parent.model, name)
        if _result_file(parent, name).exists():
            logger.info("Stage %r is already trained.", name)
            stage.load_state_dict(load_file(_result_file(parent, name)))
            continue
        logger.info("Training stage %r.", name)
        set_seed(parent.args.seed)  # The result is then the same whether earlier stages were trained or loaded.
        output = StageTrainer(parent, stage, epochs.get(name), callbacks).train(resume or None)
        gc.collect()  # This frees the stage's optimiser, and the gradient hooks of its distributed wrapper.
        steps += output.global_step
        losses[f"{name}_loss"] = output.training_loss
        _on_main_process(parent, partial(_keep_result, parent, stage))
    return TrainOutput(steps, sum(losses.values()), losses)


def _criterion(stage: str, variant: str) -> str:
    """Only plain AGF keeps the opinions of its last stage, so only there do they count."""
    last = "aste_f1" if variant == "agf" else "atsa_accuracy"
    return {"aspects": "ate_f1", "opinions": "towe_f1", "sentiment": last}[stage]


def _stage_folder(parent: RecordTrainer, name: str) -> Path:
    return Path(parent.args.output_dir or ".") / "stages" / name


def _result_file(parent: RecordTrainer, name: str) -> Path:
    return _stage_folder(parent, name) / "result.safetensors"


def _keep_result(parent: RecordTrainer, stage: AgfStage) -> None:
    result = _result_file(parent, stage.name)
    result.parent.mkdir(parents=True, exist_ok=True)
    unfinished = result.with_suffix(".partial")
    save_file({name: weights.cpu().contiguous() for name, weights in stage.state_dict().items()}, unfinished)
    unfinished.replace(result)
    for checkpoint in result.parent.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)


def _on_main_process(parent: RecordTrainer, action: Callable[[], object]) -> None:
    parent.accelerator.wait_for_everyone()
    if parent.args.should_save:
        action()
    parent.accelerator.wait_for_everyone()
