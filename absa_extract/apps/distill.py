"""Train a small, fast model on what a teacher finds in your unlabelled reviews. Run it again to resume."""

import argparse
from pathlib import Path

import torch

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.apps.train import add_run_options
from absa_extract.data.reviews import survey, valid_reviews
from absa_extract.data.tables.files import TableFile
from absa_extract.jobs.exporting import describe_export, export_model
from absa_extract.jobs.loading import load_model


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
    from accelerate import PartialState

    from absa_extract.training.distillation import model_labelled, student_data
    from absa_extract.training.output_folder import UNFINISHED, require_free
    from absa_extract.training.recipe import adjusted_recipe
    from absa_extract.training.run import run_recipe
    from absa_extract.training.training_data import TrainingData

    recipe = adjusted_recipe(args.recipe, model=args.model, epochs=args.epochs, seed=args.seed)
    if recipe.architecture != "iacos":
        raise ValueError("The student is an iACOS model, whatever its teacher. Leave --recipe out.")
    require_free(args.output, overwrite=args.overwrite)
    gold = TrainingData.from_labels(args.train, args.dev, args.test, label_options(args))
    table = TableFile(args.reviews, None, args.text_column, args.encoding, args.sheet)
    survey(table)
    texts = list(dict.fromkeys(review.text for review in valid_reviews(table)))

    teacher, tokenizer = load_model(args.teacher)
    state = PartialState(cpu=not torch.accelerator.is_available())
    with state.main_process_first():
        labelled = model_labelled(teacher.to(state.device), tokenizer, texts, args.output / UNFINISHED, args.domain)
    data = student_data(labelled, teacher, gold)
    del teacher
    run_recipe(recipe, data, args.output, overwrite=args.overwrite)
    if state.is_main_process:
        print(describe_export(args.output, export_model(args.output, data.dev or data.train)))
