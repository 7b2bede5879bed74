"""The one inference loop: encode, tag, propose, classify, decode."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

import numpy as np

from absa_extract.core.records import Annotation, Record
from absa_extract.core.windows import Window, WindowCutter, WordRange

Arrays = dict[str, np.ndarray]
SCORE_DIGITS = 4


@dataclass(frozen=True)
class Options:
    """What a caller can choose.

    Attributes:
        threshold: Keep tuples that score above this. `None` is the model's own, tuned on dev.
        batch_size: Windows in one encoder pass.
        domain: Use only the categories of this domain.
    """

    threshold: float | None = None
    batch_size: int = 32
    domain: str | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 <= self.threshold <= 1):
            raise ValueError(f"threshold is a number from 0 to 1, not {self.threshold!r}.")
        if not isinstance(self.batch_size, Integral) or self.batch_size < 1:
            raise ValueError(f"batch_size is a whole number of 1 or more, not {self.batch_size!r}.")


class Finding(NamedTuple):
    """A predicted tuple in the word indices of one window."""

    aspect: WordRange | None
    opinions: tuple[WordRange, ...]
    category: str | None
    sentiment: str
    score: float


class Backend(Protocol):
    """Runs the network."""

    def tag(self, inputs: Arrays) -> tuple[Any, np.ndarray]:
        """Return whatever `classify` needs from the encoder, and the tag logits."""

    def classify(self, state: Any, candidates: Arrays) -> Arrays: ...


class Processor(Protocol):
    """The steps of one model that surround its network."""

    cutter: WindowCutter
    domains: list[str]

    def encode(self, windows: Sequence[Window]) -> Arrays: ...

    def propose(self, windows: Sequence[Window], tag_logits: np.ndarray, options: Options) -> Iterator[Arrays]:
        """Yield the candidates to classify, in groups of bounded size."""

    def decode(self, candidates: Arrays, outputs: Arrays, options: Options) -> Iterator[tuple[int, Finding]]:
        """Yield each finding with the index of its window."""


@dataclass(frozen=True)
class Extractor:
    processor: Processor
    backend: Backend

    def check(self, options: Options) -> None:
        """Refuse options that this model cannot serve."""
        if options.domain is not None and options.domain not in self.processor.domains:
            known = ", ".join(self.processor.domains) or "none, so leave the domain out"
            raise ValueError(f"Unknown domain {options.domain!r}. This model's domains: {known}.")

    def __call__(self, texts: Sequence[str], options: Options) -> list[list[Annotation]]:
        """Extract the tuples of each text, in reading order."""
        self.check(options)
        windows_by_text = self.processor.cutter.cut(texts)
        # Windows that the encoder would read alike are run once.
        distinct = {window.pieces: window for windows in windows_by_text for window in windows}
        by_length = sorted(distinct.values(), key=lambda window: window.piece_count)

        findings: dict[object, list[Finding]] = {key: [] for key in distinct}
        for first in range(0, len(by_length), options.batch_size):
            batch = by_length[first : first + options.batch_size]
            state, tag_logits = self.backend.tag(self.processor.encode(batch))
            for candidates in self.processor.propose(batch, tag_logits, options):
                outputs = self.backend.classify(state, candidates)
                for row, finding in self.processor.decode(candidates, outputs, options):
                    findings[batch[row].pieces].append(finding)
        return [
            _annotations((window, finding) for window in windows for finding in findings[window.pieces])
            for windows in windows_by_text
        ]

    def predict_records(self, records: Sequence[Record], options: Options) -> list[list[Annotation]]:
        """Extract from each record's text, within the record's domain if the model knows it."""
        domains = [record.domain if record.domain in self.processor.domains else options.domain for record in records]
        predicted: dict[int, list[Annotation]] = {}
        for domain in dict.fromkeys(domains):
            indices = [index for index, own in enumerate(domains) if own == domain]
            results = self([records[index].text for index in indices], replace(options, domain=domain))
            predicted.update(zip(indices, results, strict=True))
        return [predicted[index] for index in range(len(records))]


def _annotations(findings: Iterable[tuple[Window, Finding]]) -> list[Annotation]:
    """Map findings back to the text. A tuple found twice keeps its best score."""
    scores: dict[tuple[Any, ...], float] = {}
    for window, finding in findings:
        aspect = window.to_span(finding.aspect) if finding.aspect else None
        opinions = tuple(dict.fromkeys(map(window.to_span, finding.opinions)))
        key = (aspect, opinions, finding.category, finding.sentiment)
        scores[key] = max(finding.score, scores.get(key, 0.0))
    return sorted((Annotation(*key, score=score) for key, score in scores.items()), key=_position)  # type: ignore[misc]


def _position(annotation: Annotation) -> tuple[Any, ...]:
    starts = [span.start for span in annotation.spans]
    return (*starts, math.inf), annotation.category or "", annotation.sentiment
