"""Print a review with its aspects and opinions highlighted."""

import argparse
from pathlib import Path
from typing import Any

from absa_extract.analysis.highlighting import Highlighted, highlight
from absa_extract.analysis.results import is_flat_results, read_results
from absa_extract.apps.model_options import (
    MODEL_HELP,
    add_category_options,
    add_inference_options,
    category_options,
    inference_options,
)
from absa_extract.apps.terminal import print_styled
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_records


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", help="a review to extract from")
    source.add_argument("--results", type=Path, help="what `extract` wrote, or a file of labels")
    parser.add_argument("--row", type=int, default=1, help="of --results, counted from 1 as in the report")
    parser.add_argument("--model", help=MODEL_HELP)
    add_category_options(parser)
    add_inference_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.results is None:
        from absa_extract.jobs.loading import load_pipeline

        pipeline = load_pipeline(args.model, **inference_options(args), **category_options(args))
        print_styled(highlight(args.text, pipeline(args.text)))
        return
    for shown in _in_row(args.results, args.row):
        print_styled(shown)


def _in_row(path: Path, row: int) -> list[Highlighted]:
    """A flat table keeps each review's number when it is sorted or filtered, and joined tables repeat the numbers."""
    reviews: list[tuple[int, Any]]
    if is_flat_results(path):
        reviews = [(review.number, review) for review in read_results(path)]
    else:
        reviews = list(enumerate(read_records(path, LabelOptions(keep_scores=True)), start=1))
    if found := [Highlighted(review.text or "", review.annotations) for number, review in reviews if number == row]:
        return found
    raise ValueError(f"{path} has {len(reviews):,} reviews, and none of them has the number {row}.")
