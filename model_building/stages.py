"""Train one model of the build into its own folder, going on from where an interrupted run stopped."""

import json
import shutil
import time
from collections.abc import Callable, Sequence
from typing import Any

from transformers import AutoTokenizer, TrainerCallback, set_seed

from absa_extract.models.iacos.modeling import IacosModel
from absa_extract.training.arguments import training_arguments
from model_building import RUNS
from model_building.lessons import Lesson
from model_building.schemes import Schemes
from model_building.trainer import LessonTrainer

_SHARED_SETTINGS = {"num_train_epochs": 1, "remove_unused_columns": False, "disable_tqdm": True} | {
    "save_strategy": "steps",
    "save_total_limit": 1,
    "logging_strategy": "steps",
    "logging_steps": 100,
}


def is_finished(name: str) -> bool:
    return (RUNS / name / "README.md").exists()


def train_stage(
    name: str,
    model: IacosModel,
    lessons_for: Callable[[Any], Sequence[Lesson]],
    schemes: Schemes,
    *,
    names: Sequence[str] = (),
    callbacks: Sequence[TrainerCallback] = (),
    head_learning_rate: float,
    **settings: Any,
) -> None:
    """`lessons_for` takes the model's processor. `settings` are those of `TrainingArguments`."""
    started, work = time.monotonic(), RUNS / f"{name}.unfinished"
    set_seed(42)
    tokenizer = AutoTokenizer.from_pretrained(model.name_or_path or model.config.provenance["base_model"])
    model.get_input_embeddings().requires_grad_(False)
    trainer = LessonTrainer(
        model,
        training_arguments(work, with_dev=False, **_SHARED_SETTINGS | settings),
        processing_class=tokenizer,
        lessons=lessons_for(model.make_processor(tokenizer)),
        schemes=schemes,
        names=names,
        callbacks=list(callbacks),
        head_learning_rate=head_learning_rate,
    )
    trainer.train(resume_from_checkpoint=True)
    trainer.save_model(str(work / "model"))
    (work / "model" / "minutes.json").write_text(json.dumps(round((time.monotonic() - started) / 60, 1)))
    (work / "model").replace(RUNS / name)
    shutil.rmtree(work)
