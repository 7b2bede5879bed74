"""Give character offsets to spans that a file states as word indices or as strings."""

import re
from dataclasses import replace

from absa_extract.core.mentions import find_mentions
from absa_extract.core.records import Annotation, Record, Span

_SPACED_WORD = re.compile(r"\S+")


def word_span(text: str, first: int, stop: int) -> Span:
    """The span of the space-separated words `[first, stop)`."""
    words = list(_SPACED_WORD.finditer(text))
    return Span.cut(text, words[first].start(), words[stop - 1].end())


def place_spans(record: Record) -> Record:
    """Find the spans that came as bare strings, by whole words. One that is not in the text stays bare.

    Of a string that occurs more than once, take the place nearest to the tuple's other spans, or else the first.
    """
    bare = list({span.text for annotation in record.annotations for span in annotation.spans if not span.placed})
    if not bare:
        return record
    mentions = dict(zip(bare, find_mentions(record.text, bare), strict=True))
    return replace(record, annotations=tuple(_place(annotation, mentions) for annotation in record.annotations))


def require_placed(record: Record) -> Record:
    for annotation in record.annotations:
        for span in annotation.spans:
            if not span.placed:
                role = "aspect" if span is annotation.aspect else "opinion"
                raise ValueError(
                    f'{role} "{span.text}" is not in the text "{record.text:.200}". Use null for an implicit {role}.'
                )
    return record


def _place(annotation: Annotation, mentions: dict[str, list[Span]]) -> Annotation:
    def choices(span: Span) -> list[Span]:
        return [span] if span.placed else mentions[span.text] or [span]

    def nearest(span: Span, others: list[Span]) -> Span:
        return min(choices(span), key=lambda own: min((abs(own.start - other.start) for other in others), default=0))

    opinions = annotation.opinions
    aspect = annotation.aspect and nearest(annotation.aspect, [own for span in opinions or () for own in choices(span)])
    opinions = opinions and tuple(nearest(span, [aspect] if aspect else []) for span in opinions)
    return replace(annotation, aspect=aspect, opinions=opinions)
