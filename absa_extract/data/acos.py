"""The ACOS format: `text<TAB>aspect category sentiment opinion<TAB>…`, with spans over space-separated words."""

from collections.abc import Iterator

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.data.spans import word_span


def read_acos(content: str) -> Iterator[Record]:
    for line in filter(None, content.split("\n")):
        text, *quads = line.split("\t")
        annotations = []
        for quad in quads:
            aspect, category, sentiment, opinion = quad.split()
            opinions = tuple(filter(None, [_span(text, opinion)]))
            annotations.append(Annotation(_span(text, aspect), opinions, category, SENTIMENTS[int(sentiment)]))
        yield Record(text, tuple(dict.fromkeys(annotations)))


def _span(text: str, indices: str) -> Span | None:
    first, stop = map(int, indices.split(","))
    # One opinion in Restaurant-ACOS train is written "3,3" for "3,4".
    return None if first < 0 else word_span(text, first, max(stop, first + 1))
