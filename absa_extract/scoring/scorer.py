"""The one scorer: each text's tuples are a set, a match is exact, and the average is micro."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from itertools import chain
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation, Span, category_key
from absa_extract.core.words import comparable

Annotations = Sequence[Sequence[Annotation]]  # one sequence per text

# Explicit or Implicit, Aspect and Opinion.
SUBSETS = {"ea_eo": (True, True), "ia_eo": (False, True), "ea_io": (True, False), "ia_io": (False, False)}


class _Task(NamedTuple):
    """Which elements a task compares. `opinions` is "each" (one item per opinion), "all" (as a set) or "none"."""

    opinions: str
    aspect: bool = True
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


class Item(NamedTuple):
    """What has to be equal for a match. An element that is implicit or not judged is `None`."""

    text_index: int
    aspect: Hashable
    opinion: Hashable
    category: str | None
    sentiment: str | None


Items = dict[Item, Annotation]  # each with the tuple that it came from


def score(gold: Annotations, predicted: Annotations, task: str = "acos") -> dict[str, Any]:
    """Score predictions on the elements of `task` that the gold annotates.

    Returns:
        `precision`, `recall` and `f1` in [0, 1] with the counts `correct`, `predicted` and `gold`, by
        offsets; the same by strings as `string_…`; and for "acos", each of the four `subsets`.
        If any span has no offsets, everything is by strings. `match` says which. `not_labelled` counts, for each
        element of the task, the texts whose gold lacks it.
    """
    strict, by_strings = judged(gold, predicted, task), judged(gold, predicted, task, by_strings=True)
    scores: dict[str, Any] = rates(*map(set, strict))
    scores |= {"task": task, "match": "offsets" if _all_placed(gold, predicted) else "strings"}
    scores |= {f"string_{name}": value for name, value in rates(*map(set, by_strings)).items()}
    lacking = _unlabelled(gold, TASKS[task])
    scores["not_labelled"] = dict(sorted(Counter(chain.from_iterable(lacking)).items()))
    if task == "acos":
        # A tuple is neither explicit nor implicit where its spans are not judged.
        with_spans = [[item for item in items if lacking[item.text_index] <= {"category"}] for items in strict]
        scores["subsets"] = {
            name: rates(*({item for item in items if _explicit(item) == kind} for items in with_spans))
            for name, kind in SUBSETS.items()
        }
    return scores


def f1(gold: Annotations, predicted: Annotations, task: str) -> float:
    return rates(*map(set, judged(gold, predicted, task)))["f1"]


def verdicts(gold: Annotations, predicted: Annotations, task: str) -> list[tuple[Annotation, bool]]:
    """Each predicted tuple that `task` judges, and whether it is right."""
    expected, found = judged(gold, predicted, task)
    return [(annotation, item in expected) for item, annotation in found.items()]


def judged(gold: Annotations, predicted: Annotations, task: str, *, by_strings: bool = False) -> tuple[Items, Items]:
    """The items of the gold and of the predictions: by offsets if all spans have them, or else by strings."""
    if task not in TASKS:
        raise ValueError(f"Unknown task {task!r}. Choose from: {', '.join(TASKS)}.")
    if len(gold) != len(predicted):
        raise ValueError(f"There are gold labels for {len(gold)} texts but predictions for {len(predicted)}.")
    by_offsets = not by_strings and _all_placed(gold, predicted)

    def key(span: Span) -> Hashable:
        return (span.start, span.end) if by_offsets else comparable(span.text)

    rules = _rules_by_text(task, gold)
    return _distinct(_items(gold, rules, key)), _distinct(_items(predicted, rules, key))


def _distinct(items: Iterable[tuple[Item, Annotation]]) -> Items:
    """Tuples that differ only in what is not judged, such as their evidence, count once, with the best score."""
    best: Items = {}
    for item, annotation in items:
        if item not in best or (annotation.score or 0) > (best[item].score or 0):
            best[item] = annotation
    return best


def rates(gold: Set[Any], predicted: Set[Any]) -> dict[str, float]:
    correct = len(gold & predicted)
    return {
        "precision": correct / len(predicted) if correct else 0.0,
        "recall": correct / len(gold) if correct else 0.0,
        "f1": 2 * correct / (len(gold) + len(predicted)) if correct else 0.0,
        "correct": correct,
        "predicted": len(predicted),
        "gold": len(gold),
    }


def _all_placed(gold: Annotations, predicted: Annotations) -> bool:
    return all(span.placed for row in (*gold, *predicted) for annotation in row for span in annotation.spans)


def _unlabelled(gold: Annotations, rules: _Task) -> list[set[str]]:
    """For each text, the task's elements that one of its tuples lacks; for one without tuples, that all tuples lack."""

    def lacking(annotation: Annotation) -> set[str]:
        gaps = {
            "aspect": not annotation.aspect_labelled,
            "opinion": annotation.opinions is None and rules.opinions != "none",
            "category": annotation.category is None and rules.category,
        }
        return {element for element, is_gap in gaps.items() if is_gap}

    by_text = [list(map(lacking, row)) for row in gold]
    everywhere = set.intersection(*chain.from_iterable(by_text)) if any(by_text) else set()
    return [set.union(*gaps) if gaps else everywhere for gaps in by_text]


def _rules_by_text(task: str, gold: Annotations) -> list[_Task | None]:
    """No prediction of an element that the gold does not label can be judged.

    "acos" then compares the text's other elements. The other tasks need all of theirs, so the text gets `None`.
    """
    rules = TASKS[task]
    if task == "aste" and all(annotation.aspect for row in gold for annotation in row):
        rules = rules._replace(implicit_aspects=False)

    def without(elements: set[str]) -> _Task | None:
        if task != "acos":
            return None
        opinions = "none" if "opinion" in elements else rules.opinions
        return rules._replace(aspect="aspect" not in elements, opinions=opinions, category="category" not in elements)

    return [without(elements) if elements else rules for elements in _unlabelled(gold, rules)]


def _items(
    rows: Annotations, rules_by_text: list[_Task | None], key: Callable[[Span], Hashable]
) -> Iterator[tuple[Item, Annotation]]:
    for index, (row, rules) in enumerate(zip(rows, rules_by_text, strict=True)):
        if rules is None:
            continue
        for annotation in _united(row) if rules.opinions == "all" else row:
            if not (annotation.aspect or rules.implicit_aspects) or (rules.needs_opinion and not annotation.opinions):
                continue
            aspect = key(annotation.aspect) if rules.aspect and annotation.aspect else None
            opinions = [key(span) for span in annotation.opinions or ()] if rules.opinions != "none" else []
            category = category_key(annotation.category) if rules.category and annotation.category else None
            sentiment = annotation.sentiment if rules.sentiment else None
            for opinion in [frozenset(opinions)] if rules.opinions == "all" else opinions or [None]:
                yield Item(index, aspect, opinion, category, sentiment), annotation


def _united(row: Sequence[Annotation]) -> Iterator[Annotation]:
    """Join the tuples that share an aspect and a sentiment, as the AGF paper does for ASTE systems."""
    groups: dict[tuple[Span | None, str], list[Annotation]] = {}
    for annotation in row:
        groups.setdefault((annotation.aspect, annotation.sentiment), []).append(annotation)
    for (aspect, sentiment), group in groups.items():
        opinions = tuple(span for member in group for span in member.opinions or ())
        yield Annotation(aspect, opinions, None, sentiment, group[0].score)


def _explicit(item: Item) -> tuple[bool, bool]:
    return item.aspect is not None, item.opinion is not None
