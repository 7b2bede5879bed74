"""Find where sentences begin. A wrong cut parts an aspect from its opinion, so doubt means no cut."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from absa_extract.core.records import Annotation, Record, Span
from absa_extract.core.words import Word, split_words

_STOPS = frozenset([".", "!", "?", "...", "!!", "!?", "?!", "??", "؟", "।", "。"])
_CLOSERS = frozenset("\"')]»」』")
_UNSPACED_STOPS = frozenset("。！？")
# Seldom last in a sentence, and often followed by a capital.
_TITLES = frozenset(["mr", "mrs", "ms", "dr", "st", "mt", "prof", "vs"])
# These end a sentence only when a capital follows.
_ABBREVIATIONS = frozenset(
    {"etc", "approx", "esp", "inc", "ltd", "co", "jr", "ave", "no"}
    | {"min", "mins", "hr", "hrs", "oz", "lb", "lbs", "ft"}
    | {"jan", "feb", "aug", "sept", "oct", "nov", "dec"}
)


def sentence_starts(text: str, words: list[Word]) -> list[int]:
    """Indices of the words that begin a sentence, the first word excepted."""
    starts = []
    first_stop = None  # of the run of stops and closers that ends just before the current word
    for index in range(1, len(words)):
        previous, word = words[index - 1], words[index]
        if previous.form not in _STOPS and previous.form not in _CLOSERS:
            first_stop = None
        elif first_stop is None and previous.form in _STOPS:
            first_stop = index - 1

        gap = text[previous.end : word.start]
        breaks_line = gap not in ("", " ") and _breaks_line(gap, word)
        if breaks_line or (first_stop is not None and _ends_sentence(text, words, first_stop, index)):
            starts.append(index)
            first_stop = None
    return starts


def untied_starts(record: Record, words: list[Word]) -> list[int]:
    """The sentence starts that are inside no tuple. A tuple without any span belongs to the whole text."""
    starts = sentence_starts(record.text, words)
    if not record.annotations:
        return starts
    offsets = [words[start].start for start in starts]
    tied: set[int] = set()
    for annotation in record.annotations:
        if not (spans := [span for span in _extent(annotation) if span.placed]):
            return []
        low, high = min(span.start for span in spans), max(span.end for span in spans)
        tied.update(starts[bisect_right(offsets, low) : bisect_left(offsets, high)])
    return [start for start in starts if start not in tied]


def split_record(record: Record) -> list[Record]:
    """One record per sentence, or per run of sentences that a tuple ties together."""
    words = split_words(record.text)
    if not (starts := untied_starts(record, words)):
        return [record] if words else []
    bounds = [0, *(words[start].start for start in starts), len(record.text)]
    by_sentence: list[list[Annotation]] = [[] for _ in bounds[1:]]
    for annotation in record.annotations:
        index = bisect_right(bounds, max(span.start for span in _extent(annotation))) - 1
        by_sentence[index].append(shifted(annotation, -bounds[index]))
    return [
        Record(record.text[start:end].rstrip(), tuple(annotations), record.domain)
        for (start, end), annotations in zip(pairwise(bounds), by_sentence, strict=True)
    ]


def shifted(annotation: Annotation, distance: int) -> Annotation:
    def shift(span: Span) -> Span:
        return Span(span.text, span.start + distance, span.end + distance) if span.placed else span

    return annotation.with_spans(shift)


def _extent(annotation: Annotation) -> tuple[Span, ...]:
    return (*annotation.spans, annotation.evidence) if annotation.evidence else annotation.spans


def _breaks_line(gap: str, following: Word) -> bool:
    line_breaks = len(f"{gap}.".splitlines()) - 1 + 2 * ("<" in gap)  # only a line-break tag leaves "<" between words
    # One break before a small letter is a wrapped line.
    return line_breaks > 1 or (line_breaks == 1 and not following.form[:1].islower())


def _ends_sentence(text: str, words: list[Word], first_stop: int, following: int) -> bool:
    stop, word = words[first_stop], words[following]
    spaced = words[following - 1].end < word.start
    if first_stop == 0 or word.form in _STOPS or (word.form in _CLOSERS and not spaced):
        return False
    if text[stop.start] in _UNSPACED_STOPS:
        return True

    last = words[first_stop - 1]
    ellipsis = stop.form == "..." or stop.form == words[first_stop + 1].form == "."
    abbreviated = last.form.lower() if stop.form == "." and not ellipsis else ""
    if abbreviated in _TITLES or (len(abbreviated) == 1 and abbreviated.isalpha()):
        return False
    if not spaced:
        return word.form.istitle() and not last.form.isupper()  # "great.The", but not "site.com"
    if word.form[:1].isupper():
        return True
    # Without a capital, trust only a stop typed against its word: corpora space out "8 . 00" too.
    typed = last.end == stop.start
    return typed and not ellipsis and abbreviated not in _ABBREVIATIONS and words[following - 1].form in _STOPS
