"""Gather the tuples of formats that repeat a text for each of its tuples."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from absa_extract.core.records import Span, as_offset, span_from_json
from absa_extract.core.words import split_words
from absa_extract.data.labels.checking import Labels
from absa_extract.data.tables.rows import is_filled


class _Group(NamedTuple):
    where: str
    text: Any
    tuples: list[tuple[str, Mapping[str, Any]]]
    domain: Any


class TextGroups:
    """Texts in the order of their first rows.

    Copies of a text that differ only in spacing or in the style of quotes and accents are one text. Kept apart, each
    would teach the model to overlook the other's tuples.
    """

    def __init__(self) -> None:
        self._groups: dict[Hashable, _Group] = {}
        self._words: dict[str, tuple[str, ...]] = {}
        self._latest_rows: dict[tuple[str, ...], str] = {}

    def __len__(self) -> int:
        return len(self._groups)

    def add_whole(self, where: str, text: Any, tuples: Iterable[Mapping[str, Any]], domain: Any) -> None:
        """Add a row that lists all tuples of its text."""
        self._groups[len(self._groups)] = _Group(where, text, [(where, value) for value in tuples], domain)

    def add(
        self, where: str, text: str, tuples: Iterable[Mapping[str, Any]], *, row: Any = None, domain: Any = None
    ) -> str:
        """Join the tuples to those of the same text, `row` and `domain`. Returns that text as it was first spelt.

        A row without a number, as one that was added by hand, joins the latest copy of its text.
        """
        if text not in self._words:
            self._words[text] = tuple(word.form for word in split_words(text))
        words = self._words[text]
        if is_filled(row):
            self._latest_rows[words] = str(as_offset(row))
        group = self._groups.setdefault(
            (words, self._latest_rows.get(words), str(domain)), _Group(where, text, [], domain)
        )
        for value in tuples:
            moved = {} if text == group.text else {name: _moved(item, text, group.text) for name, item in value.items()}
            group.tuples.append((where, {**value, **moved}))
        return str(group.text)

    def hand_to(self, labels: Labels) -> None:
        for group in self._groups.values():
            labels.add(*group)


def _moved(value: Any, text: str, other: str) -> Any:
    """A span with offsets into `text` as the same words of `other`. Any other value stays as it is."""
    with suppress(ValueError):
        if (span := span_from_json(value, text)).placed:
            words, others = split_words(text), split_words(other)
            first = bisect_right(words, span.start, key=lambda word: word.end)
            stop = bisect_left(words, span.end, key=lambda word: word.start)
            if first < stop:
                return Span.cut(other, others[first].start, others[stop - 1].end)._asdict()
    return value
