"""PyABSA's files for aspect polarity classification: a text with `$T$` for the aspect, the aspect, its sentiment."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from absa_extract.core.records import Record, Span
from absa_extract.data.labels.checking import Labels
from absa_extract.data.spans import without_spaces

_MARKER = "$T$"


def has_markers(first_lines: Sequence[str]) -> bool:
    return _MARKER in next((line for line in first_lines if line.strip()), "")


def read_examples(lines: Iterable[str], labels: Labels) -> None:
    """The examples of one text make one record, even if they space it differently around their markers."""
    texts: dict[str, tuple[str, list[tuple[str, dict[str, Any]]]]] = {}
    for where, example in _examples(lines):
        filled = example[0].replace(_MARKER, example[1]) if len(example) > 1 else example[0]
        text, tuples = texts.setdefault(without_spaces(filled), (filled, []))
        if len(example) != 3 or _MARKER not in example[0]:
            labels.fault(where, f"expected three lines: a text with {_MARKER}, the aspect and its sentiment.", text)
            continue
        marked, aspect, sentiment = example
        tuples += [
            (where, {"aspect": span._asdict(), "sentiment": sentiment}) for span in _places(text, marked, aspect)
        ]
    for text, tuples in texts.values():
        if tuples:
            labels.add(tuples[0][0], text, tuples)


def lines(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        pairs = dict.fromkeys((annotation.aspect, annotation.sentiment) for annotation in record.annotations)
        for aspect, sentiment in pairs:
            if aspect and aspect.placed:
                marked = record.text[: aspect.start] + _MARKER + record.text[aspect.end :]
                yield from (" ".join(line.split()) for line in (marked, aspect.text, sentiment.title()))


def _examples(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """An example runs from one marker to the next, so that a missing line costs only its own example."""
    where = ""
    example: list[str] = []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if example and _MARKER in line:
            yield where, example
            example = []
        if line:
            where = where if example else f"line {number}"
            example.append(line)
    if example:
        yield where, example


def _places(text: str, marked: str, aspect: str) -> Iterator[Span]:
    """Where the markers stand in `text`, counted in characters that are not spaces."""
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    stop = 0
    for before in marked.split(_MARKER)[:-1]:
        first = stop + len(without_spaces(before))
        stop = first + len(without_spaces(aspect))
        yield Span.cut(text, offsets[first], offsets[stop - 1] + 1)
