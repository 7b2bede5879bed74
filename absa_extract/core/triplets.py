"""View tuples as ASMOTE triplets: one per aspect, with all of its opinions."""

from collections.abc import Iterable

from absa_extract.core.records import Annotation, Span


def group_by_aspect(annotations: Iterable[Annotation]) -> list[Annotation]:
    """An aspect takes the sentiment and score of its best tuple.

    Implicit aspects need not be one thing, so they are grouped by sentiment.
    """
    groups: dict[Span | str, list[Annotation]] = {}
    for annotation in annotations:
        groups.setdefault(annotation.aspect or annotation.sentiment, []).append(annotation)
    triplets = []
    for group in groups.values():
        best = max(group, key=lambda member: member.score or 0)
        opinions = sorted({span for member in group for span in member.opinions or ()}, key=lambda span: span[1:])
        known = None if all(member.opinions is None for member in group) else tuple(opinions)
        triplets.append(Annotation(best.aspect, known, None, best.sentiment, best.score))
    return triplets
