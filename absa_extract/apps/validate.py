"""Check files of labels: every fault, the label counts, and the texts that the files share."""

import argparse
from pathlib import Path

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.data.labels.reading import describe_all, read_labels, require_sound


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", help=LABELS_HELP)
    add_label_options(parser)


def run(args: argparse.Namespace) -> None:
    sources = [read_labels(path, label_options(args)) for path in args.files]
    print(describe_all(sources))
    require_sound(*sources)
