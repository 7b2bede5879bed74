"""What a model found in one text, and the way from its windows back to the text's offsets."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation, Record, Span
from absa_extract.core.sentences import shifted
from absa_extract.core.windows import Window, WordRange, locate


class Finding(NamedTuple):
    """A predicted tuple in the word indices of one window. `fact` is the phrase that stands in for an opinion."""

    aspect: WordRange | None
    opinions: tuple[WordRange, ...]
    category: str | None
    sentiment: str
    score: float
    fact: WordRange | None = None


class Reading(NamedTuple):
    """One text with its windows, the findings of each window, and the aspects that the caller asked about."""

    text: str
    domain: str | None
    windows: Sequence[Window]
    findings: Sequence[Sequence[Finding]]
    named: Sequence[Span] = ()

    def annotations(self) -> list[Annotation]:
        """The text's tuples, in reading order. A named aspect without a finding is neutral, with score 0."""
        annotations = _annotations(zip(self.windows, self.findings, strict=True))
        if self.named:
            answered = {annotation.aspect for annotation in annotations}
            annotations += [self._neutral(span) for span in dict.fromkeys(self.named) if span not in answered]
        return sorted(annotations, key=_position) if len(annotations) > 1 else annotations

    def sentences(self) -> list[Record]:
        """Each window as a text of its own, with its tuples."""
        records = []
        for window, findings in zip(self.windows, self.findings, strict=True):
            sentence, annotations = window.span, sorted(_annotations([(window, findings)]), key=_position)
            records.append(
                Record(sentence.text, tuple(shifted(found, -sentence.start) for found in annotations), self.domain)
            )
        return records

    def _neutral(self, aspect: Span) -> Annotation:
        place = locate(self.windows, aspect)
        return Annotation(aspect, (), None, "neutral", 0.0, self.windows[place[0]].span if place else aspect)


def _annotations(windows: Iterable[tuple[Window, Sequence[Finding]]]) -> list[Annotation]:
    """A tuple found twice keeps its best score."""
    scores: dict[tuple[Span | None, tuple[Span, ...], str | None, str, Span | None], float] = {}
    for window, findings in windows:
        for aspect, opinions, category, sentiment, score, fact in findings:
            spans = tuple(dict.fromkeys(map(window.to_span, opinions)))
            evidence = None if spans else window.to_span(fact) if fact else window.span
            key = (window.to_span(aspect) if aspect else None, spans, category, sentiment, evidence)
            scores[key] = max(score, scores.get(key, 0.0))
    return [Annotation(*key[:4], score, key[4]) for key, score in scores.items()]


def _position(annotation: Annotation) -> tuple[Any, ...]:
    """Evidence counts by its last character, so a tuple that rests on a whole sentence follows the others in it."""
    places = [span.start for span in annotation.spans] + ([annotation.evidence.end - 1] if annotation.evidence else [])
    return (*places, math.inf), annotation.category or "", annotation.sentiment
