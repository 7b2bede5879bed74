"""Extract in blocks that are saved, so that a stopped run can go on and several processes can share the work."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice, tee
from pathlib import Path
from typing import Any, NamedTuple

from absa_extract.core.chunks import in_chunks
from absa_extract.core.extractions import Extraction
from absa_extract.data.reviews import Review, valid_reviews
from absa_extract.data.tables.files import TableFile
from absa_extract.hf.pipelines import ExtractionPipeline
from absa_extract.jobs.checkpoints import Checkpoints
from absa_extract.jobs.ranks import Ranks


class _Block(NamedTuple):
    number: int
    reviews: list[Review]


class ResumableRun(NamedTuple):
    """`advance` is told the size of each block that this process extracts."""

    table: TableFile
    pipeline: ExtractionPipeline
    saved: Checkpoints
    advance: Callable[[int], object]

    def save_share(self, ranks: Ranks) -> None:
        """Of n processes, each extracts every n-th block that is not saved yet."""
        share = islice(self._blocks(), ranks.index, None, ranks.count)
        for _ in self._extract(block for block in share if not self.saved.has(block.number)):
            pass

    def results(self) -> Iterator[tuple[Review, Extraction]]:
        """Every review with its extraction, in order. A block that is not saved yet is extracted and saved first."""
        for are_saved, blocks in groupby(self._blocks(), lambda block: self.saved.has(block.number)):
            if are_saved:
                for number, reviews in blocks:
                    yield from zip(reviews, self.saved.load(number, len(reviews)), strict=True)
            else:
                yield from self._extract(blocks)

    def _blocks(self) -> Iterator[_Block]:
        """The blocks depend on the file alone, so every process and every later run cuts the same ones."""
        chunks = in_chunks(valid_reviews(self.table), lambda review: len(review.text))
        return (_Block(number, reviews) for number, reviews in enumerate(chunks))

    def _extract(self, blocks: Iterable[_Block]) -> Iterator[tuple[Review, Extraction]]:
        # The pipeline reads a block ahead, to keep its workers busy.
        blocks, ahead = tee(blocks)
        found = self.pipeline.extractions(review.text for block in ahead for review in block.reviews)
        for number, reviews in blocks:
            extractions = list(islice(found, len(reviews)))
            self.saved.save(number, extractions)
            self.advance(len(reviews))
            yield from zip(reviews, extractions, strict=True)


def run_identity(table: TableFile, pipeline: ExtractionPipeline, loading: dict[str, Any]) -> dict[str, str]:
    """Digests of all that decides a run's results. `loading` holds the options that the pipeline was loaded with."""
    model: Any = pipeline.model
    tokenizer: Any = pipeline.tokenizer
    graphs = model.fast_path and model.fast_path.manifest["checksums"]
    reading = [table.format, table.text_column, table.encoding, table.sheet]
    choices = [pipeline.tuple_shape(), pipeline.aspects, replace(pipeline.options(), batch_size=None)]
    return {
        "input": file_digest(table.path),
        "model": _digest(
            model.fingerprint(), model.config.to_json_string(), graphs, sorted(tokenizer.get_vocab().items())
        ),
        "options": _digest(reading, choices, loading.get("backend"), loading.get("precision")),
    }


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(*values: Any) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
