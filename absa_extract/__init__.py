"""Aspect-based sentiment extraction. Importing this package registers its pipelines and models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from absa_extract.hf.pipelines import AcosPipeline, AsmotePipeline
from absa_extract.hf.registration import register
from absa_extract.models.agf.configuration import AgfConfig
from absa_extract.models.agf.modeling import AgfModel
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.modeling import IacosModel

if TYPE_CHECKING:
    from absa_extract.analysis.highlighting import highlight
    from absa_extract.analysis.summary import summarize
    from absa_extract.data.corpora.builders import load_dataset
    from absa_extract.data.labels.reading import load_labels
    from absa_extract.hf.metric import load_metric
    from absa_extract.jobs.extracting import extract_file
    from absa_extract.jobs.tabulating import extract_table
    from absa_extract.training.arguments import training_arguments
    from absa_extract.training.run import fine_tune
    from absa_extract.training.trainer import AbsaTrainer

__version__ = "0.3.0"
__all__ = [
    "AbsaTrainer",
    "AcosPipeline",
    "AgfConfig",
    "AgfModel",
    "AsmotePipeline",
    "IacosConfig",
    "IacosModel",
    "extract_file",
    "extract_table",
    "fine_tune",
    "highlight",
    "load_dataset",
    "load_labels",
    "load_metric",
    "summarize",
    "training_arguments",
]

# Loaded on first use: extraction should not wait for `datasets`, `evaluate` or the Trainer.
_LAZY_MODULES = {
    "AbsaTrainer": "training.trainer",
    "extract_file": "jobs.extracting",
    "extract_table": "jobs.tabulating",
    "fine_tune": "training.run",
    "highlight": "analysis.highlighting",
    "load_dataset": "data.corpora.builders",
    "load_labels": "data.labels.reading",
    "load_metric": "hf.metric",
    "summarize": "analysis.summary",
    "training_arguments": "training.arguments",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)


register()
