"""The readers of the public corpora. Their files are checked by SHA-256, so they are trusted."""

import json
from ast import literal_eval
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span, annotation_from_json, category_name
from absa_extract.data.labels.checking import SENTIMENT_SPELLINGS
from absa_extract.data.labels.research import Parsed, parse_acos, parse_asqp, parse_aste
from absa_extract.data.spans import place_counting, trimmed, word_span


def read_acos(content: str) -> Iterator[Record]:
    return _parsed(content, parse_acos)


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
    return _parsed(content, parse_aste)


def read_asqp(content: str) -> Iterator[Record]:
    """Categories get the ACOS spelling."""
    for record in _parsed(content, parse_asqp):
        quads = (replace(quad, category=(quad.category or "").upper().replace(" ", "#")) for quad in record.annotations)
        yield _record(record.text, quads)


def read_string_quads(content: str) -> Iterator[Record]:
    """`text####[[aspect, category, sentiment, opinion, ...]]`, with `NULL` for implicit. "conflict" is dropped."""

    def span(string: str) -> Span | None:
        return None if string.strip() in ("", "NULL") else Span(string.strip())

    for line in _lines(content):
        text, _, fields = line.rpartition("####")
        quads = [
            _quad(span(aspect), span(opinion), category.replace("\\", ""), sentiment)
            for aspect, category, sentiment, opinion, *_ in literal_eval(fields)
            if sentiment in SENTIMENTS
        ]
        yield _record(text, place_counting(text, quads)[0])


def read_phone(content: str) -> Iterator[Record]:
    """`text####[['Price#Price', '4,9', '-1,-1', '2']]`, in characters. Categories get the ACOS spelling."""

    def span(text: str, offsets: str) -> Span | None:
        start, end = map(int, offsets.split(","))
        return None if start < 0 or not text[start:end].strip() else trimmed(Span.cut(text, start, end))

    for line in _lines(content):
        text, fields = line.split("####")
        yield _record(
            text,
            (
                _quad(span(text, aspect), span(text, opinion), category_name(category), SENTIMENTS[int(sentiment)])
                for category, aspect, opinion, sentiment in literal_eval(fields)
            ),
        )


def read_memd(content: str) -> Iterator[Record]:
    """A JSON list of sentences, with spans as `from` and `to` over words; -1 is implicit."""

    def quad(text: str, fields: dict[str, Any]) -> Annotation:
        aspect, opinion = (_words(text, fields[role]["from"], fields[role]["to"]) for role in ("aspect", "opinion"))
        return _quad(aspect, opinion, fields["category"], SENTIMENT_SPELLINGS[fields["sentiment"].lower()])

    for row in json.loads(content):
        yield _record(row["raw_words"], (quad(row["raw_words"], fields) for fields in row["quadruples"]))


def _parsed(content: str, parse: Callable[[str], Parsed]) -> Iterator[Record]:
    for text, tuples in map(parse, _lines(content)):
        spelt = (value | {"sentiment": SENTIMENT_SPELLINGS[value["sentiment"].lower()]} for value in tuples)
        yield _record(text, place_counting(text, list(map(annotation_from_json, spelt)))[0])


def _lines(content: str) -> Iterator[str]:
    return filter(None, content.split("\n"))


def _words(text: str, first: int, stop: int) -> Span | None:
    return None if first < 0 else word_span(text, first, max(stop, first + 1))


def _quad(aspect: Span | None, opinion: Span | None, category: str | None, sentiment: str) -> Annotation:
    return Annotation(aspect, (opinion,) if opinion else (), category, sentiment)


def _record(text: str, annotations: Iterable[Annotation]) -> Record:
    return Record(text, tuple(dict.fromkeys(annotations)))
