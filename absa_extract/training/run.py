"""Run a recipe from data to a finished model folder, resuming if it was interrupted."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, PreTrainedTokenizerBase, set_seed

from absa_extract.core.records import Record
from absa_extract.data.catalogue import find_corpus
from absa_extract.data.splits import balance_domains, without
from absa_extract.models.agf.modeling import AgfModel
from absa_extract.models.architectures import ARCHITECTURES, model_type_of
from absa_extract.models.base import AbsaModel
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
            [record for name in names for record in find_corpus(name).records(split)]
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
    model, tokenizer = _initial_model(recipe, train, data.dev)
    trainer = AbsaTrainer(
        model,
        args,
        processing_class=tokenizer,
        train_dataset=balance_domains(train) if recipe.balance_domains else train,
        eval_dataset=data.dev or None,
        head_learning_rate=recipe.head_learning_rate,
        adversarial_distance=recipe.adversarial_distance,
        stage_epochs=recipe.stage_epochs,
        patience=recipe.patience,
    )
    trainer.train(resume_from_checkpoint=True)

    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        _save(model, output, getattr(torch, recipe.stored_dtype))
        tokenizer.save_pretrained(output)
        write_model_card(
            output, model.config, dev_metrics=trainer.dev_metrics, encoder=recipe.encoder, datasets=data.datasets
        )
        shutil.rmtree(checkpoints)
    return trainer.dev_metrics


def _initial_model(
    recipe: Recipe, train: Sequence[Record], dev: Sequence[Record]
) -> tuple[AbsaModel, PreTrainedTokenizerBase]:
    if recipe.vectors is not None:
        if recipe.architecture != "agf":
            raise ValueError("Only AGF runs on word vectors. Leave --vectors out, or add --recipe agf.")
        return AgfModel.from_vectors(recipe.vectors, (record.text for record in (*train, *dev)), **recipe.config)
    if recipe.encoder is None:
        raise ValueError("This recipe names no encoder. Pass --model ENCODER or, for AGF, --vectors FILE.")

    model_type = model_type_of(recipe.encoder)
    if model_type in ARCHITECTURES:
        if model_type != recipe.architecture:
            raise ValueError(f"{recipe.encoder} is an {model_type} model. Pass one of the {model_type} recipes.")
        model = ARCHITECTURES[model_type].from_pretrained(recipe.encoder)
    else:
        labels = _label_settings(train) if recipe.architecture == "iacos" else {}
        model = ARCHITECTURES[recipe.architecture].from_encoder(recipe.encoder, **(labels | recipe.config))
    return model, AutoTokenizer.from_pretrained(recipe.encoder)


def _label_settings(records: Sequence[Record]) -> dict[str, Any]:
    domains: dict[str | None, set[str]] = {}
    for record in records:
        domains.setdefault(record.domain, set()).update(filter(None, (quad.category for quad in record.annotations)))
    return {
        "categories": sorted(set().union(*domains.values())),
        "domains": {domain: sorted(categories) for domain, categories in domains.items() if domain and categories},
    }


def _save(model: AbsaModel, output: Path, dtype: torch.dtype) -> None:
    weights = {
        name: value.to(dtype) if value.is_floating_point() else value for name, value in model.state_dict().items()
    }
    model.save_pretrained(output, state_dict=weights)
