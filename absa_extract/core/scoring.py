"""The one scorer: each text's tuples are a set, a match is exact, and the average is micro."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation, Span
from absa_extract.core.words import comparable

Annotations = Sequence[Sequence[Annotation]]  # one sequence per text

# Explicit or Implicit, Aspect and Opinion.
SUBSETS = {"ea_eo": (True, True), "ia_eo": (False, True), "ea_io": (True, False), "ia_io": (False, False)}


class _Item(NamedTuple):
    """What has to be equal for a match."""

    text_index: int
    aspect: Hashable
    opinion: Hashable
    category: str | None
    sentiment: str


def score(gold: Annotations, predicted: Annotations) -> dict[str, Any]:
    """Score predictions on the elements that the gold annotates.

    Returns:
        `precision`, `recall` and `f1` in [0, 1] with the counts `correct`, `predicted` and `gold`, by
        offsets; the same by strings as `string_…`; and by offsets for each of the four `subsets`.
        If any span has no offsets, everything is by strings. `match` says which.
    """
    if len(gold) != len(predicted):
        raise ValueError(f"There are gold labels for {len(gold)} texts but predictions for {len(predicted)}.")
    placed = all(span.placed for row in (*gold, *predicted) for annotation in row for span in annotation.spans)
    by_strings = _item_sets(gold, predicted, lambda span: comparable(span.text))
    strict = _item_sets(gold, predicted, lambda span: (span.start, span.end)) if placed else by_strings
    return {
        **_rates(*strict),
        "match": "offsets" if placed else "strings",
        **{f"string_{name}": value for name, value in _rates(*by_strings).items()},
        "subsets": {
            name: _rates(*({item for item in items if _explicit(item) == kind} for items in strict))
            for name, kind in SUBSETS.items()
        },
    }


def _item_sets(
    gold: Annotations, predicted: Annotations, key: Callable[[Span], Hashable]
) -> tuple[set[_Item], set[_Item]]:
    with_opinions = any(annotation.opinions is not None for row in gold for annotation in row)
    with_categories = any(annotation.category is not None for row in gold for annotation in row)

    def items(rows: Annotations) -> Iterator[_Item]:
        for index, row in enumerate(rows):
            for annotation in row:
                aspect = key(annotation.aspect) if annotation.aspect else None
                category = annotation.category if with_categories else None
                opinions = [key(span) for span in annotation.opinions or ()] if with_opinions else []
                for opinion in opinions or [None]:
                    yield _Item(index, aspect, opinion, category, annotation.sentiment)

    return set(items(gold)), set(items(predicted))


def _explicit(item: _Item) -> tuple[bool, bool]:
    return item.aspect is not None, item.opinion is not None


def _rates(gold: set[_Item], predicted: set[_Item]) -> dict[str, float]:
    correct = len(gold & predicted)
    return {
        "precision": correct / len(predicted) if correct else 0.0,
        "recall": correct / len(gold) if correct else 0.0,
        "f1": 2 * correct / (len(gold) + len(predicted)) if correct else 0.0,
        "correct": correct,
        "predicted": len(predicted),
        "gold": len(gold),
    }
