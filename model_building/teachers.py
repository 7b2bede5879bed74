"""The teachers: one RoBERTa-base for feedback of any kind, and a branch of it for the two ACOS corpora."""

from functools import partial
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from absa_extract.data.corpora.feedback.reading import category_schemes
from absa_extract.models.iacos.modeling import IacosModel
from absa_extract.training.starting import label_settings
from model_building import RUNS
from model_building.corpora import (
    ACOS_SETS,
    MEASURED_SETS,
    OTHER,
    SCHEME_SETS,
    TRIPLET_SETS,
    benchmark,
    feedback,
    held_out,
    sample,
    sentences_of,
    silence,
    written_laptops,
)
from model_building.lessons import Source, gold_lessons
from model_building.schemes import Schemes
from model_building.stages import is_finished, train_stage

_ENCODER = "FacebookAI/roberta-base"
_TRUNK_STEPS, _DECAY_STEPS = 600, 560


def model_settings(names: tuple[str, ...]) -> dict[str, Any]:
    """The vector head, with the categories and domains of some corpora and a catch-all domain."""
    settings = label_settings([record for name in names for record in sentences_of(name)])
    return {
        "categories": settings["categories"],
        "domains": settings["domains"] | {OTHER: []},
        "detect_domain": True,
        "domain_tokens": True,
        "pair_head": "vector",
        "multi_task": False,
    }


def feedback_sources() -> list[Source]:
    hidden = held_out(MEASURED_SETS + TRIPLET_SETS)
    benchmarks = (source for name in (*ACOS_SETS, "aste-14res", "aste-14lap") for source in benchmark(name, hidden))
    return [*feedback(hidden), *silence(hidden), *benchmarks]


def acos_sources() -> list[Source]:
    """A little of the feedback corpus keeps this teacher tagging stated facts."""
    hidden = held_out()
    sources = silence(hidden) + sample(feedback(hidden), 1500) + written_laptops(hidden)
    return sources + benchmark("acos-restaurant", hidden) * 4 + benchmark("acos-laptop", hidden) * 4


def feedback_teacher() -> Path:
    if not is_finished("feedback-teacher"):
        model = IacosModel.from_encoder(_ENCODER, **model_settings(SCHEME_SETS), domain_dropout=0.15)
        schedule = {"lr_scheduler_type": "warmup_stable_decay", "warmup_steps": 60}
        decay = {"num_decay_steps": _DECAY_STEPS, "decay_type": "linear"}
        _train(
            "feedback-teacher",
            model,
            feedback_sources(),
            callbacks=[_SaveTrunk()],
            lr_scheduler_kwargs=decay,
            **schedule,
        )
    return RUNS / "feedback-teacher"


def acos_teacher() -> Path:
    """It branches off the feedback teacher halfway, before that one's rate decays."""
    if not is_finished("acos-teacher"):
        model = IacosModel.from_pretrained(RUNS / "trunk", domain_dropout=0.0)
        _train("acos-teacher", model, acos_sources(), warmup_steps=20, per_device_train_batch_size=24)
    return RUNS / "acos-teacher"


class _SaveTrunk(TrainerCallback):
    def on_step_end(self, args: Any, state: Any, control: Any, **trainer_parts: Any) -> None:
        if state.global_step == _TRUNK_STEPS:
            for part in ("processing_class", "model"):
                trainer_parts[part].save_pretrained(RUNS / "trunk")


def _train(name: str, model: IacosModel, sources: list[Source], **settings: Any) -> None:
    shared: dict[str, Any] = {
        "learning_rate": 5e-5,
        "head_learning_rate": 6e-4,
        "per_device_train_batch_size": 32,
        "save_steps": 200,
    }
    train_stage(name, model, partial(gold_lessons, sources=sources), Schemes(category_schemes()), **shared | settings)
