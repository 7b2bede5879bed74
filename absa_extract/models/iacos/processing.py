"""From windows to the iACOS network's input, and from its output to tuples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from transformers import PreTrainedTokenizerBase

from absa_extract.core.inference import SCORE_DIGITS, Arrays, Finding, Options
from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.core.tagging import IGNORED_TAG, encode_bioes
from absa_extract.core.windows import Window, WordRange, locate
from absa_extract.models.base import pad, report_left_out
from absa_extract.models.encoder import WordTokenizer
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT, IMPLICIT_ASPECT, IMPLICIT_OPINION, pair_up, tagged_spans

_PAIRS_PER_PASS = 1024  # bounds memory when sentences have hundreds of candidates


class IacosExample(NamedTuple):
    window: Window
    quads: list[tuple[int, ...]]  # aspect first and stop, opinion first and stop, label

    @property
    def piece_count(self) -> int:
        return self.window.piece_count


class IacosProcessor:
    def __init__(self, config: IacosConfig, tokenizer: PreTrainedTokenizerBase) -> None:
        self.config = config
        self.tokenizer = WordTokenizer(tokenizer)
        self.cutter = self.tokenizer.cutter(
            config.text_config, max_pieces=config.max_pieces, lowercase=config.lowercase
        )
        self.domains = list(config.domains)
        self._labels = config.labels
        self._label_ids = {label: index for index, label in enumerate(self._labels)}

    def encode(self, windows: Sequence[Window]) -> Arrays:
        """Lay out `[CLS] words [IA] [IO] [SEP]`. The model swaps its own embeddings in for the two fillers."""
        fillers = ((self.tokenizer.filler_id,),) * FIRST_WORD_SLOT if self.config.implicit_tokens else ()
        inputs, starts = self.tokenizer.inputs([window.pieces + fillers for window in windows])
        slots = [[*row[-3:-1], *row[:-3]] if fillers else [0, 0, *row[:-1]] for row in starts]
        return {**inputs, "slot_positions": pad(slots, 0)}

    def propose(self, windows: Sequence[Window], tag_logits: np.ndarray, options: Options) -> Iterator[Arrays]:
        aspects, opinions = tagged_spans(tag_logits, np.array([len(window.words) for window in windows]))
        if named := [(row, *_to_slots(words)) for row, window in enumerate(windows) for words in window.aspects or ()]:
            aspects = np.array(named)
        pairs = pair_up(aspects, opinions)
        categories = None if options.domain is None else set(self.config.domains[options.domain])
        allowed = np.array([not categories or category in categories for category, _ in self._labels])
        for first in range(0, len(pairs), _PAIRS_PER_PASS):
            yield {"pairs": pairs[first : first + _PAIRS_PER_PASS], "allowed": allowed}

    def decode(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options
    ) -> Iterator[tuple[int, Finding]]:
        """Keep every label that scores above the threshold (Eq. 6): a pair may give many tuples or none."""
        threshold = self.config.threshold_for(options.domain) if options.threshold is None else options.threshold
        scores = outputs["scores"].astype(np.float64)
        scores = (_pool_categories(scores) if options.pool_categories or windows[0].aspects else scores).round(
            SCORE_DIGITS
        )
        pairs, labels = np.nonzero(scores > threshold)
        selected = zip(candidates["pairs"][pairs].tolist(), labels, scores[pairs, labels].tolist(), strict=True)
        for (window, *slots), label, score in selected:
            aspect, opinion = _to_words(*slots[:2]), _to_words(*slots[2:])
            yield window, Finding(aspect, (opinion,) if opinion else (), *self._labels[label], score)

    def examples(self, records: Sequence[Record]) -> list[IacosExample]:
        """One training example per window. Gold spans grow to whole words."""
        examples: list[IacosExample] = []
        lost = 0
        for record, windows in zip(records, self.cutter.cut_records(records), strict=True):
            quads: list[list[tuple[int, ...]]] = [[] for _ in windows]
            for annotation in record.annotations:
                label = self._label_id(annotation, record.text)
                for opinion in annotation.opinions or (None,):
                    if placed := _place(windows, annotation.aspect, opinion):
                        quads[placed[0]].append((*placed[1], label))
                    else:
                        lost += 1
            examples += map(IacosExample, windows, quads)
        report_left_out(lost, "a span is not in the text, or the pair is longer than max_pieces")
        return examples

    def collate(self, examples: Sequence[IacosExample]) -> Arrays:
        tags = []
        for window, quads in examples:
            aspects = [IMPLICIT_ASPECT, *((quad[0], quad[1]) for quad in quads)]
            opinions = [IMPLICIT_OPINION, *((quad[2], quad[3]) for quad in quads)]
            tags.append(encode_bioes(FIRST_WORD_SLOT + len(window.words), aspects, opinions))
        padded_tags = pad(tags, IGNORED_TAG)
        if not self.config.implicit_tokens:
            padded_tags[:, :FIRST_WORD_SLOT] = IGNORED_TAG
        return {
            **self.encode([example.window for example in examples]),
            "tags": padded_tags,
            "quads": pad([example.quads for example in examples], -1, width=5),
        }

    def _label_id(self, annotation: Annotation, text: str) -> int:
        if annotation.opinions is None:
            raise ValueError(f'A tuple of {text!r:.80} has no "opinion". Add it; use null for an implicit opinion.')
        label = (annotation.category if self.config.categories else None, annotation.sentiment)
        if label not in self._label_ids:
            raise ValueError(
                f"A tuple of {text!r:.80} has the category {annotation.category!r}, which is not among the model's "
                f"{len(self.config.categories)}. Correct it, or build the model with categories=[...]."
            )
        return self._label_ids[label]


def _to_words(first: int, stop: int) -> WordRange | None:
    return None if first < FIRST_WORD_SLOT else (first - FIRST_WORD_SLOT, stop - FIRST_WORD_SLOT)


def _to_slots(words: WordRange) -> WordRange:
    return words[0] + FIRST_WORD_SLOT, words[1] + FIRST_WORD_SLOT


def _pool_categories(scores: np.ndarray) -> np.ndarray:
    """Give each sentiment's whole score to its best category."""
    by_category = scores.reshape(len(scores), -1, len(SENTIMENTS)).copy()
    totals = by_category.sum(axis=1, keepdims=True).clip(max=1)
    np.put_along_axis(by_category, by_category.argmax(axis=1, keepdims=True), totals, axis=1)
    return by_category.reshape(scores.shape)


def _place(windows: list[Window], aspect: Span | None, opinion: Span | None) -> tuple[int, tuple[int, ...]] | None:
    """The window that holds the pair, and the pair's slots in it."""
    indices: set[int] = set()
    slots: list[int] = []
    for span, implicit in ((aspect, IMPLICIT_ASPECT), (opinion, IMPLICIT_OPINION)):
        if span is None:
            slots += implicit
        elif found := locate(windows, span):
            indices.add(found[0])
            slots += _to_slots(found[1])
        else:
            return None
    return (min(indices, default=0), tuple(slots)) if windows and len(indices) < 2 else None
