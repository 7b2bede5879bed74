"""Distil a teacher into a small model with the fast CPU path: label reviews, train on them, and export."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from absa_extract.jobs.exporting import export_model
from absa_extract.jobs.loading import load_model
from absa_extract.jobs.ranks import Ranks
from absa_extract.training import run
from absa_extract.training.distillation import model_labelled, student_data
from absa_extract.training.output_folder import UNFINISHED, require_free
from absa_extract.training.recipe import Recipe
from absa_extract.training.training_data import TrainingData


def distill(
    teacher: str | Path,
    reviews: Iterable[str],
    output: Path,
    *,
    recipe: Recipe,
    gold: TrainingData,
    domain: str | None = None,
    overwrite: bool = False,
) -> list[dict[str, Any]]:
    """Train a student into `output`. The same call resumes an interrupted one.

    Args:
        teacher: A trained model's folder or Hub id.
        gold: Labels to train, select and test on as well. Each split may be empty.

    Returns:
        What `export_model` measured. Of several processes, only the first exports, and the others return nothing.
    """
    if recipe.architecture != "iacos":
        raise ValueError("The student is an iACOS model, whatever its teacher. Leave --recipe out.")
    require_free(output, overwrite=overwrite)
    ranks = Ranks(None)
    data = _labelled_data(teacher, list(dict.fromkeys(reviews)), output / UNFINISHED, gold, domain, ranks)
    run.run_recipe(recipe, data, output, overwrite=overwrite)
    return export_model(output, data.dev or data.train) if ranks.is_first else []


def _labelled_data(
    teacher_name: str | Path, texts: list[str], cache: Path, gold: TrainingData, domain: str | None, ranks: Ranks
) -> TrainingData:
    """Each process labels its share into the cache, and then reads all of it. The teacher is freed on return."""
    teacher: Any
    teacher, tokenizer = load_model(teacher_name)
    teacher.to(ranks.device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
    if ranks.count > 1:
        model_labelled(teacher, tokenizer, texts, cache, domain, parts=slice(ranks.index, None, ranks.count))
        ranks.wait()
    return student_data(model_labelled(teacher, tokenizer, texts, cache, domain), teacher, gold)
