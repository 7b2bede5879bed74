"""Load a model or its pipeline, with errors that name the fix."""

from os import PathLike
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerBase

from absa_extract.hf.pipelines import ExtractionPipeline
from absa_extract.hf.registration import PIPELINES
from absa_extract.models.architectures import ARCHITECTURES, BUNDLED_MODEL, model_type_of
from absa_extract.models.base import AbsaModel


def load_model(name: str | PathLike[str] | None) -> tuple[AbsaModel, PreTrainedTokenizerBase]:
    """The model in a folder or on the Hub, and its tokenizer. `None` names the bundled model."""
    name = str(name or BUNDLED_MODEL)
    if model_type_of(name) not in ARCHITECTURES:
        raise ValueError(f"{name} is not an absa_extract model. Train one from it: absa-extract train --model {name}")
    return AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def load_pipeline(
    model: str | PathLike[str] | None = None, task: str | None = None, **options: Any
) -> ExtractionPipeline:
    """Like `transformers.pipeline`, which would bury a loading error among the tracebacks of its other attempts.

    Args:
        task: `acos` or `asmote`. The default is the task that the model was trained for.
        options: Those of the pipeline, such as `device`, `backend` and `threshold`.
    """
    if task not in (None, *PIPELINES):
        raise ValueError(f"The task is {' or '.join(map(repr, PIPELINES))}, not {task!r}.")
    if options.get("device") is not None:
        _check_device(options["device"])
    loaded_model, tokenizer = load_model(model)
    if task == "acos" and loaded_model.task != "acos":
        raise ValueError(f"{model} is an AGF model, which extracts triplets, not quadruples. Pass --task asmote.")
    return PIPELINES[task or loaded_model.task](loaded_model, tokenizer, **options)


def as_pipeline(model: str | PathLike[str] | ExtractionPipeline | None, **options: Any) -> ExtractionPipeline:
    """`model` if it is a pipeline already, or else the pipeline that `load_pipeline` gives for it."""
    if not isinstance(model, ExtractionPipeline):
        return load_pipeline(model, **options)
    if options:
        raise TypeError(f"A pipeline brings its options with it. Give {min(options)}= to pipeline() instead.")
    return model


def _check_device(device: str) -> None:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise ValueError(f"There is no device {device!r} here. Leave --device out, or use cpu.") from None
