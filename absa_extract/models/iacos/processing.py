"""From windows to the iACOS network's input, and from its output to tuples."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from transformers import PreTrainedTokenizerBase

from absa_extract.core.inference import SCORE_DIGITS, Arrays, Options
from absa_extract.core.readings import Finding
from absa_extract.core.records import SENTIMENTS, Annotation, Record, Span
from absa_extract.core.tagging import BIOES_TAGS, IGNORED_TAG, NOT_ASPECT_TAG, encode_bioes
from absa_extract.core.windows import Window, WordRange, locate
from absa_extract.models.base import pad, report_left_out
from absa_extract.models.encoder import WordTokenizer
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pairs import (
    FIRST_WORD_SLOT,
    IMPLICIT_ASPECT,
    IMPLICIT_OPINION,
    UNKNOWN,
    pair_up,
    tagged_spans,
)
from absa_extract.models.iacos.scores import (
    calibrated,
    label_scores,
    log_softmax,
    pool_categories,
    score_ceilings,
    uncalibrated,
)

_PAIRS_PER_PASS = 1024  # bounds memory when sentences have hundreds of candidates
_SAFELY_BELOW = 0.9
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


class IacosProcessor:
    def __init__(self, config: IacosConfig, tokenizer: PreTrainedTokenizerBase) -> None:
        self.config = config
        self.tokenizer = WordTokenizer(tokenizer)
        self.cutter = self.tokenizer.cutter(
            config.text_config, max_pieces=config.max_pieces, lowercase=config.lowercase
        )
        self.domains = config.domain_names
        self._labels = config.labels
        self._domain_labels = {domain: np.flatnonzero(config.allowed(domain)) for domain in (*self.domains, None)}
        self._category_ids = {category: index for index, category in enumerate(config.categories)}

    def encode(self, windows: Sequence[Window]) -> Arrays:
        """Lay out `[CLS] words [IA] [IO] [SEP]`. The model swaps its own embeddings in for the two fillers."""
        fillers = ((self.tokenizer.filler_id,),) * FIRST_WORD_SLOT if self.config.implicit_tokens else ()
        inputs, starts = self.tokenizer.inputs([window.pieces + fillers for window in windows])
        slots = [[*row[-3:-1], *row[:-3]] if fillers else [0, 0, *row[:-1]] for row in starts]
        return {**inputs, "slot_positions": pad(slots, 0)}

    def domain_evidence(self, windows: Sequence[Window], tag_logits: np.ndarray) -> np.ndarray | None:
        if not self.config.detect_domain:
            return None
        counts = _word_counts(windows)[:, None]
        logits = tag_logits[:, FIRST_WORD_SLOT:, len(BIOES_TAGS) :]
        is_word = np.arange(logits.shape[1]) < counts
        return log_softmax((logits * is_word[..., None]).sum(axis=1, dtype=np.float64) / counts)

    def choose_domains(self, evidence: np.ndarray) -> list[str]:
        priors = [self.config.domain_priors.get(domain, 0) for domain in self.domains]
        return [self.domains[index] for index in (evidence + priors).argmax(axis=1).tolist()]

    def propose(self, windows: Sequence[Window], tag_logits: np.ndarray, options: Options) -> Iterator[Arrays]:
        aspects, opinions = tagged_spans(tag_logits[..., : len(BIOES_TAGS)], _word_counts(windows))
        if named := [(row, *_to_slots(words)) for row, window in enumerate(windows) for words in window.aspects or ()]:
            aspects = np.array(named)
        pairs = pair_up(aspects, opinions)
        for first in range(0, len(pairs), _PAIRS_PER_PASS):
            yield {"pairs": pairs[first : first + _PAIRS_PER_PASS]}

    def shortlist(self, candidates: Arrays, outputs: Arrays, options: Options) -> tuple[Arrays, Arrays]:
        config = self.config
        lowest = min([config.threshold, *config.domain_thresholds.values()])
        ceilings = calibrated(score_ceilings(outputs), config.calibration).round(SCORE_DIGITS)
        hopeful = ceilings >= (lowest if options.threshold is None else options.threshold)
        return {"pairs": candidates["pairs"][hopeful]}, {name: array[hopeful] for name, array in outputs.items()}

    def decode(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options, wanted: np.ndarray
    ) -> Iterator[tuple[int, Finding]]:
        """Keep every label that scores above the threshold (Eq. 6): a pair may give many tuples or none."""
        threshold = self.config.threshold_for(options.domain) if options.threshold is None else options.threshold
        chosen, labels = np.flatnonzero(wanted[candidates["pairs"][:, 0]]), self._domain_labels[options.domain]
        scores = label_scores(outputs, chosen, labels)
        if options.pool_categories or windows[0].aspects:
            scores = pool_categories(scores)
        # Calibration keeps the order, so the many scores that stay far below the threshold can be spared it.
        rows, columns = np.nonzero(scores > uncalibrated(threshold, self.config.calibration) * _SAFELY_BELOW)
        final = calibrated(scores[rows, columns], self.config.calibration).round(SCORE_DIGITS)
        selected = zip(
            candidates["pairs"][chosen[rows]].tolist(), labels[columns].tolist(), final.tolist(), strict=True
        )
        for (window, *slots), label, score in selected:
            if score > threshold:
                aspect, opinion = _to_words(*slots[:2]), _to_words(*slots[2:])
                category, sentiment = self._labels[label]
                yield window, Finding(aspect, (opinion,) if opinion else (), category, sentiment, score)

    def examples(self, records: Sequence[Record]) -> list[IacosExample]:
        """One training example per window. Gold spans grow to whole words."""
        examples: list[IacosExample] = []
        lost = 0
        for record, windows in zip(records, self.cutter.cut_records(records), strict=True):
            weights: list[dict[tuple[int, ...], float]] = [{} for _ in windows]
            for annotation in record.annotations:
                label = self._category_id(annotation, record), SENTIMENTS.index(annotation.sentiment)
                for opinion in annotation.opinions or (None,):
                    if placed := _place(windows, annotation.aspect, opinion):
                        slots = (*placed[1][:2], UNKNOWN, UNKNOWN) if annotation.opinions is None else placed[1]
                        weights[placed[0]][*slots, *label] = 1.0 if annotation.score is None else annotation.score
                    else:
                        lost += 1
            domain = self.domains.index(record.domain) if record.domain in self.domains else UNKNOWN
            for window, own in zip(windows, weights, strict=True):
                examples.append(IacosExample(window, self._tags(window, own), list(own), list(own.values()), domain))
        report_left_out(lost, "a span is not in the text, or the pair is longer than max_pieces")
        return examples

    def collate(self, examples: Sequence[IacosExample]) -> Arrays:
        return {
            **self.encode([example.window for example in examples]),
            "tags": pad([example.tags for example in examples], IGNORED_TAG),
            "quads": pad([example.quads for example in examples], -1, width=6),
            "weights": pad([example.weights for example in examples], 0.0),
            "domains": np.array([example.domain for example in examples]),
        }

    def _tags(self, window: Window, weights: dict[tuple[int, ...], float]) -> list[int]:
        def believed(implicit: WordRange, column: int) -> list[WordRange]:
            totals: dict[WordRange, float] = Counter()  # type: ignore[assignment]
            for quad, weight in weights.items():
                totals[quad[column], quad[column + 1]] += weight
            spans = [span for span, total in totals.items() if total >= _WEIGHT_OF_A_TAGGED_SPAN]
            return [implicit, *(span for span in spans if span[0] != UNKNOWN)]

        aspects, opinions = believed(IMPLICIT_ASPECT, 0), believed(IMPLICIT_OPINION, 2)
        tags = encode_bioes(FIRST_WORD_SLOT + len(window.words), aspects, opinions)
        if any(quad[2] == UNKNOWN for quad in weights):
            tags = [tag or NOT_ASPECT_TAG for tag in tags]
        return tags if self.config.implicit_tokens else [IGNORED_TAG] * FIRST_WORD_SLOT + tags[FIRST_WORD_SLOT:]

    def _category_id(self, annotation: Annotation, record: Record) -> int:
        if not self._category_ids:
            return 0
        if annotation.category is None:
            return UNKNOWN
        if annotation.category not in self._category_ids:
            raise ValueError(
                f"A tuple of {record.text!r:.80} has the category {annotation.category!r}, which is not among the "
                f"model's {len(self._category_ids)}. Correct it, or call model.with_labels(categories=[...])."
            )
        return self._category_ids[annotation.category]


def _word_counts(windows: Sequence[Window]) -> np.ndarray:
    return np.array([len(window.pieces) for window in windows])


def _to_words(first: int, stop: int) -> WordRange | None:
    return None if first < FIRST_WORD_SLOT else (first - FIRST_WORD_SLOT, stop - FIRST_WORD_SLOT)


def _to_slots(words: WordRange) -> WordRange:
    return words[0] + FIRST_WORD_SLOT, words[1] + FIRST_WORD_SLOT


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
