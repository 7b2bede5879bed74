"""Give character offsets to spans that a file states as word indices or as strings."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from absa_extract.core.mentions import find_mentions
from absa_extract.core.records import Annotation, Span
from absa_extract.core.words import comparable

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
        The annotations, and for how many aspects and opinions there was such a choice.
    """
    bare = [span.text for annotation in annotations for span in annotation.spans if not span.placed]
    evidence = [annotation.evidence for annotation in annotations]
    strings = list({*bare, *(span.text for span in evidence if span and not span.placed)})
    if not strings:
        return list(annotations), 0
    mentions = dict(zip(strings, map(_standing_alone, strings, find_mentions(text, strings)), strict=True))
    placed = [_place(annotation, mentions) for annotation in annotations]
    return placed, sum(len(mentions[string]) > 1 for string in bare)


def _standing_alone(string: str, mentions: list[Span]) -> list[Span]:
    """`screen` means `touch-screen` only in a text that does not have the word by itself."""
    if len(mentions) < 2:
        return mentions
    words = comparable(string)
    return [mention for mention in mentions if comparable(mention.text) == words] or mentions


def _place(annotation: Annotation, mentions: dict[str, list[Span]]) -> Annotation:
    def choices(span: Span) -> list[Span]:
        return [span] if span.placed else mentions[span.text] or [span]

    def nearest(span: Span, partners: list[Span]) -> Span:
        starts = sorted(partner.start for partner in partners)

        def distance(choice: Span) -> int:
            index = bisect_left(starts, choice.start)
            return min((abs(choice.start - start) for start in starts[max(0, index - 1) : index + 1]), default=0)

        return min(choices(span), key=distance)

    opinions, evidence = annotation.opinions, annotation.evidence
    partners = [choice for span in opinions or filter(None, [evidence]) for choice in choices(span)]
    aspect = annotation.aspect and nearest(annotation.aspect, partners)
    near_aspect = partial(nearest, partners=[aspect] if aspect else [])
    return replace(
        annotation,
        aspect=aspect,
        opinions=opinions and tuple(map(near_aspect, opinions)),
        evidence=evidence and near_aspect(evidence),
    )


def nth_mention(text: str, string: str, ordinal: int) -> Span:
    """The occurrence that SetFit's `ordinal` names, counted from 0. A string that is not in the text stays bare.

    SetFit also counts occurrences inside words, as `tea` in `steak`. If it would land on one, whole words are counted.
    """
    [mentions] = find_mentions(text, [string])
    starts = [match.start() for match in re.finditer(f"(?={re.escape(string)})", text)]
    for start in starts[ordinal : ordinal + 1]:
        end = start + len(string)
        if any(mention.start <= start and end <= mention.end for mention in mentions):
            return Span.cut(text, start, end)
    if not mentions:
        return Span(string)
    if ordinal >= len(mentions):
        raise ValueError(
            f'the ordinal {ordinal}, counted from 0, is too high: "{string:.60}" is in the text {len(mentions)} times.'
        )
    return mentions[ordinal]
