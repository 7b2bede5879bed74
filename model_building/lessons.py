"""Training examples that also say what each tuple means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from absa_extract.core.records import Annotation, Record
from absa_extract.core.windows import Window
from absa_extract.data.corpora.feedback.reading import FeedbackTuple
from absa_extract.models.iacos.examples import IacosExample, Quad, placed_quad
from absa_extract.models.iacos.pairs import to_words
from absa_extract.models.iacos.processing import IacosProcessor
from model_building.embedding import embedded
from model_building.schemes import Heading

MEANING_SIZE = 384
_OWN_WORDS_WEIGHT = 0.55


class Lesson(NamedTuple):
    """One window.

    Attributes:
        meanings: For each of the example's quadruples, a unit vector, or zeros where its meaning is not known.
        headings: For each, where the schemes look it up.
        tag_shares: A teacher's probability of each tag for each word, `(n_words, 9)`.
    """

    example: IacosExample
    meanings: np.ndarray
    headings: list[Heading | None]
    tag_shares: np.ndarray | None = None

    @property
    def piece_count(self) -> int:
        return self.example.piece_count


class Source(NamedTuple):
    """A labelled text, what it is about in the schemes' terms, and whether the encoder may be told its domain."""

    record: Record
    about: str | None = None
    told: bool = False


def gold_lessons(processor: IacosProcessor, sources: Sequence[Source]) -> list[Lesson]:
    """A tuple of the feedback corpus means its category and its theme together."""
    config = processor.config
    records = [source.record for source in sources]
    worded = [found for record in records for found in record.annotations if isinstance(found, FeedbackTuple)]
    wordings = list(dict.fromkeys((found.category or "", found.theme) for found in worded))
    meaning_of = {}
    if wordings:
        vectors = embedded([words for wording in wordings for words in wording]).unflatten(0, (-1, 2)).sum(dim=1)
        meaning_of = dict(zip(wordings, functional.normalize(vectors).half().numpy(), strict=True))

    known = set(config.categories)
    examples = iter(processor.examples([_in_scheme(record, known) for record in records]))
    lessons = []
    for source, windows in zip(sources, processor.cutter.cut_records(records), strict=True):
        origins: dict[tuple[object, ...], Annotation] = {}
        for annotation in source.record.annotations:
            for opinion in annotation.opinions or (None,):
                if placed := placed_quad(config, windows, annotation, opinion):
                    origins[placed[0], *_key(placed[1])] = annotation
        for index in range(len(windows)):
            example = next(examples)
            found = [origins[index, *_key(quad)] for quad in example.quads]
            meanings = np.zeros((len(found), MEANING_SIZE), dtype=np.float16)
            for row, annotation in enumerate(found):
                if isinstance(annotation, FeedbackTuple):
                    meanings[row] = meaning_of[annotation.category or "", annotation.theme]
            headings = [_heading(source.about, annotation) for annotation in found]
            lessons.append(Lesson(example if source.told else example._replace(domain_id=0), meanings, headings))
    return lessons


def with_own_words(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Add to each known meaning the embedding of the tuple's own words, which name things that no category does."""
    phrases = [
        _words(lesson.example.window, quad)
        for lesson in lessons
        for quad, meaning in zip(lesson.example.quads, lesson.meanings, strict=True)
        if meaning.any()
    ]
    meanings = torch.from_numpy(np.concatenate([lesson.meanings for lesson in lessons]))
    known = meanings.any(dim=1)
    meanings[known] = functional.normalize(meanings[known] + _OWN_WORDS_WEIGHT * embedded(phrases)).half()
    by_lesson = meanings.split([len(lesson.meanings) for lesson in lessons])
    return [lesson._replace(meanings=rows.numpy()) for lesson, rows in zip(lessons, by_lesson, strict=True)]


def _heading(about: str | None, annotation: Annotation) -> Heading | None:
    aspect = annotation.aspect.text.lower() if annotation.aspect else ""
    return Heading(about, annotation.category, aspect) if about and annotation.category else None


def _words(window: Window, quad: Quad) -> str:
    ranges = sorted(filter(None, (to_words(*quad.aspect), to_words(*quad.opinion))))
    return " ".join(window.to_span(words).text for words in ranges) or window.span.text


def _key(quad: Quad) -> tuple[object, ...]:
    return quad.aspect, quad.opinion, quad.sentiment


def _in_scheme(record: Record, categories: set[str]) -> Record:
    """Free wording is no category of the model's own."""
    annotations = (each if each.category in categories else replace(each, category=None) for each in record.annotations)
    return replace(record, annotations=tuple(annotations))
