"""Tuples as annotation tools hold them: labelled regions of the text, and labelled links between regions."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from absa_extract.core.records import Annotation, Span
from absa_extract.data.labels.checking import Labels, is_number
from absa_extract.data.tables.rows import simplified

ROLES = ("aspect", "opinion", "evidence", "implicit", "aspect only", "opinion only", "whole text")
ASPECT, OPINION, EVIDENCE, IMPLICIT, ASPECT_ONLY, OPINION_ONLY, WHOLE_TEXT = ROLES
_ROLE_SPELLINGS = {simplified(role): role for role in ROLES} | {
    **dict.fromkeys(["aspectterm", "target"], ASPECT),
    **dict.fromkeys(["opinionterm", "opinionword"], OPINION),
}
# For a region without a link: the element that it is, and the elements that are then implicit.
_UNLINKED: dict[str, tuple[str | None, set[str]]] = {
    ASPECT: ("aspect", {"opinion"}),
    OPINION: ("opinion", {"aspect"}),
    EVIDENCE: ("evidence", {"aspect", "opinion"}),
    IMPLICIT: (None, {"aspect", "opinion"}),
    ASPECT_ONLY: ("aspect", set()),
    OPINION_ONLY: ("opinion", set()),
    WHOLE_TEXT: (None, set()),
}


class Region(NamedTuple):
    span: Span
    labels: list[str]


class Link(NamedTuple):
    one: Hashable
    other: Hashable
    labels: list[str]


class Marked(NamedTuple):
    """One text with its regions by id, its links, the labels of the whole text, and tuples in our JSON shape."""

    where: str
    text: str
    regions: dict[Hashable, Region]
    links: list[Link]
    text_labels: list[str]
    domain: Any = None
    tuples: Sequence[Mapping[str, Any]] = ()


class _Meaning(NamedTuple):
    role: str
    sentiments: list[str]
    categories: list[str]


def add_marked(texts: Sequence[Marked], labels: Labels) -> None:
    """A link is a tuple, and so is a region without one. In a text without regions, its own labels are the tuple."""
    meanings = [{key: _meaning(region.labels, labels) for key, region in marked.regions.items()} for marked in texts]
    roles = {meaning.role for by_region in meanings for meaning in by_region.values()}
    # A project that marks nothing but aspects has not labelled opinions, and the other way round.
    unlabelled = {"opinion"} if roles == {ASPECT} else {"aspect"} if roles == {OPINION} else set()
    has_links = any(marked.links for marked in texts)
    classifies_texts = not roles and any(marked.text_labels for marked in texts)
    for marked, by_region in zip(texts, meanings, strict=True):
        if classifies_texts and not marked.text_labels:
            labels.note("texts without a label, left out")
            labels.left_out.add(marked.text)
            continue
        tuples = [*marked.tuples, *_of_whole_text(marked, labels, required=classifies_texts)]
        tuples += [value for link in marked.links for value in _linked(marked, link, by_region, labels)]
        linked = {key for link in marked.links for key in (link.one, link.other)}
        for key, (span, _) in marked.regions.items():
            if key in linked:
                continue
            role, sentiments, categories = by_region[key]
            if not sentiments:
                advice = "" if has_links else " The export has no relations at all: export it again with them."
                labels.fault(marked.where, f'"{span.text:.60}" has no relation and no sentiment.{advice}', marked.text)
            element, implicit = _UNLINKED[role]
            spans = dict.fromkeys(implicit - unlabelled) | ({element: span._asdict()} if element else {})
            tuples += _tuples(spans, sentiments, categories)
        labels.add(marked.where, marked.text, [(marked.where, value) for value in tuples], marked.domain)


def tuple_regions(annotation: Annotation, anywhere: Span | None) -> Iterator[tuple[Span | None, Span, str]]:
    """The regions that show a tuple: for each, the aspect that links to it if there is one, its span and its role.

    Args:
        anywhere: Where to show a tuple that has no span.
    """
    aspect, evidence = annotation.aspect, annotation.evidence
    if not all(span.placed for span in annotation.spans):
        return
    if annotation.opinions:
        role = OPINION if annotation.aspect_labelled else OPINION_ONLY
        yield from ((aspect, opinion, role) for opinion in annotation.opinions)
    elif evidence and annotation.aspect_labelled:
        yield aspect, evidence, EVIDENCE
    elif aspect:
        yield None, aspect, ASPECT_ONLY if annotation.opinions is None else ASPECT
    elif anywhere:
        yield None, anywhere, IMPLICIT if annotation.aspect_labelled else WHOLE_TEXT


def from_utf16(text: str, offset: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * offset].decode("utf-16-le", "surrogatepass"))


def to_utf16(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def _meaning(names: Iterable[str], labels: Labels) -> _Meaning:
    """A label is a role, a sentiment, or else a category. A region without a role is an aspect."""
    role, sentiments, categories = None, [], []
    for name in names:
        if role is None and simplified(name) in _ROLE_SPELLINGS:
            role = _ROLE_SPELLINGS[simplified(name)]
        elif labels.is_sentiment(name):
            sentiments.append(name)
        else:
            categories.append(name)
    return _Meaning(role or ASPECT, sentiments, categories)


def _of_whole_text(marked: Marked, labels: Labels, *, required: bool) -> list[dict[str, Any]]:
    """Tuples without a labelled aspect or opinion. `required` says that the project has no other labels."""
    names = marked.text_labels
    sentiments = [name for name in names if labels.is_sentiment(name)] or list(filter(is_number, names))
    categories = [name for name in names if name not in sentiments]
    if marked.regions or not (sentiments or required):
        labels.note("labels of a whole text, which are not used", len(names), marked.where)
        return []
    if not sentiments:
        message = f"none of the labels {names!r:.100} is a sentiment. Add one, or map one with --sentiments."
        labels.fault(marked.where, message, marked.text)
    elif len(sentiments) > 1 and len(categories) > 1:
        message = f"the labels {names!r:.100} do not show which sentiment goes with which category."
        labels.fault(marked.where, message, marked.text)
    return _tuples({}, sentiments, categories)


def _linked(marked: Marked, link: Link, meanings: Mapping[Hashable, _Meaning], labels: Labels) -> list[dict[str, Any]]:
    """The link's labels come first, then the opinion's, then the aspect's. Its direction does not matter."""
    fault = partial(labels.fault, marked.where, text=marked.text)
    if link.one not in meanings or link.other not in meanings:
        fault(f"a relation joins {link.one!r:.40} and {link.other!r:.40}, but one is missing.")
        return []
    aspect, opinion = sorted((link.one, link.other), key=lambda key: meanings[key].role in (OPINION, EVIDENCE))
    aspect_span, opinion_span = marked.regions[aspect].span, marked.regions[opinion].span
    relation = f'the relation between "{aspect_span.text:.60}" and "{opinion_span.text:.60}"'
    if meanings[aspect].role in (OPINION, EVIDENCE) or meanings[opinion].role not in (OPINION, EVIDENCE):
        fault(f'{relation} does not join an aspect and a span labelled "opinion" or "evidence".')
        return []
    sources = [_meaning(link.labels, labels), meanings[opinion], meanings[aspect]]
    sentiments = next((source.sentiments for source in sources if source.sentiments), [])
    if not sentiments:
        fault(f"{relation} has no sentiment, and nor has either span.")
    # A link may be called "describes" in every tuple, so its name is a category only beside its sentiment.
    sources = sources if sources[0].sentiments else sources[1:]
    spans = {"aspect": aspect_span._asdict(), "opinion": None} | {meanings[opinion].role: opinion_span._asdict()}
    return _tuples(spans, sentiments, next((source.categories for source in sources if source.categories), []))


def _tuples(spans: Mapping[str, Any], sentiments: list[str], categories: Sequence[str | None]) -> list[dict[str, Any]]:
    pairs = product(categories or [None], sentiments)
    return [{**spans, "category": category, "sentiment": sentiment} for category, sentiment in pairs]
