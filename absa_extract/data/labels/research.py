"""The line formats of the ACOS, ASTE and ASQP corpora."""

import re
from ast import literal_eval
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.data.labels.checking import Labels
from absa_extract.data.spans import word_span

Parsed = tuple[str, list[dict[str, Any]]]

_ACOS_QUAD = re.compile(r"(-?\d+),(-?\d+) (.+) (\S+) (-?\d+),(-?\d+)")
_SEPARATOR = "####"


def parse_acos(line: str) -> Parsed:
    """`text<TAB>3,4 FOOD#QUALITY 2 2,3<TAB>…`: aspect, category, sentiment, opinion; `-1,-1` is implicit."""
    text, *fields = line.split("\t")
    tuples = []
    for field in filter(None, map(str.strip, fields)):
        if not (quad := _ACOS_QUAD.fullmatch(field)):
            raise ValueError(f'{field!r:.60} is not like "3,4 FOOD#QUALITY 2 2,3"')
        aspect, opinion = _words(text, int(quad[1]), int(quad[2])), _words(text, int(quad[5]), int(quad[6]))
        sentiment = dict(zip("012", SENTIMENTS, strict=True)).get(quad[4], quad[4])
        tuples.append({"aspect": aspect, "category": quad[3], "opinion": opinion, "sentiment": sentiment})
    return text, tuples


def parse_aste(line: str) -> Parsed:
    """`text####[([1], [3, 4], 'NEG')]`. ASTE lists every word, DMASTE the first and last; `[-1]` is implicit."""
    text, triplets = _text_and_list(line)
    return text, [
        {
            "aspect": _words(text, one[0], one[-1] + 1),
            "opinion": _words(text, other[0], other[-1] + 1),
            "sentiment": own,
        }
        for one, other, own in triplets
    ]


def parse_asqp(line: str) -> Parsed:
    """`text####[['soup', 'food quality', 'negative', 'cold']]`; `'NULL'` is implicit."""
    text, quads = _text_and_list(line)
    rows = ([None if own == "NULL" else own for own in quad] for quad in quads)
    return text, [dict(zip(("aspect", "category", "sentiment", "opinion"), row, strict=True)) for row in rows]


PARSERS = {"acos": parse_acos, "aste": parse_aste, "asqp": parse_asqp}


def line_format(lines: Iterable[str]) -> str | None:
    """Which of the three formats some first lines are in, if any."""
    lines = list(lines)
    if any(_ACOS_QUAD.fullmatch(field.strip()) for line in lines for field in line[:10_000].split("\t")[1:2]):
        return "acos"
    if any(f"{_SEPARATOR}[" in line for line in lines):
        return "aste" if any(re.search(rf"{_SEPARATOR}\[\s*[\[(]\s*\[", line) for line in lines) else "asqp"
    return None


def read_line_format(lines: Iterable[str], name: str, labels: Labels) -> None:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            where = f"line {number}"
            try:
                text, tuples = PARSERS[name](line.rstrip("\r\n"))
            except (ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError) as error:
                labels.fault(where, f"not a line of the {name.upper()} format ({error}).")
            else:
                labels.add(where, text, [(where, value) for value in tuples])


def acos_lines(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        text, words = _spaced(record)
        fields = []
        for own, opinion in _quads(record):
            if own.category is None:
                raise ValueError(f"The ACOS format needs a category, and a tuple of {record.text!r:.80} has none.")
            aspect, placed = (",".join(map(str, words(span))) if span else "-1,-1" for span in (own.aspect, opinion))
            fields.append(f"{aspect} {'_'.join(own.category.split())} {SENTIMENTS.index(own.sentiment)} {placed}")
        yield "\t".join([text, *fields])


def aste_lines(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        text, words = _spaced(record)
        triplets = [
            (
                *(list(range(*words(span))) if span else [-1] for span in (own.aspect, opinion)),
                own.sentiment[:3].upper(),
            )
            for own, opinion in _quads(record)
        ]
        yield f"{text}{_SEPARATOR}{triplets}"


def asqp_lines(records: Iterable[Record]) -> Iterator[str]:
    def string(span: Span | None) -> str:
        return " ".join(span.text.split()) if span else "NULL"

    for record in records:
        quads = [
            [string(own.aspect), own.category or "NULL", own.sentiment, string(one)] for own, one in _quads(record)
        ]
        yield f"{' '.join(record.text.split())}{_SEPARATOR}{quads}"


def _text_and_list(line: str) -> tuple[str, Any]:
    """An older ASTE layout has columns of tags before the list, and DMASTE has more after it."""
    text, *fields = re.split(rf"{_SEPARATOR}(?!#)", line)
    lists = [field for field in map(str.strip, fields) if field.startswith("[") and field.endswith("]")]
    if not lists:
        raise ValueError(f"there is no list after {_SEPARATOR}")
    return text, literal_eval(next((own for own in lists if "'" in own or '"' in own), lists[0]))


def _words(text: str, first: int, stop: int) -> dict[str, Any] | None:
    # One opinion in Restaurant-ACOS train is written "3,3" for "3,4".
    return None if first < 0 else word_span(text, first, max(stop, first + 1))._asdict()


def _quads(record: Record) -> Iterator[tuple[Annotation, Span | None]]:
    return ((own, opinion) for own in record.annotations for opinion in own.opinions or [None])


def _spaced(record: Record) -> tuple[str, Callable[[Span], tuple[int, int]]]:
    """The text with single spaces, also around every span, and what gives a span's words in it."""
    spans = [span for own in record.annotations for span in own.spans]
    if not all(span.placed for span in spans):
        raise ValueError(f"This format needs offsets, and a string is not in the text {record.text!r:.80}.")
    words: list[str] = []
    words_before = {0: 0}
    for low, high in pairwise(sorted({0, len(record.text), *(end for span in spans for end in span[1:])})):
        words += record.text[low:high].split()
        words_before[high] = len(words)
    return " ".join(words), lambda span: (words_before[span.start], words_before[span.end])
