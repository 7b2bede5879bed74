"""The options of every command that reads labels."""

import argparse

from absa_extract.apps.table_options import add_table_options
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.doccano import OFFSET_UNITS
from absa_extract.data.labels.reading import LABEL_FORMATS

LABELS_HELP = "a table, JSON Lines, a Label Studio or doccano export, SemEval XML, or ACOS, ASTE, ASQP or PyABSA lines"


def add_label_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading labels")
    group.add_argument("--format", choices=LABEL_FORMATS, help="(default: by the file's ending and content)")
    group.add_argument(
        "--sentiments", type=_mapping, default={}, help="what your own values mean, such as 1=positive,0=negative"
    )
    group.add_argument("--offsets", choices=OFFSET_UNITS, help="of a doccano export (default: the one that fits)")
    group.add_argument("--skip-faulty", action="store_true", help="go on without the texts that have a fault")
    add_table_options(group)


def label_options(args: argparse.Namespace) -> LabelOptions:
    return LabelOptions(
        args.format, args.sentiments, args.text_column, args.sheet, args.encoding, args.offsets, args.skip_faulty
    )


def _mapping(text: str) -> dict[str, str]:
    pairs = [pair.rpartition("=") for pair in text.split(",") if pair.strip()]
    if not all(value for value, _, _ in pairs):
        raise argparse.ArgumentTypeError(f"expected a list such as 1=positive,0=negative, not {text!r}")
    return {value: meaning for value, _, meaning in pairs}
