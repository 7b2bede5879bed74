"""Recipes: YAML files that say which model to build and how to train it."""

import dataclasses
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from transformers import TrainingArguments

from absa_extract.models.architectures import ARCHITECTURES
from absa_extract.models.base import check_choice

_FOLDER = Path(__file__).with_name("recipes")


@dataclass(frozen=True)
class Recipe:
    """Everything about a run but its data.

    Attributes:
        architecture: `iacos` or `agf`.
        encoder: The Hub id or folder to start from, or `bundled`.
        vectors: A GloVe-format file, which AGF can start from instead.
        config: Settings of the model's configuration.
        training: Settings of `TrainingArguments`, over those of `training_arguments`.
        fit_schedule: Let the sizes of the data and the encoder choose what `training` leaves unset.
        freeze_embeddings: Leave iACOS's word embeddings as they are, which saves time with a large vocabulary.
        encoder_dropout: Off, training is faster, and text that is seen only a few times needs none.
        head_learning_rate, adversarial_distance, stage_epochs, patience, calibrate, rehearse: As in `AbsaTrainer`.
        balance_domains: Repeat the smaller domains within each epoch.
        stored_dtype: `float16` halves the saved weights. They load as float32 either way.
    """

    architecture: str = "iacos"
    encoder: str | None = None
    vectors: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    fit_schedule: bool = False
    freeze_embeddings: bool = False
    encoder_dropout: bool = True
    head_learning_rate: float = 1e-3
    adversarial_distance: float = 0.0
    stage_epochs: dict[str, float] = field(default_factory=dict)
    patience: int | None = None
    calibrate: bool = False
    rehearse: bool = True
    balance_domains: bool = False
    stored_dtype: str = "float32"


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def load_recipe(name_or_path: str) -> Recipe:
    """Read a shipped recipe or a YAML file. `extends: <shipped recipe>` inherits that one's settings."""
    settings = _read_settings(name_or_path)
    _check_settings(name_or_path, settings, Recipe)
    recipe = Recipe(**settings)
    check_choice("architecture", recipe.architecture, list(ARCHITECTURES))
    check_choice("stored_dtype", recipe.stored_dtype, ("float32", "float16"))
    _check_settings(name_or_path, recipe.config, ARCHITECTURES[recipe.architecture].config_class)
    _check_settings(name_or_path, recipe.training, TrainingArguments)
    return recipe


def adjusted_recipe(
    name_or_path: str,
    *,
    model: str | None = None,
    vectors: str | None = None,
    epochs: int | None = None,
    seed: int | None = None,
) -> Recipe:
    """A recipe with what the caller chose in place of its own settings."""
    recipe = load_recipe(name_or_path)
    chosen = {name: value for name, value in (("num_train_epochs", epochs), ("seed", seed)) if value is not None}
    recipe = replace(recipe, training=recipe.training | chosen, stage_epochs={} if epochs else recipe.stage_epochs)
    return replace(recipe, encoder=model, vectors=vectors) if model or vectors else recipe


def _check_settings(recipe: str, settings: dict[str, Any], owner: Any) -> None:
    """Configurations accept any keyword, so a misspelt one would otherwise change nothing, silently."""
    defaults = {field.name: field.default for field in dataclasses.fields(owner)}
    for name, value in settings.items():
        if name not in defaults:
            raise ValueError(f"{recipe}: {owner.__name__} has no setting {name!r}.")
        if isinstance(defaults[name], int | float) and not isinstance(value, int | float):
            raise ValueError(f"{recipe}: {name} takes a value such as {defaults[name]!r}, not {value!r}.")


def _read_settings(name_or_path: str) -> dict[str, Any]:
    path = _FOLDER / f"{name_or_path}.yaml" if name_or_path in recipe_names() else Path(name_or_path)
    if not path.is_file():
        raise ValueError(f"Unknown recipe {name_or_path!r}. Name a YAML file or one of: {', '.join(recipe_names())}.")
    try:
        stated = YAML(typ="safe", pure=True).load(path.read_bytes())  # YAML 1.2, where 1e-4 is a number
    except YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(stated, dict) or not all(
        isinstance(stated.get(name, {}), dict) for name in ("config", "training")
    ):
        raise ValueError(f'{path}: a recipe, its "config" and its "training" are each a set of "name: value" lines.')
    inherited: dict[str, Any] = {}
    if "extends" in stated:
        check_choice("recipe to extend", stated["extends"], recipe_names())
        inherited = _read_settings(stated.pop("extends"))
    return (
        inherited | stated | {name: inherited.get(name, {}) | stated.get(name, {}) for name in ("config", "training")}
    )
