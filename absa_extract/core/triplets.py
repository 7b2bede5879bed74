"""View tuples as ASMOTE triplets: one per aspect, with all of its opinions."""

from collections.abc import Hashable, Iterable

from absa_extract.core.records import Annotation


def group_by_aspect(annotations: Iterable[Annotation]) -> list[Annotation]:
    """An aspect takes the sentiment and score of its best tuple.

    Implicit aspects need not be one thing. Their opinions are grouped by sentiment, and each stated fact stays apart.
    """
    groups: dict[Hashable, list[Annotation]] = {}
    for annotation in annotations:
        key = annotation.aspect or (annotation.sentiment, None if annotation.opinions else annotation.evidence)
        groups.setdefault(key, []).append(annotation)
    return [_triplet(group) for group in groups.values()]


def _triplet(group: list[Annotation]) -> Annotation:
    best = max(group, key=lambda member: member.score or 0)
    opinions = sorted({span for member in group for span in member.opinions or ()}, key=lambda span: span[1:])
    labelled = None if all(member.opinions is None for member in group) else tuple(opinions)
    # The evidence has to support the triplet's sentiment, which the aspect's first opinion may not.
    agreeing = (member for member in group if member.sentiment == best.sentiment)
    grounds = max(agreeing, key=lambda member: (bool(member.opinions), member.score or 0)).grounds
    evidence = None if opinions and grounds == opinions[0] else grounds
    return Annotation(best.aspect, labelled, None, best.sentiment, best.score, evidence)
