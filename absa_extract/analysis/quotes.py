"""Cut a text into plain and highlighted parts."""

from collections.abc import Iterable
from itertools import pairwise

from absa_extract.core.records import Span
from absa_extract.core.sentences import sentence_starts
from absa_extract.core.words import split_words

Mark = tuple[int, int, str]  # A start, an end, and the name of what lies between them.

_CONTEXT = 110  # Characters kept on each side of the marks, within their sentence.
_LONGEST_QUOTE = 320


def locate(text: str, span: Span) -> Span | None:
    """Where `span` is in `text`. Its offsets can be missing or moved, as after a spreadsheet changed the line ends."""
    start = span.start if span.placed and text.startswith(span.text, span.start) else text.find(span.text)
    return Span.cut(text, start, start + len(span.text)) if start >= 0 else None


def parts(text: str, marks: Iterable[Mark]) -> list[tuple[str, str]]:
    """Each stretch of `text` with its mark, or `""`. Of marks that overlap, the last counts."""
    marks = list(marks)
    bounds = sorted({0, len(text), *(min(max(end, 0), len(text)) for mark in marks for end in mark[:2])})
    places = {bound: index for index, bound in enumerate(bounds)}
    names = [""] * len(bounds)
    for start, end, name in marks:
        if start in places and end in places:
            names[places[start] : places[end]] = [name] * (places[end] - places[start])
    return [(text[low:high], name) for (low, high), name in zip(pairwise(bounds), names, strict=False)]


def quote(text: str, marks: list[Mark]) -> list[tuple[str, str]]:
    """The sentence around `marks`, or without any the start of `text`, shortened with an ellipsis."""
    first = min((start for start, _, _ in marks), default=0)
    last = max((end for _, end, _ in marks), default=_CONTEXT)
    offset = max(0, first - 2 * _CONTEXT)
    near = text[offset : first + 2 * _LONGEST_QUOTE]
    words = split_words(near)
    starts = [0, *(offset + words[index].start for index in sentence_starts(near, words)), len(text)]
    opening = max(start for start in starts if start <= first)
    closing = min((start for start in starts if start >= last), default=len(text)) if marks else len(text)
    low, high = max(opening, first - _CONTEXT), min(closing, last + _CONTEXT, first + _LONGEST_QUOTE)
    if low > opening:
        low = text.find(" ", low, first) + 1 or low
    if high < closing:
        high = max(text.rfind(" ", last, high), 0) or high
    inside = ((start - low, min(end, high) - low, name) for start, end, name in marks)
    cut = parts(text[low:high].rstrip(), inside)
    return [*[("… ", "")] * (low > opening), *cut, *[(" …", "")] * (high < closing)]
