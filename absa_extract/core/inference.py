"""The one inference loop: encode, tag, propose, classify, decode."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

import numpy as np

from absa_extract.core.records import Annotation, Record, Span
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
        pool_categories: Score a tuple's best category by the sum over all, so that doubt about the category
            alone does not drop it. Always so for named aspects, which often fit no category well.
    """

    threshold: float | None = None
    batch_size: int = 32
    domain: str | None = None
    pool_categories: bool = False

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

    def encode(self, windows: Sequence[Window]) -> Arrays:
        """The input of `tag`. Empty if there is nothing to tag."""

    def propose(self, windows: Sequence[Window], tag_logits: Any, options: Options) -> Iterator[Arrays]:
        """Yield the candidates to classify, in groups of bounded size."""

    def decode(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options
    ) -> Iterator[tuple[int, Finding]]:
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

    def __call__(
        self, texts: Sequence[str], options: Options, aspects: Sequence[Sequence[Span]] | None = None
    ) -> list[list[Annotation]]:
        """Extract the tuples of each text, in reading order.

        Args:
            aspects: For each text, the only aspects to judge. One that gets no tuple is neutral, with score 0.
        """
        self.check(options)
        cutter = self.processor.cutter
        windows_by_text = cutter.cut(texts) if aspects is None else cutter.cut_around(texts, aspects)
        distinct = {window.key: window for windows in windows_by_text for window in windows}
        by_length = sorted(distinct.values(), key=lambda window: window.piece_count)

        findings: dict[object, list[Finding]] = {key: [] for key in distinct}
        for first in range(0, len(by_length), options.batch_size):
            batch = by_length[first : first + options.batch_size]
            inputs = self.processor.encode(batch)
            state, tag_logits = self.backend.tag(inputs) if inputs else (None, None)
            for candidates in self.processor.propose(batch, tag_logits, options):
                outputs = self.backend.classify(state, candidates)
                for row, finding in self.processor.decode(batch, candidates, outputs, options):
                    findings[batch[row].key].append(finding)
        return [
            _annotations([(window, finding) for window in windows for finding in findings[window.key]], named)
            for windows, named in zip(windows_by_text, aspects or [()] * len(texts), strict=True)
        ]

    def predict_records(
        self, records: Sequence[Record], options: Options, *, gold_aspects: bool = False
    ) -> list[list[Annotation]]:
        """Extract from each record's text, within the record's domain if the model knows it."""
        domains = [record.domain if record.domain in self.processor.domains else options.domain for record in records]
        predicted: dict[int, list[Annotation]] = {}
        for domain in dict.fromkeys(domains):
            chosen = {index: records[index] for index, own in enumerate(domains) if own == domain}
            texts = [record.text for record in chosen.values()]
            aspects = [_explicit_aspects(record) for record in chosen.values()] if gold_aspects else None
            predicted.update(zip(chosen, self(texts, replace(options, domain=domain), aspects), strict=True))
        return [predicted[index] for index in range(len(records))]


def _explicit_aspects(record: Record) -> list[Span]:
    return [annotation.aspect for annotation in record.annotations if annotation.aspect]


def _annotations(findings: Iterable[tuple[Window, Finding]], named: Iterable[Span]) -> list[Annotation]:
    """Map findings back to the text. A tuple found twice keeps its best score."""
    scores: dict[tuple[Span | None, tuple[Span, ...], str | None, str], float] = {}
    for window, finding in findings:
        aspect = window.to_span(finding.aspect) if finding.aspect else None
        opinions = tuple(dict.fromkeys(map(window.to_span, finding.opinions)))
        key = (aspect, opinions, finding.category, finding.sentiment)
        scores[key] = max(finding.score, scores.get(key, 0.0))
    answered = {key[0] for key in scores}
    scores |= {(span, (), None, "neutral"): 0.0 for span in named if span not in answered}
    return sorted((Annotation(*key, score) for key, score in scores.items()), key=_position)


def _position(annotation: Annotation) -> tuple[Any, ...]:
    starts = [span.start for span in annotation.spans]
    return (*starts, math.inf), annotation.category or "", annotation.sentiment
