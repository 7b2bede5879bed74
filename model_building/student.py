"""The student, which becomes the bundled model: first on the labelled sentences, then also on the teachers' labels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from absa_extract.data.splits import sentences_without
from absa_extract.models.iacos.modeling import IacosModel
from absa_extract.models.iacos.processing import IacosProcessor
from absa_extract.training.recipe import load_recipe
from absa_extract.training.starting import switch_off_dropout
from model_building import RUNS
from model_building.corpora import (
    ACOS_SETS,
    SCHEME_SETS,
    benchmark,
    feedback,
    held_out,
    sample,
    silence,
    written_laptops,
)
from model_building.embedding import EMBEDDER
from model_building.lessons import Lesson, Source, gold_lessons, with_own_words
from model_building.naming_data import all_schemes, anchor_names, first_schemes
from model_building.raw_reviews import acos_pools, feedback_pools
from model_building.schemes import Schemes
from model_building.stages import is_finished, train_stage
from model_building.teachers import model_settings
from model_building.teaching import taught_lessons
from model_building.written_sets import filed_sentences

RECIPE = load_recipe("bundled")
_MOST_PER_CORPUS = 2500


def labelled_sources() -> list[Source]:
    hidden = held_out()
    sources = feedback(hidden) + silence(hidden) * 2
    for name in SCHEME_SETS:
        sentences = benchmark(name, hidden)
        sources += sentences * 2 if name in ACOS_SETS else sample(sentences, _MOST_PER_CORPUS)
    return sources


def written_sources() -> list[Source]:
    """The written laptop reviews, and the written sentences that hold no opinion and so need no teacher."""
    silent = [source.record for source in filed_sentences() if not source.record.annotations]
    return written_laptops(held_out()) + [Source(record) for record in sentences_without(silent, held_out())]


def labelled_lessons(processor: IacosProcessor) -> list[Lesson]:
    return with_own_words(gold_lessons(processor, labelled_sources()))


def pupil() -> Path:
    """It needs no teacher, so it can train beside them. Its rate does not decay, since the student goes on from it."""
    if not is_finished("pupil"):
        model = IacosModel.from_encoder(EMBEDDER, **model_settings(SCHEME_SETS) | RECIPE.config)
        _train(
            "pupil",
            model,
            labelled_lessons,
            Schemes(first_schemes()),
            lr_scheduler_type="constant_with_warmup",
            max_steps=1200,
        )
    return RUNS / "pupil"


def student_lessons(processor: IacosProcessor) -> list[Lesson]:
    acos = [source for name in ACOS_SETS for source in benchmark(name, held_out())]
    lessons = labelled_lessons(processor) + gold_lessons(processor, written_sources() + acos * 2)
    for pool in (*acos_pools(), *feedback_pools()):
        lessons += with_own_words(taught_lessons(processor, pool)) * pool.repeats
    return lessons


def student() -> Path:
    if not is_finished("student"):
        model = IacosModel.from_pretrained(pupil())
        _train("student", model, student_lessons, all_schemes(), save_steps=1000)
    return RUNS / "student"


def _train(
    name: str, model: IacosModel, lessons_for: Callable[[Any], list[Lesson]], schemes: Schemes, **settings: Any
) -> None:
    switch_off_dropout(model.encoder)  # It would cost a fifth of the time.
    settings = RECIPE.training | {"save_steps": 400, "head_learning_rate": RECIPE.head_learning_rate} | settings
    train_stage(name, model, lessons_for, schemes, names=anchor_names(schemes), **settings)
