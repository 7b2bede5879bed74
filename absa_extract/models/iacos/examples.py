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
    to_slots,
)

_WEIGHT_OF_A_TAGGED_SPAN = 0.35  # a span that a teacher believes in less is not taught to the tagger


class IacosExample(NamedTuple):
    window: Window
    tags: list[int]
    quads: list[tuple[int, ...]]  # aspect first and stop, opinion first and stop, category, sentiment
    weights: list[float]  # 1 for a gold quadruple; its score for a model-labelled one
    domain: int

    @property
    def piece_count(self) -> int:
        return self.window.piece_count


def training_examples(config: IacosConfig, cutter: WindowCutter, records: Sequence[Record]) -> list[IacosExample]:
    """One training example per window. Gold spans grow to whole words."""
    examples: list[IacosExample] = []
    category_ids, domains = {name: index for index, name in enumerate(config.categories)}, config.domain_names
    lost = 0
    for record, windows in zip(records, cutter.cut_records(records), strict=True):
        weights: list[dict[tuple[int, ...], float]] = [{} for _ in windows]
        for annotation in record.annotations:
            label = _category_id(category_ids, annotation, record), SENTIMENTS.index(annotation.sentiment)
            for opinion in annotation.opinions or (None,):
                if placed := _place(windows, annotation.aspect, opinion):
                    slots = (*placed[1][:2], UNKNOWN, UNKNOWN) if annotation.opinions is None else placed[1]
                    weights[placed[0]][*slots, *label] = 1.0 if annotation.score is None else annotation.score
                else:
                    lost += 1
        domain = domains.index(record.domain) if record.domain in domains else UNKNOWN
        for window, own in zip(windows, weights, strict=True):
            examples.append(IacosExample(window, _tags(config, window, own), list(own), list(own.values()), domain))
    report_left_out(lost, "a span is not in the text, or the pair is longer than max_pieces")
    return examples


def _tags(config: IacosConfig, window: Window, weights: dict[tuple[int, ...], float]) -> list[int]:
    def believed(implicit: WordRange, column: int) -> list[WordRange]:
        totals: dict[WordRange, float] = defaultdict(float)
        for quad, weight in weights.items():
            totals[quad[column], quad[column + 1]] += weight
        spans = [span for span, total in totals.items() if total >= _WEIGHT_OF_A_TAGGED_SPAN]
        return [implicit, *(span for span in spans if span[0] != UNKNOWN)]

    aspects, opinions = believed(IMPLICIT_ASPECT, 0), believed(IMPLICIT_OPINION, 2)
    tags = encode_bioes(FIRST_WORD_SLOT + len(window.words), aspects, opinions)
    if any(quad[2] == UNKNOWN for quad in weights):
        tags = [tag or NOT_ASPECT_TAG for tag in tags]
    return tags if config.implicit_tokens else [IGNORED_TAG] * FIRST_WORD_SLOT + tags[FIRST_WORD_SLOT:]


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


def _place(windows: list[Window], aspect: Span | None, opinion: Span | None) -> tuple[int, tuple[int, ...]] | None:
    """The window that holds the pair, and the pair's slots in it."""
    indices: set[int] = set()
    slots: list[int] = []
    for span, implicit in ((aspect, IMPLICIT_ASPECT), (opinion, IMPLICIT_OPINION)):
        if span is None:
            slots += implicit
        elif found := locate(windows, span):
            indices.add(found[0])
            slots += to_slots(found[1])
        else:
            return None
    return (min(indices, default=0), tuple(slots)) if windows and len(indices) < 2 else None
