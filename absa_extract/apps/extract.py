"""Extract tuples from a file of reviews. Run the same command again to resume."""

import argparse
import logging
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm.auto import tqdm

from absa_extract.apps.model_options import (
    MODEL_HELP,
    add_category_options,
    add_inference_options,
    category_options,
    inference_options,
)
from absa_extract.apps.table_options import add_table_options
from absa_extract.data.tables.files import TABLE_FORMATS

if TYPE_CHECKING:
    from absa_extract.jobs.extracting import ExtractionSummary

logger = logging.getLogger(__name__)

SOME_ROWS_BROKEN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="CSV, TSV, Excel, Parquet, JSON, JSON Lines or text; - for stdin")
    parser.add_argument(
        "-o", "--output", type=Path, help=".jsonl, .json, .parquet, .csv, .tsv or .xlsx (default: JSON Lines on stdout)"
    )
    parser.add_argument("--model", help=MODEL_HELP)
    parser.add_argument("--task", choices=["acos", "asmote"], help="quadruples or triplets (default: the model's)")
    parser.add_argument("--aspect", action="append", help="judge only this aspect; may be repeated")
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")
    parser.add_argument("--restart", action="store_true", help="discard what a stopped run left, and start again")
    parser.add_argument("--format", choices=sorted(set(TABLE_FORMATS.values())), help="(default: by the file's ending)")
    add_table_options(parser)
    add_category_options(parser)
    add_inference_options(parser)


def run(args: argparse.Namespace) -> int:
    from absa_extract.jobs.extracting import extract_file

    started = time.monotonic()
    names = ("model", "task", "text_column", "format", "encoding", "sheet", "overwrite", "restart")
    options = {name: getattr(args, name) for name in names} | inference_options(args) | category_options(args)
    summary = extract_file(args.input, args.output or sys.stdout.buffer, aspects=args.aspect, **options)
    logger.info("%s", _describe(summary, time.monotonic() - started, args.output))
    return SOME_ROWS_BROKEN if summary.broken_rows else 0


def _describe(summary: "ExtractionSummary", seconds: float, output: Path | None) -> str:
    line = f"{summary.reviews:,} reviews gave {summary.tuples:,} tuples in {tqdm.format_interval(seconds)}"
    line += f"; {summary.without_tuples:,} gave none."
    if summary.unreadable:
        line += f" In a language that the model does not read: {summary.unreadable:,}; their `readable` is false."
    if output:
        line += f" Wrote {output}."
    if summary.broken_rows:
        line += f" Broken rows left out: {summary.broken_rows:,}; they are listed above."
    return line
