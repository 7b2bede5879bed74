"""Error analysis: scores by element and by category, and the kind of each wrong tuple."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation
from absa_extract.scoring.scorer import Annotations, Item, Items, judged, rates

KINDS = ("sentiment", "category", "span boundary", "pairing", "spurious", "missed")


class Mistake(NamedTuple):
    """A spurious tuple has no `gold`, and a missed one no `predicted`."""

    text_index: int
    kind: str
    predicted: Annotation | None
    gold: Annotation | None


def analyse(gold: Annotations, predicted: Annotations, task: str) -> tuple[dict[str, Any], list[Mistake]]:
    """The scores `elements` and `categories` and the counts `errors`, and the mistakes in the order of their texts."""
    expected, found = judged(gold, predicted, task)
    by_text: dict[int, tuple[Items, Items]] = {}
    for side, items in enumerate((expected, found)):
        for item, annotation in items.items():
            by_text.setdefault(item.text_index, ({}, {}))[side][item] = annotation
    mistakes = [mistake for index in sorted(by_text) for mistake in _mistakes(index, *by_text[index])]
    counts = Counter(mistake.kind for mistake in mistakes)
    scores = {"elements": _by_element(expected, found), "categories": _by_category(expected, found)}
    return scores | {"errors": {kind: counts[kind] for kind in KINDS}}, mistakes


def _by_element(expected: Items, found: Items) -> dict[str, Any]:
    """Each text's explicit aspects, explicit opinions, pairs, categories, and sentiments about an aspect."""
    views: dict[str, Callable[[Item], Sequence[Hashable]]] = {
        "aspect": lambda item: [item.aspect],
        "opinion": _opinions,
        "pair": lambda item: [(item.aspect, own) for own in _opinions(item) if own],
        "category": lambda item: [item.category],
        "sentiment": lambda item: [(item.aspect, item.sentiment)],
    }
    scores = {
        name: rates(
            *({(item.text_index, own) for item in items for own in view(item) if own} for items in (expected, found))
        )
        for name, view in views.items()
    }
    return {name: own for name, own in scores.items() if own["gold"]}


def _by_category(expected: Items, found: Items) -> dict[str, Any]:
    """Whole tuples, most frequent category first, under the gold's spelling."""
    groups: dict[str, tuple[set[Item], set[Item]]] = {}
    spellings: dict[str, str | None] = {}
    for side, items in enumerate((expected, found)):
        for item, annotation in items.items():
            if item.category:
                groups.setdefault(item.category, (set(), set()))[side].add(item)
                spellings.setdefault(item.category, annotation.category)
    ranked = sorted(groups, key=lambda name: (-len(groups[name][0]), name))
    return {spellings[name] or name: rates(*groups[name]) for name in ranked}


def _mistakes(index: int, expected: Items, found: Items) -> Iterator[Mistake]:
    """Each wrong tuple takes the missed one that it is closest to, in the order of `KINDS`."""
    missed = [item for item in expected if item not in found]
    wrong = [item for item in found if item not in expected]
    aspects, opinions = {item.aspect for item in expected}, {own for item in expected for own in _opinions(item)}

    def is_mispaired(ours: Item) -> bool:
        known = (ours.aspect is None or ours.aspect in aspects) and set(_opinions(ours)) <= opinions | {None}
        return known and bool(ours.aspect or ours.opinion) and not any(_same_spans(ours, own) for own in expected)

    tests: dict[str, Callable[[Item, Item], bool]] = {
        "sentiment": lambda ours, theirs: _same_spans(ours, theirs) and ours.category == theirs.category,
        "category": _same_spans,
        "span boundary": lambda ours, theirs: _overlap(ours.aspect, theirs.aspect) and _opinions_overlap(ours, theirs),
        "pairing": lambda ours, theirs: (
            is_mispaired(ours)
            and (ours.aspect == theirs.aspect is not None or ours.opinion == theirs.opinion is not None)
        ),
    }
    for kind, test in tests.items():
        for ours in list(wrong):
            if theirs := next((own for own in missed if test(ours, own)), None):
                wrong.remove(ours)
                missed.remove(theirs)
                yield Mistake(index, kind, found[ours], expected[theirs])
    for ours in wrong:
        crossed = ours.aspect and ours.opinion and is_mispaired(ours)
        yield Mistake(index, "pairing" if crossed else "spurious", found[ours], None)
    yield from (Mistake(index, "missed", None, expected[theirs]) for theirs in missed)


def _opinions(item: Item) -> list[Hashable]:
    return list(item.opinion) if isinstance(item.opinion, frozenset) else [item.opinion]


def _same_spans(ours: Item, theirs: Item) -> bool:
    return (ours.aspect, ours.opinion) == (theirs.aspect, theirs.opinion)


def _opinions_overlap(ours: Item, theirs: Item) -> bool:
    """Every opinion of each overlaps one of the other's."""
    sides = (_opinions(ours), _opinions(theirs))
    return all(any(_overlap(one, other) for other in others) for ones, others in (sides, sides[::-1]) for one in ones)


def _overlap(one: Any, other: Any) -> bool:
    """Of two spans as the scorer keys them: offsets, words, or `None` for an implicit one."""
    if one is None or other is None:
        return one is other
    if isinstance(one, str):
        return not set(one.split()).isdisjoint(other.split())
    return bool(one[0] < other[1] and other[0] < one[1])
