"""Give character offsets to spans that a file states as word indices or as strings."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from absa_extract.core.mentions import find_mentions
from absa_extract.core.records import Annotation, Span

_SPACED_WORD = re.compile(r"\S+")


def word_span(text: str, first: int, stop: int) -> Span:
    """The span of the space-separated words `[first, stop)`."""
    words = list(_SPACED_WORD.finditer(text))
    if stop > len(words):
        raise ValueError(f"it names word {stop - 1} of a text with {len(words)} words, counted from 0")
    return Span.cut(text, words[first].start(), words[stop - 1].end())


def trimmed(span: Span) -> Span:
    """Without the spaces that a selection by mouse takes in."""
    start = span.start + len(span.text) - len(span.text.lstrip())
    return Span(span.text.strip(), start, start + len(span.text.strip())) if span.placed else Span(span.text.strip())


def place_counting(text: str, annotations: Sequence[Annotation]) -> tuple[list[Annotation], int]:
    """Find the spans that came as bare strings, by whole words. One that is not in the text stays bare.

    Of a string that occurs more than once, take the place nearest to the tuple's other spans, or else the first.

    Returns:
        The annotations, and for how many spans there was such a choice.
    """
    bare = [span.text for annotation in annotations for span in annotation.spans if not span.placed]
    evidence = [found.evidence.text for found in annotations if found.evidence and not found.evidence.placed]
    if not bare and not evidence:
        return list(annotations), 0
    distinct = list({*bare, *evidence})
    mentions = dict(zip(distinct, find_mentions(text, distinct), strict=True))
    return [_place(own, mentions) for own in annotations], sum(len(mentions[string]) > 1 for string in bare)


def _place(annotation: Annotation, mentions: dict[str, list[Span]]) -> Annotation:
    def choices(span: Span) -> list[Span]:
        return [span] if span.placed else mentions[span.text] or [span]

    def nearest(span: Span, others: list[Span]) -> Span:
        starts = sorted(other.start for other in others)

        def distance(own: Span) -> int:
            index = bisect_left(starts, own.start)
            return min((abs(own.start - start) for start in starts[max(0, index - 1) : index + 1]), default=0)

        return min(choices(span), key=distance)

    opinions = annotation.opinions
    aspect = annotation.aspect and nearest(annotation.aspect, [own for span in opinions or () for own in choices(span)])
    opinions = opinions and tuple(nearest(span, [aspect] if aspect else []) for span in opinions)
    evidence = annotation.evidence and nearest(annotation.evidence, [aspect] if aspect else [])
    return replace(annotation, aspect=aspect, opinions=opinions, evidence=evidence)
