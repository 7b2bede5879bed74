"""Recipes: YAML files that say which model to build and how to train it."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from transformers import TrainingArguments

from absa_extract.models.base import check_choice
from absa_extract.models.iacos.configuration import IacosConfig

DEFAULT_RECIPE = "iacos-small"
_FOLDER = Path(__file__).with_name("recipes")


@dataclass(frozen=True)
class Recipe:
    """Attributes:
    encoder: The Hub id or folder to start from.
    config: Settings of the model's configuration.
    training: Settings of `TrainingArguments`, over those of `training_arguments`.
    stored_dtype: `float16` halves the saved weights. They load as float32 either way.
    """

    encoder: str
    config: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    head_learning_rate: float = 1e-3
    stored_dtype: str = "float32"


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def load_recipe(name_or_path: str) -> Recipe:
    """Read a shipped recipe or a YAML file. `extends: <shipped recipe>` inherits that one's settings."""
    settings = _read_settings(name_or_path)
    if "encoder" not in settings:
        raise ValueError(f'{name_or_path} needs an "encoder", or "extends: {DEFAULT_RECIPE}".')
    # Configurations accept any keyword, so a misspelt one would otherwise change nothing, silently.
    for section, owner in (
        (settings, Recipe),
        (settings["config"], IacosConfig),
        (settings["training"], TrainingArguments),
    ):
        if unknown := section.keys() - {field.name for field in dataclasses.fields(owner)}:
            raise ValueError(f"{name_or_path}: {owner.__name__} has no setting {min(map(str, unknown))!r}.")
    recipe = Recipe(**settings)
    check_choice("stored_dtype", recipe.stored_dtype, ("float32", "float16"))
    return recipe


def _read_settings(name_or_path: str) -> dict[str, Any]:
    path = _FOLDER / f"{name_or_path}.yaml" if name_or_path in recipe_names() else Path(name_or_path)
    if not path.is_file():
        raise ValueError(f"Unknown recipe {name_or_path!r}. Name a YAML file or one of: {', '.join(recipe_names())}.")
    try:
        own = YAML(typ="safe", pure=True).load(path.read_bytes())  # YAML 1.2, where 1e-4 is a number
    except YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(own, dict) or not all(isinstance(own.get(name, {}), dict) for name in ("config", "training")):
        raise ValueError(f'{path}: a recipe, its "config" and its "training" are each a set of "name: value" lines.')
    inherited: dict[str, Any] = {}
    if "extends" in own:
        check_choice("recipe to extend", own["extends"], recipe_names())
        inherited = _read_settings(own.pop("extends"))
    return inherited | own | {name: inherited.get(name, {}) | own.get(name, {}) for name in ("config", "training")}
