"""Train a small, fast model on what a teacher finds in your unlabelled reviews. Run it again to resume."""

import argparse
from pathlib import Path

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.apps.train import add_run_options
from absa_extract.data.reviews import survey, valid_reviews
from absa_extract.data.tables.files import TableFile
from absa_extract.jobs.exporting import describe_export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--teacher", required=True, help="a trained model's folder or Hub id")
    parser.add_argument("--reviews", type=Path, required=True, help="a table of unlabelled reviews")
    parser.add_argument("--domain", help="the reviews' domain (default: the teacher decides for each)")
    parser.add_argument("--train", type=Path, help=f"labels to train on as well: {LABELS_HELP}")
    parser.add_argument("--dev", type=Path, help="labels to select on (default: a tenth of --train, or the teacher's)")
    parser.add_argument("--test", type=Path, help="labels to keep out of training, and to score at the end")
    parser.add_argument("--recipe", default="distill", help="a shipped recipe or a YAML file (default: %(default)s)")
    parser.add_argument("--model", help="the student's start (default: the recipe's, which is the bundled model)")
    add_run_options(parser)
    add_label_options(parser)


def run(args: argparse.Namespace) -> None:
    # Imported here, so that the other commands do not wait for the Trainer and `datasets`.
    from absa_extract.jobs.distilling import distill
    from absa_extract.training.recipe import adjusted_recipe
    from absa_extract.training.training_data import TrainingData

    recipe = adjusted_recipe(args.recipe, model=args.model, epochs=args.epochs, seed=args.seed)
    gold = TrainingData.from_labels(args.train, args.dev, args.test, label_options(args))
    table = TableFile(args.reviews, None, args.text_column, args.encoding, args.sheet)
    survey(table)
    reviews = (review.text for review in valid_reviews(table))
    attempts = distill(
        args.teacher, reviews, args.output, recipe=recipe, gold=gold, domain=args.domain, overwrite=args.overwrite
    )
    if attempts:
        print(describe_export(args.output, attempts))
