"""The options of every command that runs a model."""

import argparse
from pathlib import Path
from typing import Any

from absa_extract.backends.choice import BACKENDS
from absa_extract.backends.pytorch import PRECISIONS
from absa_extract.core.categories import Categories
from absa_extract.data.topics import read_topics

MODEL_HELP = "a model folder or Hub id (default: the bundled model)"


def add_inference_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--domain", help="use only this domain's categories, such as restaurant or laptop")
    parser.add_argument("--threshold", type=float, help="keep tuples that score above this (default: the model's)")
    parser.add_argument("--pool-categories", action="store_true", help="keep tuples whose category alone is in doubt")
    parser.add_argument("--batch-size", type=int, help="sentences in one batch (default: by their length)")
    parser.add_argument("--backend", choices=BACKENDS, help="(default: onnx for an exported model on a CPU)")
    parser.add_argument("--precision", choices=PRECISIONS, help="of PyTorch (default: bfloat16 on a GPU that has it)")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def inference_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_inference_options` that were given, as keyword arguments of a pipeline."""
    names = ("domain", "threshold", "batch_size", "backend", "precision", "device")
    options = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    return options | ({"pool_categories": True} if args.pool_categories else {})


def add_category_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--category", action="append", metavar="NAME", help="a category of yours; may be repeated")
    source.add_argument(
        "--categories", type=Path, metavar="FILE", help='your categories, as lines such as "Billing: refund, invoice"'
    )


def category_options(args: argparse.Namespace) -> dict[str, Any]:
    """The pipeline's `categories`, if any were given. They are checked here, before a large file is read."""
    categories = read_topics(args.categories, allow_bare_names=True) if args.categories else args.category
    return {} if categories is None else {"categories": Categories.of(categories)}
