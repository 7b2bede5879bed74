"""Give a trained model the fast CPU path, and print what that does to its F1."""

import argparse
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.apps.loading import load_model
from absa_extract.apps.reviews import sound_reviews
from absa_extract.core.records import Record
from absa_extract.data.labels.reading import read_records
from absa_extract.data.tables.files import TableFile

_MOST_REVIEWS = 500
_SAMPLE = Path(__file__).with_name("sample_reviews.txt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", help="the model's folder; the graphs are written into it")
    parser.add_argument("--model", type=Path, help="the same")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--gold", type=Path, help=f"your dev labels: {LABELS_HELP}")
    data.add_argument("--dataset", help="a public corpus, whose dev split is used")
    data.add_argument("--reviews", type=Path, help="a table of unlabelled reviews (default: a small English sample)")
    parser.add_argument(
        "--precision", choices=["auto", "int8", "float32"], default="auto", help="(default: int8, if it is as right)"
    )
    add_label_options(parser)


def run(args: argparse.Namespace) -> None:
    if not (folder := args.folder or args.model) or not folder.is_dir():
        raise ValueError(f"Name the folder of a trained model{f'; {folder} is not one' if folder else ''}.")
    export_folder(folder, _records(args), args.precision)


def export_folder(folder: Path, records: Sequence[Record], precision: str = "auto") -> None:
    # Imported here, so that the other commands do not wait for the exporter.
    from absa_extract.backends.fitting import fit_fast_path

    model, tokenizer = load_model(str(folder))
    attempts = fit_fast_path(model, tokenizer, records, precision)
    assert model.fast_path is not None
    model.fast_path.save(folder)
    print(*map(_described, attempts), f"{folder} now runs in {attempts[-1]['precision']} on a CPU.", sep="\n")


def _records(args: argparse.Namespace) -> list[Record]:
    if args.gold:
        return read_records(args.gold, label_options(args))
    if args.dataset:
        from absa_extract.data.corpora.catalogue import find_corpus

        return find_corpus(args.dataset).records("validation")
    table = (
        TableFile(args.reviews, None, args.text_column, args.encoding, args.sheet)
        if args.reviews
        else TableFile(_SAMPLE)
    )
    texts = (review.text for review in sound_reviews(table) if review.text.strip())
    if not (records := list(map(Record, islice(texts, _MOST_REVIEWS)))):
        raise ValueError(f"{table.path} has no reviews.")
    return records


def _described(measured: Mapping[str, Any]) -> str:
    line = f"{measured['precision']}, on {measured['texts']} texts: "
    line += f"F1 {100 * measured['agreement']:.2f} against PyTorch's tuples"
    if "f1" not in measured:
        return f"{line}. For the change in F1 against labels, pass --gold."
    before, after = 100 * measured["torch_f1"], 100 * measured["f1"]
    return f"{line}; F1 against the labels {before:.2f} → {after:.2f} ({after - before:+.2f})."
