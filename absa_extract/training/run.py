"""Run a recipe from data to a finished model folder, resuming if it was interrupted."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer, set_seed
from transformers.trainer import TRAINER_STATE_NAME

from absa_extract.core.records import Record
from absa_extract.data.builders import load_records
from absa_extract.data.splits import without
from absa_extract.models.base import AbsaModel
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.modeling import IacosModel
from absa_extract.training.arguments import training_arguments
from absa_extract.training.card import write_model_card
from absa_extract.training.recipe import Recipe
from absa_extract.training.trainer import AbsaTrainer

logger = logging.getLogger(__name__)

_CHECKPOINTS = "unfinished-run"


@dataclass(frozen=True)
class TrainingData:
    """`datasets` names the public corpora that the records came from, for the model card."""

    train: list[Record]
    dev: list[Record]
    datasets: Sequence[str] = ()

    @classmethod
    def from_corpora(cls, names: Sequence[str]) -> "TrainingData":
        """Join the corpora, leaving every test sentence out of both splits."""
        train, dev, test = (
            [record for name in names for record in load_records(name, split)]
            for split in ("train", "validation", "test")
        )
        kept = without(train, test)
        logger.info("Left out %d training texts that are also in a test set.", len(train) - len(kept))
        return cls(kept, without(dev, test), names)


def run_recipe(recipe: Recipe, data: TrainingData, output: Path, *, overwrite: bool = False) -> dict[str, float]:
    """Train and save into `output`. Returns the dev scores."""
    checkpoints = output / _CHECKPOINTS
    if not overwrite and output.exists() and any(path != checkpoints for path in output.iterdir()):
        raise ValueError(f"{output} is not empty. Choose another folder, or pass --overwrite.")
    train = without(data.train, data.dev)
    if not any(record.annotations for record in train):
        raise ValueError("There is no tuple to train on among the texts that are not in the dev set.")
    logger.info(
        "Training on %d texts and selecting on %d. %d training texts are held out for being in the dev set.",
        *(len(train), len(data.dev), len(data.train) - len(train)),
    )

    # Only the same recipe on the same data finds these checkpoints again.
    run_folder = checkpoints / hashlib.sha256(ascii((recipe, data)).encode()).hexdigest()[:16]
    args = training_arguments(run_folder, with_dev=bool(data.dev), **recipe.training)
    set_seed(args.seed)
    model = _initial_model(recipe, train)
    tokenizer = AutoTokenizer.from_pretrained(recipe.encoder)
    trainer = AbsaTrainer(
        model,
        args,
        processing_class=tokenizer,
        train_dataset=train,
        eval_dataset=data.dev or None,
        head_learning_rate=recipe.head_learning_rate,
    )
    trainer.train(resume_from_checkpoint=_last_complete_checkpoint(run_folder))

    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        _save(model, output, getattr(torch, recipe.stored_dtype))
        tokenizer.save_pretrained(output)
        write_model_card(
            output, model.config, dev_metrics=trainer.dev_metrics, encoder=recipe.encoder, datasets=data.datasets
        )
        shutil.rmtree(checkpoints)
    return trainer.dev_metrics


def _initial_model(recipe: Recipe, train: Sequence[Record]) -> AbsaModel:
    if isinstance(AutoConfig.from_pretrained(recipe.encoder), IacosConfig):
        return IacosModel.from_pretrained(recipe.encoder)
    return IacosModel.from_encoder(recipe.encoder, **(_label_settings(train) | recipe.config))


def _label_settings(records: Sequence[Record]) -> dict[str, Any]:
    domains: dict[str | None, set[str]] = {}
    for record in records:
        domains.setdefault(record.domain, set()).update(filter(None, (quad.category for quad in record.annotations)))
    return {
        "categories": sorted(set().union(*domains.values())),
        "domains": {domain: sorted(categories) for domain, categories in domains.items() if domain and categories},
    }


def _last_complete_checkpoint(run_folder: Path) -> str | None:
    # The state is written last, so a run killed while saving leaves a folder without it.
    complete = [path.parent for path in run_folder.glob(f"checkpoint-*/{TRAINER_STATE_NAME}") if path.stat().st_size]
    if not complete:
        return None
    last = max(complete, key=lambda folder: int(folder.name.removeprefix("checkpoint-")))
    logger.info("Resuming from %s.", last)
    return str(last)


def _save(model: AbsaModel, output: Path, dtype: torch.dtype) -> None:
    weights = {
        name: value.to(dtype) if value.is_floating_point() else value for name, value in model.state_dict().items()
    }
    model.save_pretrained(output, state_dict=weights)
