"""The README.md of a saved model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from absa_extract.data.catalogue import CORPORA

_TAG = "absa_extract"


def has_foreign_readme(folder: Path) -> bool:
    readme = folder / "README.md"
    return readme.exists() and f"- {_TAG}".encode() not in readme.read_bytes().splitlines()


def write_model_card(
    folder: Path,
    config: Any,
    *,
    dev_metrics: Mapping[str, float],
    encoder: str | None = None,
    datasets: Sequence[str] = (),
) -> None:
    """Describe the model in `folder`. `encoder` is named only if it is a Hub id, not a local path."""
    base_model = encoder if encoder and not Path(encoder).exists() else None
    card = ModelCard.from_template(
        ModelCardData(
            language="en" if datasets else None,
            base_model=base_model,
            tags=[_TAG, "aspect-based-sentiment-analysis", config.model_type],
        ),
        template_path=str(Path(__file__).with_name("card.md.jinja")),
        config=config,
        dev_metrics=dev_metrics,
        corpora={name: CORPORA[name] for name in datasets},
    )
    card.save(folder / "README.md")
