"""Make the student the bundled model: fit its names and domains, set its threshold, and export it."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from absa_extract.core.records import Record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.opinion_free import SEMEVAL_REPOSITORY
from absa_extract.jobs.exporting import describe_export, export_model
from absa_extract.jobs.loading import load_model
from absa_extract.models.iacos.pairs import UNKNOWN
from absa_extract.training.training_data import credits_of
from model_building import RUNS
from model_building.corpora import NAMING_SETS, SCHEME_SETS, sample, sentences_of
from model_building.lessons import Lesson
from model_building.naming import Settings, describe, fit_names
from model_building.naming_data import all_schemes, anchor_names
from model_building.raw_reviews import RAW_REPOSITORIES
from model_building.student import RECIPE, student, student_lessons

# Chosen on dev: the lowest at which at most 8% of the texts without a complaint get one.
# No domain gains the 2 F1 on dev that would earn it a threshold of its own.
THRESHOLD = 0.5
_ANCHORS = 20_000
_DOMAIN_BALANCE = 0.3  # Chosen on dev. 0 keeps the domains' shares in training, and 1 makes them equal.


def named() -> Path:
    folder = RUNS / "named"
    if not (folder / "README.md").exists():
        model, tokenizer = load_model(student())
        processor: Any = model.make_processor(tokenizer)
        schemes, lessons = all_schemes(), student_lessons(processor)
        names = schemes.names + sample(anchor_names(schemes), _ANCHORS)
        fit_names(model.pair_head, describe(model, processor, lessons, names), schemes, Settings())
        even_out_domains(model, _detected_counts(model.config, lessons))
        model.config.reads_names = True
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)
    return folder


@torch.no_grad()
def even_out_domains(model: Any, counts: Tensor) -> None:
    """Three training sentences in four are of `other`. Take part of that out of the detector."""
    model.domain_head.bias -= _DOMAIN_BALANCE * (counts / counts.sum()).log()


def _detected_counts(config: Any, lessons: Sequence[Lesson]) -> Tensor:
    """How often in an epoch the detector was taught each domain."""
    examples = [lesson.example for lesson in lessons if lesson.example.domain != UNKNOWN]
    weights = torch.tensor([config.domain_dropout if example.domain_id else 1.0 for example in examples])
    return torch.tensor([example.domain for example in examples]).bincount(weights)


def bundled() -> Path:
    folder = RUNS / "bundled"
    if not (folder / "fast_path.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        model, tokenizer = load_model(named())
        model.config.threshold = THRESHOLD
        model.config.provenance = _provenance()
        stored = getattr(torch, RECIPE.stored_dtype)
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder, state_dict={name: value.to(stored) for name, value in model.state_dict().items()})
        print(describe_export(folder, export_model(folder, _export_sentences(), "int8")))
    return folder


def _provenance() -> dict[str, Any]:
    corpora = credits_of(["feedback", *SCHEME_SETS, "aste-14res", "aste-14lap", "memd-restaurant", *NAMING_SETS])
    corpora["SemEval 2014 and 2016"] = {"credit": "the SemEval task organisers", "repository": SEMEVAL_REPOSITORY}
    for repository in RAW_REPOSITORIES:
        corpora[f"Reviews from {repository}"] = {"credit": "model-labelled", "repository": repository}
    minutes = round(json.loads((student() / "minutes.json").read_bytes()))
    return {"base_model": RECIPE.encoder, "corpora": corpora, "languages": ["en"], "minutes": minutes}


def _export_sentences() -> list[Record]:
    """The int8 ranges have to hold in every domain. Free wording is no category to measure F1 on."""
    feedback = [Record(record.text) for record in CORPORA["feedback"].records("validation")]
    benchmarks = [
        Record(each.text, (), each.domain)
        for name in SCHEME_SETS
        for each in sample(sentences_of(name, "validation"), 100)
    ]
    return feedback + benchmarks
