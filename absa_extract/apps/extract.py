"""Extract tuples from a file of reviews, as JSON Lines."""

import argparse
import codecs
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm.auto import tqdm

from absa_extract.apps.loading import MODEL_HELP, add_inference_options, load_pipeline
from absa_extract.apps.output import json_line, open_output
from absa_extract.apps.tables import FORMATS, ReviewFile, Row
from absa_extract.core.lines import DEFAULT_ENCODING
from absa_extract.hf.registration import PIPELINES

_OTHER_OUTPUTS = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".gz", ".html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="a .txt (one review per line), .csv, .tsv or .jsonl file; - for stdin")
    parser.add_argument("-o", "--output", type=Path, help="a JSON Lines file (default: standard output)")
    parser.add_argument("--model", help=MODEL_HELP)
    parser.add_argument("--text-column", help="the column that holds the reviews (default: text, review or the like)")
    parser.add_argument("--task", choices=PIPELINES, help="quadruples or triplets (default: the model's own)")
    parser.add_argument("--aspect", action="append", help="judge only this aspect; may be repeated")
    parser.add_argument("--format", choices=sorted(set(FORMATS.values())), help="(default: by the file's ending)")
    parser.add_argument("--encoding", type=_encoding, default=DEFAULT_ENCODING, help="of the input (default: UTF-8)")
    add_inference_options(parser)


def run(args: argparse.Namespace) -> None:
    file_format = args.format or FORMATS.get(args.input.suffix.lower())
    if file_format is None:
        raise ValueError(
            f"Cannot tell how to read {args.input}. Save it as CSV, plain text or JSON Lines, "
            "or pass --format if it already is."
        )
    if args.output is not None:
        if args.output.exists() and args.input.exists() and args.output.samefile(args.input):
            raise ValueError(f"The output would replace the input, {args.input}. Choose another name.")
        if args.output.suffix.lower() in _OTHER_OUTPUTS:
            raise ValueError(f"The output is JSON Lines. Call it {args.output.with_suffix('.jsonl')}.")

    with _rereadable(args.input) as path:
        reviews = ReviewFile(path, file_format, args.text_column, args.encoding)
        total = sum(1 for _ in reviews)  # finds a bad row in seconds, not hours into the run
        extract = load_pipeline(args, args.task, aspects=args.aspect)
        rows, for_texts = tee(reviews)
        results = zip(rows, extract(text for _, text in for_texts), strict=True)
        # A bar between lines of results would garble both.
        hide_bar = args.output is None and sys.stdout.isatty()
        with open_output(args.output) as output:
            for (columns, text), annotations in tqdm(
                results, total=total, unit="review", smoothing=0, disable=hide_bar
            ):
                output.write(json_line(_output_row(columns, text, annotations)))


def _output_row(columns: Row, text: str, annotations: list[dict[str, Any]]) -> Row:
    """The row's own columns and ours. One of its own with one of our names becomes `input_<name>`."""
    ours = {"text": text, "annotations": annotations}
    row = {}
    for name, value in columns.items():
        free = name
        while free in ours or (free != name and free in columns):
            free = f"input_{free}"
        row[free] = value
    return row | ours


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """The file itself, or a copy of a stream that could be read only once."""
    if str(path) != "-" and path.is_file():
        yield path
        return
    with TemporaryDirectory() as folder, sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
        copy = Path(folder) / "input"
        with copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield copy


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}; try cp1252 or utf-16") from None
    return DEFAULT_ENCODING if codecs.lookup(name).name == "utf-8" else name
