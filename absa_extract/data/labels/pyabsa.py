"""PyABSA's files for aspect polarity classification: a text with `$T$` for the aspect, the aspect, its sentiment."""

from collections.abc import Iterable, Iterator, Sequence

from absa_extract.core.records import Record, Span
from absa_extract.data.labels.checking import Labels
from absa_extract.data.labels.grouping import TextGroups

_MARKER = "$T$"


def has_markers(first_lines: Sequence[str]) -> bool:
    return _MARKER in next((line for line in first_lines if line.strip()), "")


def read_examples(lines: Iterable[str], labels: Labels) -> None:
    groups = TextGroups()
    for where, (marked, *rest) in _examples(lines):
        text = marked.replace(_MARKER, rest[0]) if rest else marked
        if len(rest) == 2 and _MARKER in marked:
            groups.add(
                where, text, ({"aspect": span._asdict(), "sentiment": rest[1]} for span in _places(marked, rest[0]))
            )
        else:
            message = f"expected three lines: a text with {_MARKER}, the aspect and its sentiment."
            labels.fault(where, message, groups.add(where, text, []))
    groups.hand_to(labels)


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


def _places(marked: str, aspect: str) -> Iterator[Span]:
    """Where the aspect stands once it has replaced every marker."""
    end = 0
    for before in marked.split(_MARKER)[:-1]:
        end += len(before) + len(aspect)
        yield Span(aspect, end - len(aspect), end)
