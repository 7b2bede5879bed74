"""Train a model on your own labels or a public corpus. Run the same command again to resume."""

import argparse
from pathlib import Path

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--dataset", action="append", help="a public corpus, such as acos-restaurant; may be repeated")
    data.add_argument("--train", type=Path, help=f"your own labels: {LABELS_HELP}")
    parser.add_argument("--dev", type=Path, help="labels to select on (default: a tenth of --train)")
    parser.add_argument("--test", type=Path, help="labels to keep out of training, and to score at the end")
    parser.add_argument(
        "--recipe", help="a shipped recipe or a YAML file (default: fine-tune; iacos-small for a corpus)"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--model", help="the encoder or trained model to start from (default: the recipe's)")
    start.add_argument("--vectors", help="a GloVe-format file to start AGF's BiLSTMs from")
    add_run_options(parser)
    add_label_options(parser)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--epochs", type=_positive, help="of each stage (default: the recipe's)")
    parser.add_argument("--seed", type=int, help="(default: 42)")
    parser.add_argument("--output", type=Path, required=True, help="the folder to save the model in")
    parser.add_argument("--overwrite", action="store_true", help="save into a folder that is not empty")


def run(args: argparse.Namespace) -> None:
    # Imported here, so that the other commands do not wait for the Trainer and `datasets`.
    from absa_extract.training.recipe import adjusted_recipe
    from absa_extract.training.run import run_recipe
    from absa_extract.training.training_data import TrainingData

    name = args.recipe or ("iacos-small" if args.dataset else "fine-tune")
    recipe = adjusted_recipe(name, model=args.model, vectors=args.vectors, epochs=args.epochs, seed=args.seed)
    if not args.dataset:
        data = TrainingData.from_labels(args.train, args.dev, args.test, label_options(args))
    elif args.dev or args.test:
        raise ValueError("--dev and --test go with --train. A public corpus has its own splits.")
    else:
        data = TrainingData.from_corpora(list(dict.fromkeys(args.dataset)))
    run_recipe(recipe, data, args.output, overwrite=args.overwrite)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)
