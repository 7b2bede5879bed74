"""The model options that `extract` and `evaluate` share."""

import argparse
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerBase

from absa_extract.backends.choice import BACKENDS
from absa_extract.backends.pytorch import PRECISIONS
from absa_extract.hf.pipelines import ExtractionPipeline
from absa_extract.hf.registration import PIPELINES
from absa_extract.models.architectures import ARCHITECTURES, BUNDLED_MODEL, model_type_of
from absa_extract.models.base import AbsaModel

MODEL_HELP = "a model folder or Hub id (default: the bundled model)"


def add_inference_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--domain", help="use only this domain's categories, such as restaurant or laptop")
    parser.add_argument("--threshold", type=float, help="keep tuples that score above this (default: the model's)")
    parser.add_argument("--pool-categories", action="store_true", help="keep tuples whose category alone is in doubt")
    parser.add_argument("--batch-size", type=int, help="sentences in one batch (default: by their length)")
    parser.add_argument("--backend", choices=BACKENDS, help="(default: onnx for an exported model on a CPU)")
    parser.add_argument("--precision", choices=PRECISIONS, help="of PyTorch (default: bfloat16 on a GPU that has it)")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def load_pipeline(args: argparse.Namespace, task: str | None = None, **options: Any) -> ExtractionPipeline:
    """The pipeline of `task`, or of the model's own. `pipeline()` would bury a loading error in tracebacks."""
    if args.device is not None:
        _check_device(args.device)
    model, tokenizer = load_model(args.model)
    if task == "acos" != model.task:
        raise ValueError(f"{args.model} is an AGF model, which extracts triplets, not quadruples. Pass --task asmote.")
    if args.pool_categories:
        options["pool_categories"] = True
    chosen = ("device", "backend", "precision", "domain", "threshold", "batch_size")
    return PIPELINES[task or model.task](model, tokenizer, **options | {name: getattr(args, name) for name in chosen})


def load_model(name: str | None) -> tuple[AbsaModel, PreTrainedTokenizerBase]:
    name = name or BUNDLED_MODEL
    if model_type_of(name) not in ARCHITECTURES:
        raise ValueError(f"{name} is not an absa_extract model. Train one from it: absa-extract train --model {name}")
    return AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def _check_device(device: str) -> None:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise ValueError(f"There is no device {device!r} here. Leave --device out, or use cpu.") from None
