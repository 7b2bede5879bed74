"""Extract tuples from a file of reviews. Run the same command again to resume."""

import argparse
import gc
import hashlib
import logging
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice, tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm.auto import tqdm

from absa_extract.apps.model_options import MODEL_HELP, add_inference_options, inference_options
from absa_extract.apps.table_options import add_table_options
from absa_extract.data import result_files as results
from absa_extract.data.reviews import Survey, blocks, survey, valid_reviews
from absa_extract.data.tables.files import TABLE_FORMATS, TableFile
from absa_extract.data.tables.writers import check_fits_excel, json_line, refuse_to_replace, replacing
from absa_extract.hf.pipelines import ExtractionPipeline
from absa_extract.hf.registration import PIPELINES
from absa_extract.jobs.checkpoints import Checkpoints
from absa_extract.jobs.loading import load_pipeline
from absa_extract.jobs.ranks import Ranks

logger = logging.getLogger(__name__)

SOME_ROWS_BROKEN = 3
_UNWRITABLE = (".xls", ".xlsm", ".xlsb", ".ods", ".gz", ".zip", ".html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="CSV, TSV, Excel, Parquet, JSON, JSON Lines or text; - for stdin")
    parser.add_argument(
        "-o", "--output", type=Path, help=".jsonl, .parquet, .csv, .tsv or .xlsx (default: JSON Lines on stdout)"
    )
    parser.add_argument("--model", help=MODEL_HELP)
    parser.add_argument("--task", choices=PIPELINES, help="quadruples or triplets (default: the model's own)")
    parser.add_argument("--aspect", action="append", help="judge only this aspect; may be repeated")
    parser.add_argument("--restart", action="store_true", help="discard what a stopped run left, and start again")
    parser.add_argument("--format", choices=sorted(set(TABLE_FORMATS.values())), help="(default: by the file's ending)")
    add_table_options(parser)
    add_inference_options(parser)


def run(args: argparse.Namespace) -> int:
    started, ranks, output = time.monotonic(), Ranks(args.device), args.output
    refuse_to_replace(output, args.input)
    if output and (output.suffix.lower() in _UNWRITABLE or output.is_dir()):
        raise ValueError(f"Cannot write {output}. Name a file that ends in .jsonl, .parquet, .csv, .tsv or .xlsx.")
    streaming = output is None or (output.exists() and not output.is_file())
    if ranks.count > 1 and (streaming or not args.input.is_file()):
        raise ValueError("Several processes need an input file and an output file (-o) that all of them can reach.")
    args.device = ranks.device

    with _rereadable(args.input) as path:
        table = TableFile(path, args.format, args.text_column, args.encoding, args.sheet)
        found = survey(table)
        if output and output.suffix.lower() == ".xlsx":
            check_fits_excel(found.reviews + 1, len(found.types), found.longest_text)
        pipeline = load_pipeline(args.model, args.task, aspects=args.aspect, **inference_options(args))
        tally: Counter[str] = Counter()
        gc.freeze()  # or every full collection would walk the libraries' million objects
        try:
            if streaming:
                _stream(table, found, pipeline, output, tally)
            else:
                _run_in_blocks(table, found, pipeline, args, ranks, tally)
        finally:
            gc.unfreeze()
    logger.info("%s", _summary(found, tally, time.monotonic() - started, output))
    return SOME_ROWS_BROKEN if found.broken and ranks.is_first else 0


def _stream(
    table: TableFile, found: Survey, pipeline: ExtractionPipeline, pipe: Path | None, tally: Counter[str]
) -> None:
    reviews, for_texts = tee(valid_reviews(table))
    lines = map(json_line, pipeline(review.text for review in for_texts))
    # A bar between lines of results would garble both.
    shown = _bar(found, iterable=lines, disable=pipe is None and sys.stdout.isatty())
    with ExitStack() as stack:
        file = stack.enter_context(pipe.open("wb")) if pipe else sys.stdout.buffer
        results.write_json_lines(file, zip(reviews, _tallied(shown, tally), strict=True), found)
        file.flush()


def _run_in_blocks(
    table: TableFile,
    found: Survey,
    pipeline: ExtractionPipeline,
    args: argparse.Namespace,
    ranks: Ranks,
    tally: Counter[str],
) -> None:
    """Each process takes every n-th block that is not saved yet. The first then joins all blocks, in order."""
    saved, identity = Checkpoints(args.output), _identity(table, pipeline, args)
    with ExitStack() as stack:
        done = 0
        if ranks.is_first:
            stack.enter_context(saved.locked())
            saved.begin(identity, restart=args.restart)
            if done := saved.count():
                logger.info("Resuming: %s reviews are done.", f"{done:,}")
        ranks.wait()
        own = islice(enumerate(blocks(table)), ranks.index, None, ranks.count)
        pending, for_texts = tee(block for block in own if not saved.has(block[0]))
        extracted = pipeline(chain.from_iterable(texts for _, texts in for_texts))
        with _bar(found, initial=done, disable=not ranks.is_first) as bar:
            for index, texts in pending:
                saved.save(index, list(map(json_line, islice(extracted, len(texts)))))
                bar.update(min(len(texts) * ranks.count, found.reviews - bar.n))
        ranks.wait()
        if ranks.is_first:
            if _digest(table.path) != identity["input"]:
                raise ValueError(f"{args.input} changed during the run. Run the command again with --restart.")
            if args.output.suffix.lower() == ".xlsx":
                check_fits_excel(1 + sum(map(results.flat_row_count, saved.lines())), 0, 0)
            rows = zip(valid_reviews(table), _tallied(saved.lines(), tally), strict=True)
            with replacing(args.output, scratch=saved.folder) as partial:
                results.write_file(partial, args.output.suffix.lower(), rows, found, table, pipeline.tuple_shape())
            saved.remove()


def _identity(table: TableFile, pipeline: ExtractionPipeline, args: argparse.Namespace) -> dict[str, Any]:
    model: Any = pipeline.model
    tokenizer: Any = pipeline.tokenizer
    graphs = model.fast_path and model.fast_path.manifest["checksums"]
    described = [model.fingerprint(), model.config.to_json_string(), graphs, sorted(tokenizer.get_vocab().items())]
    chosen = ("format", "text_column", "encoding", "sheet", "task", "aspect", "domain", "threshold", "pool_categories")
    return {
        "input": _digest(table.path),
        "model": hashlib.sha256(ascii(described).encode()).hexdigest(),
        "options": [getattr(args, name) for name in (*chosen, "backend", "precision")],
    }


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _bar(found: Survey, **options: Any) -> Any:
    return tqdm(
        total=found.reviews, unit="review", smoothing=0, mininterval=0.5 if sys.stderr.isatty() else 10, **options
    )


def _tallied(lines: Iterator[bytes], tally: Counter[str]) -> Iterator[bytes]:
    for line in lines:
        # Within a JSON string, these quotes would be escaped.
        count = line.count(b'"score": ') - line.count(b'"mentioned": ')
        tally["tuples"] += count
        tally["empty"] += not count
        yield line


def _summary(found: Survey, tally: Counter[str], seconds: float, output: Path | None) -> str:
    summary = f"{found.reviews:,} reviews gave {tally['tuples']:,} tuples in {tqdm.format_interval(seconds)}"
    summary += f"; {tally['empty']:,} gave none." + (f" Wrote {output}." if output else "")
    return summary + (f" Broken rows left out: {found.broken:,}; they are listed above." if found.broken else "")


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """The file itself, or a copy of a stream that could be read only once."""
    if str(path) != "-" and path.is_file():
        yield path
        return
    with TemporaryDirectory() as folder, sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
        copy = Path(folder) / ("stdin" if str(path) == "-" else path.name)
        with copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        yield copy
