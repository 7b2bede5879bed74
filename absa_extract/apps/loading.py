"""The model options that `extract` and `evaluate` share."""

import argparse
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, pipeline

from absa_extract.hf.registration import BUNDLED_MODEL
from absa_extract.models.iacos.configuration import IacosConfig

MODEL_HELP = "a model folder or Hub id (default: the bundled model)"


def add_inference_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--domain", help="use only this domain's categories, such as restaurant or laptop")
    parser.add_argument("--threshold", type=float, help="keep tuples that score above this (default: the model's)")
    parser.add_argument("--batch-size", type=int, help="sentences in one encoder pass (default: 32)")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def load_pipeline(args: argparse.Namespace) -> Any:
    """`pipeline()` would bury a loading error in tracebacks, so the parts are loaded here."""
    name = args.model or BUNDLED_MODEL
    if Path(name).is_dir() and not (Path(name) / "config.json").is_file():
        raise ValueError(f"{name} is not a model folder: it has no config.json.")
    if not isinstance(AutoConfig.from_pretrained(name, trust_remote_code=False), IacosConfig):
        raise ValueError(
            f"{name} is not an absa_extract model. Train one from it: absa-extract train --model {name} ..."
        )
    if args.device is not None:
        _check_device(args.device)
    build: Any = pipeline
    return build(
        "acos-extraction",
        model=AutoModel.from_pretrained(name),
        tokenizer=AutoTokenizer.from_pretrained(name),
        device=args.device,
        domain=args.domain,
        threshold=args.threshold,
        batch_size=args.batch_size,
    )


def _check_device(device: str) -> None:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise ValueError(f"There is no device {device!r} here. Leave --device out, or use cpu.") from None
