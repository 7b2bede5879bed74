"""Make the models and tasks known to `transformers`."""

import logging
from pathlib import Path

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from absa_extract.hf.pipelines import AcosPipeline
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.modeling import IacosModel

BUNDLED_MODEL = str(Path(__file__).parents[1] / "pretrained")


def register() -> None:
    AutoConfig.register(IacosConfig.model_type, IacosConfig, exist_ok=True)
    AutoModel.register(IacosConfig, IacosModel, exist_ok=True)
    PIPELINE_REGISTRY.register_pipeline(
        "acos-extraction", AcosPipeline, pt_model=AutoModel, default={"model": (BUNDLED_MODEL, None)}, type="text"
    )
    # With this mark, a saved pipeline would copy its source file and then demand `trust_remote_code`.
    delattr(AcosPipeline, "_registered_impl")
    logging.getLogger("transformers.pipelines").addFilter(_is_not_about_bundled_default)


def _is_not_about_bundled_default(record: logging.LogRecord) -> bool:
    """The warning about an unpinned default does not apply: the package's version pins its model."""
    return not record.getMessage().startswith(f"No model was supplied, defaulted to {BUNDLED_MODEL} ")
