"""The README.md of a saved model, made from its configuration alone."""

import json
import re
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from absa_extract.core.languages import trained_languages

MODEL_PLACEHOLDER = "<this folder>"
_TAG = "absa_extract"


def has_foreign_readme(folder: Path) -> bool:
    readme = folder / "README.md"
    return readme.exists() and f"- {_TAG}".encode() not in readme.read_bytes().splitlines()


def write_model_card(folder: Path, config: Any) -> None:
    provenance = config.provenance
    card = ModelCard.from_template(
        ModelCardData(
            language=trained_languages(provenance) or None,
            base_model=provenance.get("base_model"),
            library_name="transformers",
            tags=[_TAG, "aspect-based-sentiment-analysis", config.model_type],
        ),
        template_path=str(Path(__file__).with_name("card.md.jinja")),
        config=config,
        provenance=provenance,
        placeholder=MODEL_PLACEHOLDER,
        as_json=lambda value: json.dumps(value, ensure_ascii=False),  # one line, so that no name can end its block
        as_text=lambda value: re.sub(r"([^\w\s,.()-])", r"\\\1", " ".join(str(value).split())),
    )
    card.save(folder / "README.md")


def hub_id(name_or_path: str | Path) -> str | None:
    """A name that may be published: a Hub id, but not a local path."""
    return None if Path(name_or_path).exists() else str(name_or_path)
