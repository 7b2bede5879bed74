"""The line formats of the ACOS, ASTE and ASQP corpora."""

import re
from ast import literal_eval
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import mean
from typing import Any

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.data.labels.checking import Labels
from absa_extract.data.spans import word_span

Parsed = tuple[str, list[dict[str, Any]]]

_ACOS_QUAD = re.compile(r"(-?\d+),(-?\d+) (.+) (\S+) (-?\d+),(-?\d+)")
_SEPARATOR = "####"
_SHARE_OF_OPINIONS_IN_TEXT = 0.8  # below 1, so that a misspelt opinion is reported as a fault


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
            "aspect": _words(text, aspect[0], aspect[-1] + 1),
            "opinion": _words(text, opinion[0], opinion[-1] + 1),
            "sentiment": sentiment,
        }
        for aspect, opinion, sentiment in _of_length(triplets, (3,), "([1], [3, 4], 'NEG')")
    ]


def parse_asqp(line: str) -> Parsed:
    """`text####[['soup', 'food quality', 'negative', 'cold']]`. `'NULL'` is implicit; the opinion may be missing."""
    text, tuples = _text_and_list(line)
    rows = []
    for elements in _of_length(tuples, (3, 4), "['soup', 'food quality', 'negative', 'cold']"):
        values = (None if value == "NULL" else value for value in elements)
        rows.append(dict(zip(("aspect", "category", "sentiment", "opinion"), values, strict=False)))
    return text, rows


PARSERS = {"acos": parse_acos, "aste": parse_aste, "asqp": parse_asqp}


def line_format(lines: Sequence[str]) -> str | None:
    """Which of the three formats some first lines are in, if any."""
    if any(_ACOS_QUAD.fullmatch(field.strip()) for line in lines for field in line[:10_000].split("\t")[1:2]):
        return "acos"
    if any(re.search(rf"{_SEPARATOR}\s*\[", line) for line in lines):
        return "aste" if any(re.search(rf"{_SEPARATOR}\s*\[\s*[\[(]\s*\[", line) for line in lines) else "asqp"
    return None


def read_line_format(lines: Iterable[str], name: str, labels: Labels) -> None:
    parsed: dict[str, Parsed] = {}
    for number, line in enumerate(lines, start=1):
        if line.strip():
            where = f"line {number}"
            try:
                parsed[where] = PARSERS[name](line.rstrip("\r\n"))
            except (ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError) as error:
                text = line.split("\t" if name == "acos" else _SEPARATOR)[0]
                labels.fault(where, f"not a line of the {name.upper()} format ({error}).", text)
    _tell_opinions_from_categories(parsed.values(), labels)
    for where, (text, tuples) in parsed.items():
        labels.add(where, text, [(where, value) for value in tuples])


def _tell_opinions_from_categories(lines: Iterable[Parsed], labels: Labels) -> None:
    """The second of three strings is a category in TASD's files and an opinion in ASTE's, where the text holds it."""
    triplets = [(text, value) for text, tuples in lines for value in tuples if "opinion" not in value]
    in_text = [str(value["category"]).casefold() in text.casefold() for text, value in triplets if value["category"]]
    if in_text and mean(in_text) >= _SHARE_OF_OPINIONS_IN_TEXT:
        labels.note("triplets read as aspect, opinion and sentiment, as the text has the second string", len(triplets))
        for _, value in triplets:
            value["opinion"] = value.pop("category")


def acos_lines(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        text, word_range = _spaced(record)
        fields = []
        for annotation, opinion in _quads(record):
            if annotation.category is None:
                raise ValueError(f"The ACOS format needs a category, and a tuple of {record.text!r:.80} has none.")
            aspect_words, opinion_words = (
                ",".join(map(str, word_range(span))) if span else "-1,-1" for span in (annotation.aspect, opinion)
            )
            category = "_".join(annotation.category.split())
            fields.append(f"{aspect_words} {category} {SENTIMENTS.index(annotation.sentiment)} {opinion_words}")
        yield "\t".join([text, *fields])


def aste_lines(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        text, word_range = _spaced(record)
        triplets = []
        for annotation, opinion in _quads(record):
            indices = (list(range(*word_range(span))) if span else [-1] for span in (annotation.aspect, opinion))
            triplets.append((*indices, annotation.sentiment[:3].upper()))
        yield f"{text}{_SEPARATOR}{triplets}"


def asqp_lines(records: Iterable[Record]) -> Iterator[str]:
    def string(span: Span | None) -> str:
        return " ".join(span.text.split()) if span else "NULL"

    for record in records:
        tuples = []
        for annotation, opinion in _quads(record):
            triplet = [string(annotation.aspect), annotation.category or "NULL", annotation.sentiment]
            tuples.append(triplet if annotation.opinions is None else [*triplet, string(opinion)])
        yield f"{' '.join(record.text.split())}{_SEPARATOR}{tuples}"


def _text_and_list(line: str) -> tuple[str, Any]:
    """An older ASTE layout has columns of tags before the list, and DMASTE has more after it."""
    text, *fields = re.split(rf"{_SEPARATOR}(?!#)", line)
    lists = [field for field in map(str.strip, fields) if field.startswith("[") and field.endswith("]")]
    if not lists:
        raise ValueError(f"there is no list after {_SEPARATOR}")
    return text, literal_eval(next((field for field in lists if "'" in field or '"' in field), lists[0]))


def _of_length(tuples: Any, lengths: tuple[int, ...], example: str) -> Any:
    for elements in tuples:
        if not isinstance(elements, list | tuple) or len(elements) not in lengths:
            raise ValueError(f"{elements!r:.80} is not like {example}")
    return tuples


def _words(text: str, first: int, stop: int) -> dict[str, Any] | None:
    # One opinion in Restaurant-ACOS train is written "3,3" for "3,4".
    return None if first < 0 else word_span(text, first, max(stop, first + 1))._asdict()


def _quads(record: Record) -> Iterator[tuple[Annotation, Span | None]]:
    return ((annotation, opinion) for annotation in record.annotations for opinion in annotation.opinions or [None])


def _spaced(record: Record) -> tuple[str, Callable[[Span], tuple[int, int]]]:
    """The text with single spaces, also around every span, and a function from a span to its range of words."""
    spans = [span for annotation in record.annotations for span in annotation.spans]
    if not all(span.placed for span in spans):
        raise ValueError(f"This format needs offsets, and a string is not in the text {record.text!r:.80}.")
    words: list[str] = []
    words_before = {0: 0}
    for low, high in pairwise(sorted({0, len(record.text), *(end for span in spans for end in span[1:])})):
        words += record.text[low:high].split()
        words_before[high] = len(words)
    return " ".join(words), lambda span: (words_before[span.start], words_before[span.end])
