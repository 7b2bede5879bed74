"""Train a model on your own labels or a public corpus. Run the same command again to resume."""

import argparse
from dataclasses import replace
from itertools import chain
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
    parser.add_argument(
        "--seeds",
        type=_seeds,
        nargs="+",
        help="train with each seed, such as 1 2 3, into OUTPUT/seed-N, and print the mean F1 and its deviation",
    )
    add_label_options(parser)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--epochs", type=_positive, help="of each stage (default: the recipe's)")
    parser.add_argument("--seed", type=int, help="(default: 42)")
    parser.add_argument("--output", type=Path, required=True, help="the folder to save the model in")
    parser.add_argument("--overwrite", action="store_true", help="replace the model in a folder that is not empty")


def run(args: argparse.Namespace) -> None:
    # Imported here, so that the other commands do not wait for the Trainer and `datasets`.
    from absa_extract.data.corpora.catalogue import find_corpus
    from absa_extract.training.recipe import adjusted_recipe
    from absa_extract.training.run import run_recipe
    from absa_extract.training.seeds import describe_seeds, run_seeds
    from absa_extract.training.training_data import TrainingData

    if args.seeds and args.seed is not None:
        raise ValueError("Pass --seed or --seeds, not both.")
    corpora = list(dict.fromkeys(args.dataset or ()))
    name = args.recipe or ("iacos-small" if args.dataset else "fine-tune")
    recipe = adjusted_recipe(name, model=args.model, vectors=args.vectors, epochs=args.epochs, seed=args.seed)
    if not args.dataset:
        data = TrainingData.from_labels(args.train, args.dev, args.test, label_options(args))
    elif args.dev or args.test:
        raise ValueError("--dev and --test go with --train. A public corpus has its own splits.")
    else:
        data = TrainingData.from_corpora(corpora)
    if not args.seeds:
        run_recipe(recipe, data, args.output, overwrite=args.overwrite)
        return
    if corpora:
        data = replace(data, test=[record for corpus in corpora for record in find_corpus(corpus).records("test")])
    if scores := run_seeds(recipe, data, args.output, list(chain(*args.seeds)), overwrite=args.overwrite):
        print(describe_seeds(scores))


def _seeds(text: str) -> list[int]:
    if not all(part.isdecimal() and int(part) < 2**32 for part in text.split(",")):
        raise argparse.ArgumentTypeError(f"expected whole numbers such as 1 2 3, not {text!r}")
    return list(map(int, text.split(",")))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)
