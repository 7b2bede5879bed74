"""What a model found in one text, and the way from its windows back to the text's offsets."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation, Record, Span
from absa_extract.core.sentences import shifted
from absa_extract.core.windows import Window, WordRange


class Finding(NamedTuple):
    """A predicted tuple in the word indices of one window."""

    aspect: WordRange | None
    opinions: tuple[WordRange, ...]
    category: str | None
    sentiment: str
    score: float


class Reading(NamedTuple):
    """`findings` goes with `windows`. `named` holds the aspects that the caller asked about."""

    text: str
    domain: str | None
    windows: Sequence[Window]
    findings: Sequence[Sequence[Finding]]
    named: Sequence[Span] = ()

    def annotations(self) -> list[Annotation]:
        """The text's tuples, in reading order."""
        return _annotations(zip(self.windows, self.findings, strict=True), self.named)

    def sentences(self) -> list[Record]:
        """Each window as a text of its own, so that a wholly implicit tuple stays with the words that gave it."""
        records = []
        for window, findings in zip(self.windows, self.findings, strict=True):
            start, end = window.words[0].start, window.words[-1].end
            annotations = tuple(shifted(own, -start) for own in _annotations([(window, findings)], ()))
            records.append(Record(self.text[start:end], annotations, self.domain))
        return records


def _annotations(windows: Iterable[tuple[Window, Sequence[Finding]]], named: Sequence[Span]) -> list[Annotation]:
    """A tuple found twice keeps its best score."""
    scores: dict[tuple[Span | None, tuple[Span, ...], str | None, str], float] = {}
    for window, findings in windows:
        for aspect, opinions, category, sentiment, score in findings:
            spans = tuple(dict.fromkeys(map(window.to_span, opinions)))
            key = (window.to_span(aspect) if aspect else None, spans, category, sentiment)
            scores[key] = max(score, scores.get(key, 0.0))
    if named:
        answered = {key[0] for key in scores}
        scores |= {(span, (), None, "neutral"): 0.0 for span in named if span not in answered}
    annotations = [Annotation(*key, score) for key, score in scores.items()]
    return sorted(annotations, key=_position) if len(annotations) > 1 else annotations


def _position(annotation: Annotation) -> tuple[Any, ...]:
    starts = [span.start for span in annotation.spans]
    return (*starts, math.inf), annotation.category or "", annotation.sentiment
