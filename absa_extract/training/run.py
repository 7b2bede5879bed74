"""Run a recipe from data to a finished model folder, resuming if it was interrupted."""

import logging
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments, set_seed

from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.splits import balance_domains, without
from absa_extract.training.arguments import device_count, training_arguments
from absa_extract.training.output_folder import (
    UNFINISHED,
    remove_unfinished_work,
    replace_model,
    require_free,
    work_path,
)
from absa_extract.training.recipe import Recipe, adjusted_recipe
from absa_extract.training.schedule import fitted_schedule
from absa_extract.training.starting import initial_model
from absa_extract.training.trainer import AbsaTrainer, card_scores
from absa_extract.training.training_data import TrainingData

logger = logging.getLogger(__name__)


def fine_tune(
    train: Any,
    output: str | Path,
    *,
    dev: Any = None,
    test: Any = None,
    model: str | Path | None = None,
    recipe: str = "fine-tune",
    epochs: int | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> dict[str, float]:
    """Do what `absa-extract train --train` does, and return the dev scores.

    Args:
        train, dev, test: Each a path, a `Dataset`, a DataFrame or a list of rows.
        reading: The options of `LabelOptions`, such as `sentiments`.
    """
    chosen = adjusted_recipe(recipe, model=str(model) if model else None, epochs=epochs, seed=seed)
    data = TrainingData.from_labels(train, dev, test, LabelOptions(**reading))
    return run_recipe(chosen, data, Path(output), overwrite=overwrite)


def run_recipe(recipe: Recipe, data: TrainingData, output: Path, *, overwrite: bool = False) -> dict[str, float]:
    """Train and save into `output`. Returns the dev scores."""
    require_free(output, overwrite=overwrite)
    run_folder = work_path(output / UNFINISHED, recipe, data)
    trainer = _trainer(recipe, data, run_folder)
    trainer.train(resume_from_checkpoint=True)

    provenance = trainer.model.config.provenance
    provenance["corpora"] = {**provenance.get("corpora", {}), **data.corpora}
    provenance["own_labels"] = data.own_labels or provenance.get("own_labels", False)
    if "dev" in provenance["scores"]:
        provenance["scores"] = {data.dev_name: provenance["scores"]["dev"]}
    if data.test:
        provenance["scores"]["test"] = card_scores(trainer.scores_on(data.test))
    trainer.accelerator.wait_for_everyone()
    if trainer.args.should_save:
        dtype = getattr(torch, recipe.stored_dtype)
        replace_model(trainer.model, trainer.tokenizer_in_use, output, scratch=run_folder / "model", dtype=dtype)
        remove_unfinished_work(output)
    trainer.accelerator.wait_for_everyone()
    by_split = (
        f" {split.capitalize()} F1: {100 * scores['f1']:.2f}." for split, scores in provenance["scores"].items()
    )
    logger.info("Saved the model in %s.%s", output, "".join(by_split))
    return trainer.dev_metrics


def _trainer(recipe: Recipe, data: TrainingData, folder: Path) -> AbsaTrainer:
    train = without(data.train, data.dev)
    if not any(record.annotations for record in train):
        raise ValueError("There is no tuple to train on among the texts that are not in the dev set.")
    logger.info(
        "Training on %d texts and selecting on %d. %d training texts are held out for being in the dev set.",
        *(len(train), len(data.dev), len(data.train) - len(train)),
    )
    set_seed(recipe.training.get("seed", TrainingArguments.seed))
    model, tokenizer = initial_model(recipe, train, data.dev)
    settings = recipe.training
    if recipe.fit_schedule:
        width = model.config.get_text_config().hidden_size
        epochs = settings.get("num_train_epochs")
        settings = fitted_schedule(len(train), len(data.dev), width, epochs, device_count(settings)) | settings
    return AbsaTrainer(
        model,
        training_arguments(folder, with_dev=bool(data.dev), **settings),
        processing_class=tokenizer,
        train_dataset=balance_domains(train) if recipe.balance_domains else train,
        eval_dataset=data.dev or None,
        head_learning_rate=recipe.head_learning_rate,
        adversarial_distance=recipe.adversarial_distance,
        stage_epochs=recipe.stage_epochs,
        patience=recipe.patience,
        calibrate=recipe.calibrate,
        rehearse=recipe.rehearse,
    )
