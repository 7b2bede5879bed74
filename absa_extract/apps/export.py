"""Give a trained model the fast CPU path, and print what that does to its F1."""

import argparse
from pathlib import Path

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.core.records import Record
from absa_extract.data.labels.reading import read_records
from absa_extract.data.tables.files import TableFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", help="the model's folder; the graphs are written into it")
    parser.add_argument("--model", type=Path, help="another way to name the folder")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--gold", type=Path, help=f"your dev labels: {LABELS_HELP}")
    data.add_argument("--dataset", help="a public corpus, whose dev split is used")
    data.add_argument("--reviews", type=Path, help="a table of unlabelled reviews (default: a small English sample)")
    parser.add_argument(
        "--precision",
        choices=["auto", "int8", "float32"],
        default="auto",
        help="(default: int8, unless it costs accuracy)",
    )
    add_label_options(parser)


def run(args: argparse.Namespace) -> None:
    from absa_extract.jobs.exporting import describe_export, export_model

    if not (folder := args.folder or args.model) or not folder.is_dir():
        raise ValueError(f"Name the folder of a trained model{f'; {folder} is not one' if folder else ''}.")
    print(describe_export(folder, export_model(folder, _records(args), args.precision)))


def _records(args: argparse.Namespace) -> list[Record]:
    from absa_extract.jobs.exporting import sample_records

    if args.gold:
        return read_records(args.gold, label_options(args))
    if args.dataset:
        from absa_extract.data.corpora.catalogue import find_corpus

        return find_corpus(args.dataset).records("validation")
    return sample_records(args.reviews and TableFile(args.reviews, None, args.text_column, args.encoding, args.sheet))
