"""Make the models and tasks known to `transformers`."""

import logging
from typing import Any

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from absa_extract.hf.pipelines import AcosPipeline, AsmotePipeline
from absa_extract.models.architectures import ARCHITECTURES, BUNDLED_MODEL

PIPELINES: dict[str, Any] = {"acos": AcosPipeline, "asmote": AsmotePipeline}


def register() -> None:
    for model_type, model_class in ARCHITECTURES.items():
        AutoConfig.register(model_type, model_class.config_class, exist_ok=True)
        AutoModel.register(model_class.config_class, model_class, exist_ok=True)
    for task, pipeline_class in PIPELINES.items():
        default = {"model": (BUNDLED_MODEL, None)}
        PIPELINE_REGISTRY.register_pipeline(f"{task}-extraction", pipeline_class, AutoModel, default, type="text")
    logging.getLogger("transformers.pipelines").addFilter(_is_not_about_bundled_default)


def _is_not_about_bundled_default(record: logging.LogRecord) -> bool:
    """The warning about an unpinned default does not apply: the package's version pins its model."""
    return not record.getMessage().startswith(f"No model was supplied, defaulted to {BUNDLED_MODEL} ")
