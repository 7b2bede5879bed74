"""One reader per format of the public corpora. Their files are checked by SHA-256, so they are trusted."""

import json
from ast import literal_eval
from collections.abc import Iterable, Iterator
from typing import Any

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.data.spans import place_spans, word_span

_SHORT_SENTIMENTS = {sentiment[:3].upper(): sentiment for sentiment in SENTIMENTS}


def read_acos(content: str) -> Iterator[Record]:
    """`text<TAB>3,4 FOOD#QUALITY 2 2,3<TAB>…`: aspect, category, sentiment, opinion; `-1,-1` is implicit."""
    for line in _lines(content):
        text, *fields = line.split("\t")
        quads = []
        for aspect, category, sentiment, opinion in map(str.split, fields):
            spans = (_words(text, *map(int, indices.split(","))) for indices in (aspect, opinion))
            quads.append(_quad(next(spans), next(spans), category, SENTIMENTS[int(sentiment)]))
        yield _record(text, quads)


def read_asmote(content: str) -> Iterator[Record]:
    """One JSON line per aspect, in any order. As in the paper, "conflict" aspects are dropped."""
    aspects: dict[str, dict[tuple[Span, str], set[Span]]] = {}
    for row in map(json.loads, _lines(content)):
        if row["polarity"] != "conflict":
            text = row["sentence"]
            aspect, *opinions = (
                word_span(text, term["start"], term["end"]) for term in [row["aspect_term"], *row["opinions"]]
            )
            # A few aspects are listed twice, once without their opinions.
            aspects.setdefault(text, {}).setdefault((aspect, row["polarity"]), set()).update(opinions)
    for text, found in aspects.items():
        triplets = [
            Annotation(aspect, tuple(sorted(opinions, key=lambda span: span.start)), None, sentiment)
            for (aspect, sentiment), opinions in sorted(found.items(), key=lambda item: item[0][0].start)
        ]
        yield _record(text, triplets)


def read_aste(content: str) -> Iterator[Record]:
    """`text####[([1], [3, 4], 'NEG')]`. ASTE lists every word, DMASTE the first and last; `[-1]` is implicit."""
    for line in _lines(content):
        text, triplets, *_ = line.split("####")
        yield _record(
            text,
            (
                _quad(
                    _words(text, aspect[0], aspect[-1] + 1),
                    _words(text, opinion[0], opinion[-1] + 1),
                    None,
                    _SHORT_SENTIMENTS[sentiment],
                )
                for aspect, opinion, sentiment in literal_eval(triplets)
            ),
        )


def read_asqp(content: str) -> Iterator[Record]:
    """`text####[['soup', 'food quality', 'negative', 'cold']]`. Categories get the ACOS spelling."""

    def span(string: str) -> Span | None:
        return None if string == "NULL" else Span(string.strip())

    for line in _lines(content):
        text, fields = line.split("####")
        quads = (
            _quad(span(aspect), span(opinion), category.upper().replace(" ", "#"), sentiment)
            for aspect, category, sentiment, opinion in literal_eval(fields)
        )
        yield place_spans(_record(text, quads))


def read_memd(content: str) -> Iterator[Record]:
    """A JSON list of sentences, with spans as `from` and `to` over words; -1 is implicit."""

    def quad(text: str, fields: dict[str, Any]) -> Annotation:
        aspect, opinion = (_words(text, fields[role]["from"], fields[role]["to"]) for role in ("aspect", "opinion"))
        return _quad(aspect, opinion, fields["category"], _SHORT_SENTIMENTS[fields["sentiment"]])

    for row in json.loads(content):
        yield _record(row["raw_words"], (quad(row["raw_words"], fields) for fields in row["quadruples"]))


def _lines(content: str) -> Iterator[str]:
    return filter(None, content.split("\n"))


def _words(text: str, first: int, stop: int) -> Span | None:
    # One opinion in Restaurant-ACOS train is written "3,3" for "3,4".
    return None if first < 0 else word_span(text, first, max(stop, first + 1))


def _quad(aspect: Span | None, opinion: Span | None, category: str | None, sentiment: str) -> Annotation:
    return Annotation(aspect, (opinion,) if opinion else (), category, sentiment)


def _record(text: str, annotations: Iterable[Annotation]) -> Record:
    return Record(text, tuple(dict.fromkeys(annotations)))
