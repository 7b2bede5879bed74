"""The two models, by their `model_type`."""

from pathlib import Path
from typing import Any

from transformers import AutoConfig

from absa_extract.models.agf.modeling import AgfModel
from absa_extract.models.iacos.modeling import IacosModel

ARCHITECTURES: dict[str, Any] = {"iacos": IacosModel, "agf": AgfModel}
BUNDLED_MODEL = str(Path(__file__).parents[1] / "pretrained")


def model_type_of(name_or_path: str) -> str:
    """What a folder or Hub id holds: one of `ARCHITECTURES`, or else an encoder's type."""
    path = Path(name_or_path)
    if path.exists() and not (path / "config.json").is_file():
        raise ValueError(f"{name_or_path} is not a model folder: it has no config.json.")
    if not path.exists() and (path.is_absolute() or name_or_path.startswith(".") or len(path.parts) > 2):
        raise ValueError(f"The model folder {name_or_path} does not exist.")
    try:
        return AutoConfig.from_pretrained(name_or_path, trust_remote_code=False).model_type
    except OSError as error:
        if path.exists():
            raise
        reason = str(error).partition("\n")[0]
        raise OSError(f"{name_or_path} is not a folder here, and the Hub did not give it: {reason}") from error
