"""Train a model from a recipe. Run the same command again to resume."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

from absa_extract.data.json_lines import read_records
from absa_extract.data.splits import split_off_dev

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--dataset", action="append", help="a public corpus, such as acos-restaurant; may be repeated")
    data.add_argument("--train", type=Path, help="labelled JSON Lines")
    parser.add_argument("--dev", type=Path, help="labelled JSON Lines to select on (default: a tenth of --train)")
    parser.add_argument(
        "--recipe", default="iacos-small", help="a shipped recipe or a YAML file (default: %(default)s)"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--model", help="the encoder or trained model to start from (default: the recipe's)")
    start.add_argument("--vectors", help="a GloVe-format file to start AGF's BiLSTMs from")
    parser.add_argument("--epochs", type=_positive, help="of each stage (default: the recipe's)")
    parser.add_argument("--seed", type=int, help="(default: 42)")
    parser.add_argument("--output", type=Path, required=True, help="the folder to save the model in")
    parser.add_argument("--overwrite", action="store_true", help="save into a folder that is not empty")


def run(args: argparse.Namespace) -> None:
    # Imported here, so that the other commands do not wait for the Trainer and `datasets`.
    from absa_extract.training.recipe import load_recipe
    from absa_extract.training.run import TrainingData, run_recipe

    recipe = load_recipe(args.recipe)
    chosen = {"num_train_epochs": args.epochs, "seed": args.seed}
    training = recipe.training | {name: value for name, value in chosen.items() if value is not None}
    recipe = replace(recipe, training=training, stage_epochs={} if args.epochs else recipe.stage_epochs)
    if args.model or args.vectors:
        recipe = replace(recipe, encoder=args.model, vectors=args.vectors)

    if args.dataset:
        if args.dev:
            raise ValueError("--dev goes with --train. A public corpus has its own dev split.")
        data = TrainingData.from_corpora(list(dict.fromkeys(args.dataset)))
    else:
        records = read_records(args.train)
        data = TrainingData(records, read_records(args.dev) if args.dev else split_off_dev(records))

    dev = run_recipe(recipe, data, args.output, overwrite=args.overwrite)
    logger.info("Saved the model in %s.%s", args.output, f" Dev F1: {100 * dev['f1']:.2f}." if dev else "")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)
