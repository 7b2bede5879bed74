"""Tuples as annotation tools hold them: labelled regions of the text, and labelled links between regions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from absa_extract.core.records import Record, Span
from absa_extract.data.labels.checking import Labels
from absa_extract.data.tables.rows import simplified

ASPECT, OPINION, IMPLICIT, ASPECT_ONLY = ROLES = ("aspect", "opinion", "implicit", "aspect only")
_ROLE_SPELLINGS = {simplified(role): role for role in ROLES} | {
    **dict.fromkeys(["aspectterm", "target"], ASPECT),
    **dict.fromkeys(["opinionterm", "opinionword"], OPINION),
}


class Region(NamedTuple):
    span: Span
    labels: list[str]


class Link(NamedTuple):
    one: Hashable
    other: Hashable
    labels: list[str]


class Marked(NamedTuple):
    """One text with its regions, by id, and its links."""

    where: str
    text: str
    regions: dict[Hashable, Region]
    links: list[Link]
    domain: Any = None


class _Meaning(NamedTuple):
    role: str | None
    sentiments: list[str]
    categories: list[str]


def add_marked(texts: Sequence[Marked], labels: Labels) -> None:
    """A link is a tuple, and so is a region without one. In a project with no opinion at all, they are unlabelled."""
    meanings = [{key: _meaning(own.labels, labels) for key, own in marked.regions.items()} for marked in texts]
    has_opinions = any(own.role in (OPINION, IMPLICIT, ASPECT_ONLY) for text in meanings for own in text.values())
    has_links = any(marked.links for marked in texts)
    for marked, meaning in zip(texts, meanings, strict=True):
        tuples = [value for link in marked.links for value in _linked(marked, link, meaning, labels)]
        linked = {key for link in marked.links for key in link[:2]}
        for key, (span, _) in marked.regions.items():
            role, sentiments, categories = meaning[key]
            if key in linked:
                continue
            if not sentiments:
                lost = " The export has no relations at all: export it again with them." * (not has_links)
                labels.fault(marked.where, f'"{span.text:.60}" has no relation and no sentiment.{lost}')
            spans = {"aspect": span._asdict() if role in (None, ASPECT, ASPECT_ONLY) else None}
            if has_opinions and role != ASPECT_ONLY:
                spans["opinion"] = span._asdict() if role == OPINION else None
            tuples += _tuples(spans, sentiments, categories)
        labels.add(marked.where, marked.text, [(marked.where, value) for value in tuples], marked.domain)


def marked_up(record: Record) -> Marked:
    """Each tuple gets a region of its own for its category: its opinion, or else its aspect, or else the whole text."""
    regions: dict[Hashable, Region] = {}
    aspects: dict[Span, Hashable] = {}
    links = []

    def region(span: Span, *labels: str | None) -> Hashable:
        regions[len(regions)] = Region(span, list(filter(None, labels)))
        return len(regions) - 1

    for annotation in record.annotations:
        aspect, category, sentiment = annotation.aspect, annotation.category, annotation.sentiment
        if not all(span.placed for span in annotation.spans):
            continue
        if aspect and not annotation.opinions:
            region(aspect, ASPECT_ONLY if annotation.opinions is None else ASPECT, category, sentiment)
        elif not annotation.spans:
            region(Span.cut(record.text, 0, len(record.text)), IMPLICIT, category, sentiment)
        for opinion in annotation.opinions or ():
            if aspect is None:
                region(opinion, OPINION, category, sentiment)
                continue
            if aspect not in aspects:
                aspects[aspect] = region(aspect, ASPECT)
            links.append(Link(aspects[aspect], region(opinion, OPINION, category), [sentiment]))
    return Marked("", record.text, regions, links, record.domain)


def from_utf16(text: str, offset: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * offset].decode("utf-16-le", "surrogatepass"))


def to_utf16(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def _meaning(names: Iterable[str], labels: Labels) -> _Meaning:
    """A label is a role, a sentiment, or else a category."""
    role, sentiments, categories = None, [], []
    for name in names:
        if role is None and simplified(name) in _ROLE_SPELLINGS:
            role = _ROLE_SPELLINGS[simplified(name)]
        elif labels.is_sentiment(name):
            sentiments.append(name)
        else:
            categories.append(name)
    return _Meaning(role, sentiments, categories)


def _linked(marked: Marked, link: Link, meanings: Mapping[Hashable, _Meaning], labels: Labels) -> list[dict[str, Any]]:
    """The link's labels come first, then the opinion's, then the aspect's. Its direction does not matter."""
    if link.one not in meanings or link.other not in meanings:
        labels.fault(marked.where, f"a relation joins {link.one!r:.40} and {link.other!r:.40}, but one is missing.")
        return []
    aspect, opinion = sorted(link[:2], key=lambda key: meanings[key].role == OPINION)
    spans = {"aspect": marked.regions[aspect].span._asdict(), "opinion": marked.regions[opinion].span._asdict()}
    joined = f'the relation between "{spans["aspect"]["text"]:.60}" and "{spans["opinion"]["text"]:.60}"'
    if meanings[aspect].role == OPINION or meanings[opinion].role != OPINION:
        labels.fault(marked.where, f'{joined} does not join an aspect and a span labelled "opinion".')
        return []
    own = [_meaning(link.labels, labels), meanings[opinion], meanings[aspect]]
    sentiments = next((meaning.sentiments for meaning in own if meaning.sentiments), [])
    if not sentiments:
        labels.fault(marked.where, f"{joined} has no sentiment, and nor has either span.")
    # A link may be called "describes" in every tuple, so its name is a category only beside its sentiment.
    named = own if own[0].sentiments else own[1:]
    return _tuples(spans, sentiments, next((meaning.categories for meaning in named if meaning.categories), []))


def _tuples(spans: Mapping[str, Any], sentiments: list[str], categories: Sequence[str | None]) -> list[dict[str, Any]]:
    return [{**spans, "category": one, "sentiment": other} for one in categories or [None] for other in sentiments]
