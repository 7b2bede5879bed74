"""Write what a default doccano project imports whole: no two spans overlap, and no label is too long."""

import logging
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from absa_extract.core.records import Annotation, Record, Span, annotation_to_json
from absa_extract.core.words import split_words
from absa_extract.data.labels.doccano import NAME_JOINER, OVERLAPPING, REGION_JOINER
from absa_extract.data.labels.regions import ASPECT, to_utf16, tuple_regions

logger = logging.getLogger(__name__)

_LONGEST_LABEL = 100  # the size of doccano's database column


def doccano_examples(records: Sequence[Record]) -> Iterator[dict[str, Any]]:
    """Gold tuples that cannot be shown go into the row's metadata.

    Predicted ones are left out, since nobody could correct them there and they would come back as labels.
    """
    records = [record for record in records if record.text]  # doccano refuses an empty text
    layouts = list(map(_Layout, records))
    hidden = [[annotation for annotation in layout.not_shown if annotation.score is None] for layout in layouts]
    if kept := sum(map(len, hidden)):
        logger.warning("%d tuples overlap others, so doccano cannot show them. They are kept as metadata.", kept)
    if lost := sum(len(layout.not_shown) for layout in layouts) - kept:
        logger.warning("%d predicted tuples overlap others, so doccano cannot show them. They are left out.", lost)
    has_domains = any(record.domain for record in records)
    for number, (record, layout, annotations) in enumerate(zip(records, layouts, hidden, strict=True), start=1):
        # All rows get the same keys, since doccano fills a missing one with NaN, which its database refuses.
        yield {
            "id": number,
            "text": record.text,
            **layout.to_json(),
            **({"domain": record.domain or ""} if has_domains else {}),
            **({OVERLAPPING: list(map(annotation_to_json, annotations))} if kept else {}),
        }


class _Layout:
    """The spans and relations of one text. Where tuples overlap, the one with the higher score is shown."""

    def __init__(self, record: Record) -> None:
        self._text = record.text
        self._bounds: list[tuple[int, int]] = []  # of all spans, sorted
        self._linked_roles: dict[Span, str] = {}
        self._unlinked_regions: dict[Span, list[str]] = {}
        self._relations: dict[tuple[Span, Span, str], None] = {}
        self._elements = {span for annotation in record.annotations for span in annotation.spans}
        self.not_shown: list[Annotation] = []
        for annotation in sorted(record.annotations, key=_priority):
            if not any(self._add(version, word) for version, word in self._versions(annotation)):
                self.not_shown.append(annotation)

    def to_json(self) -> dict[str, Any]:
        spans = [Span.cut(self._text, *bounds) for bounds in self._bounds]
        ids = {span: index for index, span in enumerate(spans)}
        entities = [
            {
                "id": ids[span],
                "label": _label(self._linked_roles.get(span), self._unlinked(span)),
                "start_offset": to_utf16(self._text, span.start),
                "end_offset": to_utf16(self._text, span.end),
            }
            for span in spans
        ]
        relations = [
            {"id": index, "from_id": ids[aspect], "to_id": ids[opinion], "type": label}
            for index, (aspect, opinion, label) in enumerate(self._relations)
        ]
        return {"entities": entities, "relations": relations}

    def _versions(self, annotation: Annotation) -> Iterator[tuple[Annotation, Span | None]]:
        """The ways to show a tuple, the best first.

        Evidence is dropped where it would cover an aspect or opinion. A tuple without any span goes on the first word
        that can take it.
        """
        evidence = annotation.evidence
        if evidence and not any(span.start < evidence.end and evidence.start < span.end for span in self._elements):
            yield annotation, None
        plain = replace(annotation, evidence=None)
        if annotation.spans:
            yield plain, None
        else:
            yield from ((plain, Span.cut(self._text, word.start, word.end)) for word in split_words(self._text))

    def _add(self, annotation: Annotation, any_word: Span | None) -> bool:
        """Add all regions of a tuple, or none if one does not fit."""
        regions = list(tuple_regions(annotation, any_word))
        names = NAME_JOINER.join(filter(None, [annotation.category, annotation.sentiment]))
        roles = {(span, role) for aspect, span, role in regions if aspect}
        roles |= {(aspect, ASPECT) for aspect, _, _ in regions if aspect}
        unlinked = {
            span: [*self._unlinked(span), f"{role}{NAME_JOINER}{names}"] for aspect, span, role in regions if not aspect
        }
        spans = [span for span, _ in roles] + list(unlinked)
        labels = [
            _label(dict(roles).get(span) or self._linked_roles.get(span), unlinked.get(span) or self._unlinked(span))
            for span in spans
        ]
        new_bounds = sorted((span.start, span.end) for span in spans)
        if (
            not regions
            or any(end > start for (_, end), (start, _) in pairwise(new_bounds))
            or any(map(self._overlaps_another, spans))
            or any(self._linked_roles.get(span, role) != role for span, role in roles)
            or any(len(label) > _LONGEST_LABEL for label in [names, *labels])
        ):
            return False
        for span in spans:
            if span not in self._linked_roles and span not in self._unlinked_regions:
                insort(self._bounds, (span.start, span.end))
        self._linked_roles.update(roles)
        self._unlinked_regions.update(unlinked)
        self._relations.update(((aspect, span, names), None) for aspect, span, _ in regions if aspect)
        return True

    def _unlinked(self, span: Span) -> list[str]:
        return self._unlinked_regions.get(span, [])

    def _overlaps_another(self, span: Span) -> bool:
        bounds = (span.start, span.end)
        index = bisect_left(self._bounds, bounds)
        neighbours = self._bounds[max(0, index - 1) : index + 1]
        return any(other != bounds and other[0] < span.end and span.start < other[1] for other in neighbours)


def _priority(annotation: Annotation) -> tuple[bool, float]:
    """A tuple without any span can go anywhere, so it comes last."""
    return not (annotation.spans or annotation.evidence), -(annotation.score or 0)


def _label(linked_role: str | None, unlinked_regions: list[str]) -> str:
    return REGION_JOINER.join([linked_role, *unlinked_regions] if linked_role else unlinked_regions)
