"""From labelled records to iACOS's training examples."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.core.tagging import IGNORED_TAG, NOT_ASPECT_TAG, encode_bioes
from absa_extract.core.windows import Window, WindowCutter, WordRange, locate
from absa_extract.models.base import report_left_out
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pairs import (
    FIRST_WORD_SLOT,
    IMPLICIT_ASPECT,
    IMPLICIT_OPINION,
    UNKNOWN,
    UNMARKED,
    to_slots,
)
from absa_extract.models.iacos.targets import ANY_TAG, NOT_OPINION_TAG, UNKNOWN_ASPECT

_WEIGHT_OF_A_TAGGED_SPAN = 0.35  # a span that a teacher believes in less is not taught to the tagger


class Quad(NamedTuple):
    """A training tuple.

    Attributes:
        aspect: The slots of the aspect, or `UNKNOWN_ASPECT`.
        opinion: The slots of the opinion or of the stated fact, or twice `UNKNOWN` or `UNMARKED`.
        weight: 1 for a gold tuple, and its score for a model-labelled one.
        fact: How likely `opinion` holds a stated fact, or `UNKNOWN`.
    """

    aspect: WordRange
    opinion: WordRange
    category: int
    sentiment: int
    weight: float = 1.0
    fact: float = UNKNOWN


class IacosExample(NamedTuple):
    """`sentiments` says how likely the window holds each one. `domain_id` is the row of its domain's token."""

    window: Window
    tags: list[int]
    quads: list[Quad]
    sentiments: list[float]
    domain: int
    domain_id: int

    @property
    def piece_count(self) -> int:
        return self.window.piece_count


def training_examples(config: IacosConfig, cutter: WindowCutter, records: Sequence[Record]) -> list[IacosExample]:
    """One training example per window. Gold spans grow to whole words."""
    examples: list[IacosExample] = []
    category_ids, domains = {name: index for index, name in enumerate(config.categories)}, config.domain_names
    lost = 0
    for record, windows in zip(records, cutter.cut_records(records), strict=True):
        if len(windows) > 1 and not all(map(_shows_its_window, record.annotations)):
            lost += len(record.annotations)
            continue
        by_window: list[dict[tuple[object, ...], Quad]] = [{} for _ in windows]
        for annotation in record.annotations:
            category = _category_id(category_ids, annotation, record)
            for opinion in annotation.opinions or (None,):
                if placed := placed_quad(config, windows, annotation, opinion):
                    quad = placed[1]._replace(category=category)
                    by_window[placed[0]][quad[:4]] = quad
                else:
                    lost += 1
        domain = domains.index(record.domain) if record.domain in domains else UNKNOWN
        for window, distinct in zip(windows, by_window, strict=True):
            quads = list(distinct.values())
            tags, domain_id = window_tags(config, window, quads), config.domain_id(record.domain)
            examples.append(IacosExample(window, tags, quads, _sentiments(quads), domain, domain_id))
    report_left_out(lost, "a span is not in the text, or max_pieces cannot hold the pair or a text labelled as a whole")
    return examples


def _shows_its_window(annotation: Annotation) -> bool:
    """A label of the whole text could belong to any window, and would teach silence in the others."""
    return annotation.aspect_labelled or bool(annotation.grounds)


def placed_quad(
    config: IacosConfig, windows: list[Window], annotation: Annotation, opinion: Span | None
) -> tuple[int, Quad] | None:
    """The window that holds the annotation with one of its opinions, and the quadruple there, without its category."""
    evidence = locate(windows, annotation.evidence) if annotation.evidence and not opinion else None
    placed = _place(windows, annotation.aspect, opinion)
    if placed is None:
        return None
    index, aspect, phrase = placed
    if evidence and not annotation.aspect:
        index = evidence[0]
    if not annotation.aspect_labelled:
        aspect = UNKNOWN_ASPECT
    fact: float = 0 if opinion else UNKNOWN
    if annotation.opinions is None:
        phrase = (UNKNOWN, UNKNOWN)
    elif not opinion and config.pair_head == "vector":
        words = to_slots(evidence[1]) if evidence and evidence[0] == index else None
        if words and words != to_slots((0, len(windows[index].words))) and not overlap(words, aspect):
            phrase, fact = words, 1
        elif annotation.score is None:  # a teacher has looked for the phrase already
            phrase = (UNMARKED, UNMARKED)
    weight = 1.0 if annotation.score is None else annotation.score
    return index, Quad(aspect, phrase, UNKNOWN, SENTIMENTS.index(annotation.sentiment), weight, fact)


def overlap(one: WordRange, other: WordRange) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def window_tags(config: IacosConfig, window: Window, quads: Sequence[Quad]) -> list[int]:
    def believed(implicit: WordRange, spans: list[WordRange]) -> list[WordRange]:
        totals: dict[WordRange, float] = defaultdict(float)
        for span, quad in zip(spans, quads, strict=True):
            totals[span] += quad.weight
        return [implicit, *(span for span in totals if totals[span] >= _WEIGHT_OF_A_TAGGED_SPAN and span[1] >= 0)]

    aspects = believed(IMPLICIT_ASPECT, [quad.aspect for quad in quads])
    opinions = believed(IMPLICIT_OPINION, [quad.opinion for quad in quads])
    tags = encode_bioes(FIRST_WORD_SLOT + len(window.words), aspects, opinions)
    outside_tag = 0
    opinions_open = any(quad.opinion[0] in (UNKNOWN, UNMARKED) for quad in quads)
    if any(quad.aspect == UNKNOWN_ASPECT for quad in quads):
        outside_tag = ANY_TAG if opinions_open else NOT_OPINION_TAG
    elif opinions_open:
        outside_tag = NOT_ASPECT_TAG
    tags = [tag or outside_tag for tag in tags]
    return tags if config.implicit_tokens else [IGNORED_TAG] * FIRST_WORD_SLOT + tags[FIRST_WORD_SLOT:]


def _sentiments(quads: Sequence[Quad]) -> list[float]:
    return [
        min(1.0, sum(quad.weight for quad in quads if quad.sentiment == sentiment))
        for sentiment in range(len(SENTIMENTS))
    ]


def _category_id(category_ids: dict[str, int], annotation: Annotation, record: Record) -> int:
    if not category_ids:
        return 0
    if annotation.category is None:
        return UNKNOWN
    if annotation.category not in category_ids:
        raise ValueError(
            f"A tuple of {record.text!r:.80} has the category {annotation.category!r}, which is not among the "
            f"model's {len(category_ids)}. Correct it, or call model.with_labels(categories=[...])."
        )
    return category_ids[annotation.category]


def _place(windows: list[Window], aspect: Span | None, opinion: Span | None) -> tuple[int, WordRange, WordRange] | None:
    """The window that holds the pair, and the slots of its aspect and its opinion."""
    indices: set[int] = set()
    slots = [IMPLICIT_ASPECT, IMPLICIT_OPINION]
    for role, span in enumerate((aspect, opinion)):
        if span is not None:
            if not (found := locate(windows, span)):
                return None
            indices.add(found[0])
            slots[role] = to_slots(found[1])
    return (min(indices, default=0), slots[0], slots[1]) if windows and len(indices) < 2 else None
