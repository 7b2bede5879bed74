"""The one scorer: each text's tuples are a set, a match is exact, and the average is micro."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation, Span
from absa_extract.core.words import comparable

Annotations = Sequence[Sequence[Annotation]]  # one sequence per text

# Explicit or Implicit, Aspect and Opinion.
SUBSETS = {"ea_eo": (True, True), "ia_eo": (False, True), "ea_io": (True, False), "ia_io": (False, False)}


class _Task(NamedTuple):
    """Which elements a task compares. `opinions` is "each" (one item per opinion), "all" (as a set) or "none"."""

    opinions: str
    category: bool = False
    sentiment: bool = True
    implicit_aspects: bool = False
    needs_opinion: bool = False


TASKS = {
    "acos": _Task("each", category=True, implicit_aspects=True),
    "aste": _Task("each", implicit_aspects=True, needs_opinion=True),
    "asmote": _Task("all", needs_opinion=True),
    "ate": _Task("none", sentiment=False),
    "towe": _Task("each", sentiment=False, needs_opinion=True),
    "atsa": _Task("none"),
}


class _Item(NamedTuple):
    """What has to be equal for a match."""

    text_index: int
    aspect: Hashable
    opinion: Hashable
    category: str | None
    sentiment: str | None


def score(gold: Annotations, predicted: Annotations, task: str = "acos") -> dict[str, Any]:
    """Score predictions on the elements of `task` that the gold annotates.

    Returns:
        `precision`, `recall` and `f1` in [0, 1] with the counts `correct`, `predicted` and `gold`, by
        offsets; the same by strings as `string_…`; and for "acos", each of the four `subsets`.
        If any span has no offsets, everything is by strings. `match` says which.
    """
    if task not in TASKS:
        raise ValueError(f"Unknown task {task!r}. Choose from: {', '.join(TASKS)}.")
    if len(gold) != len(predicted):
        raise ValueError(f"There are gold labels for {len(gold)} texts but predictions for {len(predicted)}.")
    rules = _as_annotated(task, [annotation for row in gold for annotation in row])

    def item_sets(key: Callable[[Span], Hashable]) -> list[set[_Item]]:
        return [set(_items(rows, rules, key)) for rows in (gold, predicted)]

    placed = all(span.placed for row in (*gold, *predicted) for annotation in row for span in annotation.spans)
    by_strings = item_sets(lambda span: comparable(span.text))
    strict = item_sets(lambda span: (span.start, span.end)) if placed else by_strings
    scores: dict[str, Any] = {**_rates(*strict), "task": task, "match": "offsets" if placed else "strings"}
    scores |= {f"string_{name}": value for name, value in _rates(*by_strings).items()}
    if task == "acos":
        scores["subsets"] = {
            name: _rates(*({item for item in items if _explicit(item) == kind} for items in strict))
            for name, kind in SUBSETS.items()
        }
    return scores


def _as_annotated(task: str, gold: list[Annotation]) -> _Task:
    """Leave out what the gold never annotates, since no prediction of it could be judged."""
    rules = TASKS[task]
    if all(annotation.category is None for annotation in gold):
        rules = rules._replace(category=False)
    if task == "acos" and gold and all(annotation.opinions is None for annotation in gold):
        rules = rules._replace(opinions="none")
    if task == "aste" and all(annotation.aspect for annotation in gold):
        rules = rules._replace(implicit_aspects=False)
    return rules


def _items(rows: Annotations, rules: _Task, key: Callable[[Span], Hashable]) -> Iterator[_Item]:
    for index, row in enumerate(rows):
        for annotation in _united(row) if rules.opinions == "all" else row:
            if not (annotation.aspect or rules.implicit_aspects) or (rules.needs_opinion and not annotation.opinions):
                continue
            opinions = [key(span) for span in annotation.opinions or ()] if rules.opinions != "none" else []
            for opinion in [frozenset(opinions)] if rules.opinions == "all" else opinions or [None]:
                yield _Item(
                    index,
                    key(annotation.aspect) if annotation.aspect else None,
                    opinion,
                    annotation.category if rules.category else None,
                    annotation.sentiment if rules.sentiment else None,
                )


def _united(row: Sequence[Annotation]) -> list[Annotation]:
    """Join the tuples that share an aspect and a sentiment, as the AGF paper does for ASTE systems."""
    opinions: dict[tuple[Span | None, str], list[Span]] = {}
    for annotation in row:
        opinions.setdefault((annotation.aspect, annotation.sentiment), []).extend(annotation.opinions or ())
    return [Annotation(aspect, tuple(spans), None, sentiment) for (aspect, sentiment), spans in opinions.items()]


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
