"""What the bundled model trains on: gold labels in one convention, and its teachers' labels of raw reviews."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from folders import RUNS
from mixture import BUNDLED_SETS, GENERAL_SETS, held_out, labelled_sentences, opinion_free, sample
from raw_reviews import Pool, pools
from roughening import roughened

from absa_extract.core.records import Record
from absa_extract.data.splits import sentences_without
from absa_extract.jobs.loading import load_model
from absa_extract.training.distillation import model_labelled
from absa_extract.training.training_data import TrainingData, credits_of

# How often each corpus is seen in an epoch, and the most sentences taken from it.
GOLD = {
    "acos-restaurant": (3, 3000),
    "acos-laptop": (3, 3000),
    "memd-hotel": (1, 3000),
    "memd-clothing": (2, 3000),
    "memd-books": (1, 3000),
    "asqp-phone": (1, 3000),
    "dmaste-home": (1, 2500),
    "dmaste-electronics": (1, 1200),
    "dmaste-fashion": (1, 600),
}
OTHER_SOURCES = {
    "SemEval 2014 and 2016": {
        "credit": "the SemEval task organisers",
        "repository": "davidsbatista/Aspect-Based-Sentiment-Analysis",
    },
    "SubjQA reviews": {"credit": "model-labelled", "repository": "megagonlabs/SubjQA"},
    "HATN reviews": {"credit": "model-labelled", "repository": "hsqmlzno1/HATN"},
}
_OPINION_FREE_REPEATS = 3
_FULL_BELIEF = 0.6
_ROUGH_SHARE = 0.2


def gold_sentences(hidden: list[Record]) -> list[Record]:
    records = sentences_without(opinion_free("train"), hidden) * _OPINION_FREE_REPEATS
    for name, (repeats, most) in GOLD.items():
        records += sample(sentences_without(labelled_sentences(name), hidden), most) * repeats
    return records


def dev_sentences() -> list[Record]:
    records = [
        own for name in (*BUNDLED_SETS, "dmaste-home") for own in sample(labelled_sentences(name, "validation"), 350)
    ]
    tests = held_out(BUNDLED_SETS, splits=["test"])
    return sentences_without(records + opinion_free("validation"), tests)


def labelled_by(teacher: Path, pool: Pool) -> list[Record]:
    records = model_labelled(*load_model(str(teacher)), pool.texts, RUNS / "model-labelled", pool.scheme)
    return [replace(own, domain=pool.domain) for own in records]


def silenced(records: list[Record], general: Path, pool: Pool) -> list[Record]:
    """Scale down a specialist's doubtful tuples where the general model finds no opinion.

    A specialist last trained on a benchmark in which every sentence has a tuple, so it finds one in plain facts too.
    """

    def is_doubtful(record: Record) -> bool:
        return bool(record.annotations) and not any(
            own.opinions and (own.score or 0) > 0.5 for own in record.annotations
        )

    beliefs = {}
    for record in labelled_by(general, pool._replace(texts=[own.text for own in records if is_doubtful(own)])):
        by_pair: dict[object, float] = defaultdict(float)
        for own in record.annotations:
            by_pair[own.aspect, own.opinions] += own.score or 0
        beliefs[record.text] = min(1, max(by_pair.values(), default=0) / _FULL_BELIEF)

    def scaled(record: Record, belief: float) -> Record:
        annotations = (replace(own, score=(own.score or 0) * belief) for own in record.annotations)
        return replace(record, annotations=tuple(own for own in annotations if own.score))

    return [scaled(record, beliefs.get(record.text, 1)) for record in records]


def student_data(teachers: Mapping[str, Path]) -> TrainingData:
    hidden = held_out(BUNDLED_SETS)
    train = gold_sentences(hidden)
    for pool in pools(hidden + train):
        records = labelled_by(teachers[pool.teacher], pool)
        train += (records if pool.teacher == "general" else silenced(records, teachers["general"], pool)) * pool.repeats
    train = sentences_without(roughened(train, _ROUGH_SHARE), hidden)
    return TrainingData(train, dev_sentences(), credits_of(list(GENERAL_SETS)) | OTHER_SOURCES)
