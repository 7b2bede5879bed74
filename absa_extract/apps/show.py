"""Print a review with its aspects and opinions highlighted."""

import argparse
from pathlib import Path

from absa_extract.analysis.highlighting import highlight
from absa_extract.apps.model_options import MODEL_HELP, add_inference_options, inference_options
from absa_extract.apps.terminal import print_styled
from absa_extract.core.records import record_to_json
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_records
from absa_extract.jobs.loading import load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", help="a review to extract from")
    source.add_argument("--results", type=Path, help="what `extract` wrote, or a file of labels")
    parser.add_argument("--row", type=int, default=1, help="of --results, counted from 1 as in the report")
    parser.add_argument("--model", help=MODEL_HELP)
    add_inference_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.results is None:
        print_styled(highlight(args.text, load_pipeline(args.model, **inference_options(args))(args.text)))
        return
    records = read_records(args.results, LabelOptions(keep_scores=True))
    if not 1 <= args.row <= len(records):
        raise ValueError(f"{args.results} has the rows 1 to {len(records)}, not {args.row}.")
    record = records[args.row - 1]
    print_styled(highlight(record.text, record_to_json(record)["annotations"]))
