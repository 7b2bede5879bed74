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
        "pair": lambda item: [(item.aspect, opinion) for opinion in _opinions(item) if opinion],
        "category": lambda item: [item.category],
        "sentiment": lambda item: [(item.aspect, item.sentiment)],
    }

    def values(items: Items, element: str) -> set[tuple[int, Hashable]]:
        return {(item.text_index, value) for item in items for value in views[element](item) if value}

    scores = {element: rates(values(expected, element), values(found, element)) for element in views}
    return {element: figures for element, figures in scores.items() if figures["gold"]}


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
    aspects = {item.aspect for item in expected}
    opinions = {None, *(opinion for item in expected for opinion in _opinions(item))}
    pairs = {(item.aspect, item.opinion) for item in expected}

    def is_mispaired(predicted: Item) -> bool:
        known = (predicted.aspect is None or predicted.aspect in aspects) and set(_opinions(predicted)) <= opinions
        return (
            known and bool(predicted.aspect or predicted.opinion) and (predicted.aspect, predicted.opinion) not in pairs
        )

    tests: dict[str, Callable[[Item, Item], bool]] = {
        "sentiment": lambda predicted, gold: _same_spans(predicted, gold) and predicted.category == gold.category,
        "category": _same_spans,
        "span boundary": lambda predicted, gold: (
            _overlap(predicted.aspect, gold.aspect) and _opinions_overlap(predicted, gold)
        ),
        "pairing": lambda predicted, gold: (
            is_mispaired(predicted)
            and (predicted.aspect == gold.aspect is not None or predicted.opinion == gold.opinion is not None)
        ),
    }
    for kind, test in tests.items():
        for predicted in list(wrong):
            if gold := next((item for item in missed if test(predicted, item)), None):
                wrong.remove(predicted)
                missed.remove(gold)
                yield Mistake(index, kind, found[predicted], expected[gold])
    for predicted in wrong:
        crossed = predicted.aspect and predicted.opinion and is_mispaired(predicted)
        yield Mistake(index, "pairing" if crossed else "spurious", found[predicted], None)
    yield from (Mistake(index, "missed", None, expected[gold]) for gold in missed)


def _opinions(item: Item) -> list[Hashable]:
    return list(item.opinion) if isinstance(item.opinion, frozenset) else [item.opinion]


def _same_spans(predicted: Item, gold: Item) -> bool:
    return (predicted.aspect, predicted.opinion) == (gold.aspect, gold.opinion)


def _opinions_overlap(predicted: Item, gold: Item) -> bool:
    """Every opinion of each overlaps one of the other's."""
    sides = (_opinions(predicted), _opinions(gold))
    return all(any(_overlap(one, other) for other in others) for ones, others in (sides, sides[::-1]) for one in ones)


def _overlap(one: Any, other: Any) -> bool:
    """Of two spans as the scorer keys them: offsets, words, or `None` for an implicit one."""
    if one is None or other is None:
        return one is other
    if isinstance(one, str):
        return not set(one.split()).isdisjoint(other.split())
    return bool(one[0] < other[1] and other[0] < one[1])
