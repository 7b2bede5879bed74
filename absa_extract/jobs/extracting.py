"""Extract the tuples of a whole file of reviews into another file."""

import gc
import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from tqdm.auto import tqdm

from absa_extract.data.result_files import Results, check_result_name, write_json_lines, write_results
from absa_extract.data.reviews import Survey, survey, valid_reviews, with_extractions
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.writers import check_fits_excel, refuse_to_replace, replacing, require_new
from absa_extract.hf.pipelines import ExtractionPipeline
from absa_extract.jobs.checkpoints import Checkpoints
from absa_extract.jobs.loading import as_pipeline
from absa_extract.jobs.ranks import Ranks
from absa_extract.jobs.resuming import ResumableRun, file_digest, run_identity

logger = logging.getLogger(__name__)


@dataclass
class ExtractionSummary:
    """What a run wrote. Of several processes, the first writes and counts everything.

    Attributes:
        without_tuples: The readable reviews in which nothing was found.
        unreadable: The reviews in a language that the model was not trained on.
        broken_rows: The rows that could not be read. They are logged, and left out of the output.
    """

    reviews: int = 0
    tuples: int = 0
    without_tuples: int = 0
    unreadable: int = 0
    broken_rows: int = 0


def extract_file(
    source: str | PathLike[str],
    output: str | PathLike[str] | BinaryIO,
    *,
    model: str | PathLike[str] | ExtractionPipeline | None = None,
    text_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    overwrite: bool = False,
    restart: bool = False,
    progress: bool = True,
    **options: Any,
) -> ExtractionSummary:
    """Do what `absa-extract extract` does. If a run is stopped, the same call resumes it.

    Args:
        source: A file of reviews, or `-` for standard input.
        output: A file, whose ending chooses its format. A binary stream or a pipe gets JSON Lines, and cannot resume.
        model: A folder, a Hub id or a pipeline. The default is the bundled model.
        overwrite: Replace `output` if it exists.
        restart: Discard what a stopped run left.
        progress: Show a progress bar on standard error.
        options: `task`, and those of the pipeline, such as `threshold`, `aspects` and `device`.
    """
    source, ranks = Path(source), Ranks(options.get("device"))
    target = Path(output) if isinstance(output, str | PathLike) else output
    # Only an ordinary file can be resumed and replaced.
    file = target if isinstance(target, Path) and (target.is_file() or not target.exists()) else None
    if isinstance(target, Path):
        refuse_to_replace(target, source)
        check_result_name(target)
        require_new(target, overwrite=overwrite)
    if ranks.count > 1:
        if file is None or not source.is_file():
            raise ValueError("Several processes need an input file and an output file (-o) that all of them can reach.")
        options = options if isinstance(model, ExtractionPipeline) else options | {"device": ranks.device}

    with _rereadable(source) as path:
        table = TableFile(path, format, text_column, encoding, sheet)
        found = survey(table)
        if file and file.suffix.lower() == ".xlsx":
            check_fits_excel(found.reviews + 1, len(found.types), found.longest_text)
        job = _Job(table, found, as_pipeline(model, **options), ExtractionSummary(), progress and ranks.is_first)
        with _frozen_heap():
            if file:
                job.write_file(file, ranks, run_identity(table, job.pipeline, options), overwrite, restart)
            else:
                job.write_stream(target)
    return job.summary


@dataclass(frozen=True)
class _Job:
    table: TableFile
    survey: Survey
    pipeline: ExtractionPipeline
    summary: ExtractionSummary
    progress: bool

    def write_stream(self, target: Path | BinaryIO) -> None:
        with ExitStack() as stack:
            stream = stack.enter_context(target.open("wb")) if isinstance(target, Path) else target
            results = with_extractions(valid_reviews(self.table), self.pipeline.extractions)
            # On a terminal, a bar between the lines of results would garble both.
            shown = results if stream.isatty() else stack.enter_context(self._bar(iterable=results))
            write_json_lines(stream, self._counted(shown), self.survey)
            stream.flush()

    def write_file(self, output: Path, ranks: Ranks, identity: dict[str, str], overwrite: bool, restart: bool) -> None:
        """One process writes as it extracts. Several first save all blocks, which the first of them then joins."""
        saved = Checkpoints(output)
        with ExitStack() as stack:
            if ranks.is_first:
                stack.enter_context(saved.claimed(identity, restart=restart))
            if done := saved.count() if ranks.is_first else 0:
                logger.info("Resuming: %s reviews are done.", f"{done:,}")
            ranks.wait()
            bar = stack.enter_context(self._bar(initial=done))
            run = ResumableRun(
                self.table, self.pipeline, saved, lambda size: bar.update(min(size * ranks.count, bar.total - bar.n))
            )
            if ranks.count > 1:
                run.save_share(ranks)
                ranks.wait()
            if not ranks.is_first:
                return
            with replacing(output, scratch=saved.folder) as partial:
                results, shape = self._counted(run.results()), self.pipeline.tuple_shape()
                write_results(partial, output.suffix.lower(), results, self.survey, self.table, shape)
                if file_digest(self.table.path) != identity["input"]:
                    raise ValueError(f"{self.table.path} changed during the run. Run it again with --restart.")
                require_new(output, overwrite=overwrite)  # It may have been made while the run was going.

    def _counted(self, results: Results) -> Results:
        self.summary.broken_rows = self.survey.broken
        for review, extraction in results:
            tuples = len(extraction.tuples)
            self.summary.reviews += 1
            self.summary.tuples += tuples
            self.summary.without_tuples += extraction.readable and not tuples
            self.summary.unreadable += not extraction.readable
            yield review, extraction

    def _bar(self, **options: Any) -> Any:
        seconds_apart = 0.5 if sys.stderr.isatty() else 10
        options |= {"unit": "review", "smoothing": 0, "mininterval": seconds_apart, "disable": not self.progress}
        return tqdm(total=self.survey.reviews, **options)


@contextmanager
def _frozen_heap() -> Iterator[None]:
    """Keep each full garbage collection from walking the million objects that the libraries have made."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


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
