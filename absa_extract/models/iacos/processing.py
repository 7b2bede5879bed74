"""From windows to the iACOS network's input, and from its output to tuples."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from absa_extract.core.categories import Categories
from absa_extract.core.inference import SCORE_DIGITS, Arrays, Options
from absa_extract.core.readings import Finding
from absa_extract.core.records import Record
from absa_extract.core.tagging import BIOES_TAGS, IGNORED_TAG
from absa_extract.core.windows import Window
from absa_extract.models.base import pad
from absa_extract.models.encoder import WordTokenizer
from absa_extract.models.iacos import vector_decoding
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.examples import IacosExample, training_examples
from absa_extract.models.iacos.names import NameReader
from absa_extract.models.iacos.pairs import (
    FIRST_WORD_SLOT,
    pair_up,
    tagged_spans,
    to_slots,
    to_words,
)
from absa_extract.models.iacos.scores import (
    UNCALIBRATED,
    calibrated,
    label_scores,
    log_softmax,
    pool_categories,
    score_ceilings,
    uncalibrated,
)

_PAIRS_PER_PASS = 1024  # bounds memory when sentences have hundreds of candidates
_IS_ASPECT_TAG = np.array([tag.endswith("-A") for tag in BIOES_TAGS])
_SAFELY_BELOW = 0.9
_CACHED_CATEGORY_LISTS = 32


class IacosProcessor:
    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        config: IacosConfig = model.config
        self.config = config
        self.tokenizer = WordTokenizer(tokenizer)
        self.cutter = self.tokenizer.cutter(
            config.text_config, max_pieces=config.max_pieces, lowercase=config.lowercase
        )
        self.domains = config.domain_names
        self._labels = config.labels
        self._domain_labels = {domain: np.flatnonzero(config.allowed(domain)) for domain in (*self.domains, None)}
        self.names = NameReader(model, self.tokenizer, self.cutter)
        self._head = model.pair_head if config.pair_head == "vector" else None
        self._meanings: dict[Categories, torch.Tensor] = {}
        self._domain_id = 0
        self._category_inputs: Arrays = {}

    @property
    def reads_names(self) -> bool:
        return self.config.reads_names

    @torch.no_grad()
    def for_call(self, options: Options) -> Self:
        bound = copy.copy(self)
        bound._domain_id = self.config.domain_id(options.domain)
        if self._head is not None:
            names = options.categories
            vectors = self._head.named_vectors(self._meanings_of(names)) if names else self._head.learnt_vectors()
            bound._category_inputs = {"category_vectors": vectors.float().cpu().numpy()}
        return bound

    def _meanings_of(self, categories: Categories) -> torch.Tensor:
        # A full cache is replaced, not cleared, since another thread may be reading it.
        cache = self._meanings
        if categories not in cache:
            cache = self._meanings = cache if len(cache) < _CACHED_CATEGORY_LISTS else {}
            cache[categories] = self.names.meanings(categories)
        return cache[categories]

    def encode(self, windows: Sequence[Window]) -> Arrays:
        """Lay out `[CLS] words [IA] [IO] [SEP]`. The model swaps its own embeddings in for the two fillers."""
        fillers = ((self.tokenizer.filler_id,),) * FIRST_WORD_SLOT if self.config.implicit_tokens else ()
        inputs, starts = self.tokenizer.inputs([window.pieces + fillers for window in windows])
        slots = [[*row[-3:-1], *row[:-3]] if fillers else [0, 0, *row[:-1]] for row in starts]
        told = {"domain_ids": np.full(len(windows), self._domain_id)} if self.config.domain_tokens else {}
        return {**inputs, "slot_positions": pad(slots, 0), **told}

    def domain_evidence(self, windows: Sequence[Window], tag_logits: np.ndarray) -> np.ndarray | None:
        if not self.config.detect_domain:
            return None
        return _domain_votes(windows, tag_logits) + self._by_domain(self.config.sentence_priors)

    def choose_domains(self, evidence: np.ndarray) -> list[str]:
        chosen = (evidence + self._by_domain(self.config.domain_priors)).argmax(axis=1)
        return [self.domains[index] for index in chosen.tolist()]

    def propose(self, windows: Sequence[Window], tag_logits: np.ndarray, options: Options) -> Iterator[Arrays]:
        boosted = (
            tag_logits[..., : len(BIOES_TAGS)] + self._aspect_boosts(windows, tag_logits, options) * _IS_ASPECT_TAG
        )
        aspects, opinions = tagged_spans(boosted, _word_counts(windows))
        if named := [(row, *to_slots(words)) for row, window in enumerate(windows) for words in window.aspects or ()]:
            aspects = np.array(named)
        pairs = pair_up(aspects, opinions)
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        # The pairs of a window are judged against each other, so they stay in one group.
        firsts = np.unique(np.searchsorted(pairs[:, 0], pairs[::_PAIRS_PER_PASS, 0])).tolist()
        for first, stop in pairwise([*firsts, len(pairs)]):
            yield {"pairs": pairs[first:stop], **self._category_inputs}

    def shortlist(self, candidates: Arrays, outputs: Arrays, options: Options) -> tuple[Arrays, Arrays]:
        config = self.config
        if self._head is not None:
            threshold = config.threshold_for(options.domain) if options.threshold is None else options.threshold
            pairs = candidates["pairs"]
            # Only where aspects are named does a window lack the implicit aspect.
            whole = bool((pairs[:, 1] < FIRST_WORD_SLOT).any())
            return vector_decoding.selected(pairs, outputs, threshold, config.calibration, whole_windows=whole)
        if config.implicit_opinion_bias and "pair_logits" in outputs:
            bias = config.implicit_opinion_bias * (candidates["pairs"][:, 3] < FIRST_WORD_SLOT)
            outputs = outputs | {"pair_logits": outputs["pair_logits"] + bias}
        lowest = min([config.threshold, *config.domain_thresholds.values()])
        ceilings = calibrated(score_ceilings(outputs), config.calibration).round(SCORE_DIGITS)
        hopeful = ceilings >= (lowest if options.threshold is None else options.threshold)
        return {"pairs": candidates["pairs"][hopeful]}, {name: array[hopeful] for name, array in outputs.items()}

    def decode(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options, wanted: np.ndarray
    ) -> Iterator[tuple[int, Finding]]:
        if self._head is None:
            return self._decode_labels(windows, candidates, outputs, options, wanted)
        rows = wanted[candidates["pairs"][:, 0]]
        pairs, outputs = candidates["pairs"][rows], {name: array[rows] for name, array in outputs.items()}
        if options.categories:
            names = [*options.categories.names, None]
            return vector_decoding.findings(pairs, outputs, names, np.arange(len(names)), several=False)
        columns = self._domain_labels[options.domain]
        return vector_decoding.findings(pairs, outputs, self.config.label_categories, columns, several=True)

    def _decode_labels(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options, wanted: np.ndarray
    ) -> Iterator[tuple[int, Finding]]:
        """Keep every label that scores above the threshold (Eq. 6): a pair may give many tuples or none."""
        threshold = self.config.threshold_for(options.domain) if options.threshold is None else options.threshold
        # Naming an aspect is no sign of an opinion. Without a word for one, it has to be likelier than not.
        wary = windows[0].aspects and options.threshold is None and tuple(self.config.calibration) != UNCALIBRATED
        unstated_threshold = max(threshold, 0.5) if wary else threshold
        chosen, labels = np.flatnonzero(wanted[candidates["pairs"][:, 0]]), self._domain_labels[options.domain]
        scores = label_scores(outputs, chosen, labels)
        if options.pool_categories or windows[0].aspects:
            scores = pool_categories(scores)
        elif self.config.category_floor:
            scores = np.maximum(scores, self.config.category_floor * pool_categories(scores))
        # Calibration keeps the order, so the many scores that stay far below the threshold can be spared it.
        rows, columns = np.nonzero(scores > uncalibrated(threshold, self.config.calibration) * _SAFELY_BELOW)
        final = calibrated(scores[rows, columns], self.config.calibration).round(SCORE_DIGITS)
        selected = zip(
            candidates["pairs"][chosen[rows]].tolist(), labels[columns].tolist(), final.tolist(), strict=True
        )
        for (window, *slots), label, score in selected:
            aspect, opinion = to_words(*slots[:2]), to_words(*slots[2:])
            if score > (threshold if opinion else unstated_threshold):
                category, sentiment = self._labels[label]
                yield window, Finding(aspect, (opinion,) if opinion else (), category, sentiment, score)

    def examples(self, records: Sequence[Record]) -> list[IacosExample]:
        return training_examples(self.config, self.cutter, records)

    def collate(self, examples: Sequence[IacosExample]) -> Arrays:
        quads = [example.quads for example in examples]
        rows = [[(*quad.aspect, *quad.opinion, quad.category, quad.sentiment) for quad in row] for row in quads]
        batch = self.encode([example.window for example in examples]) | {
            "tags": pad([example.tags for example in examples], IGNORED_TAG),
            "quads": pad(rows, -1, width=6),
            "weights": pad([[quad.weight for quad in row] for row in quads], 0.0),
            "domains": np.array([example.domain for example in examples]),
        }
        if self.config.domain_tokens:
            batch["domain_ids"] = np.array([example.domain_id for example in examples])
        if self._head is not None:
            batch["facts"] = pad([[quad.fact for quad in row] for row in quads], 0.0)
            batch["sentiments"] = pad([example.sentiments for example in examples], 0.0)
        return batch

    def _aspect_boosts(self, windows: Sequence[Window], tag_logits: np.ndarray, options: Options) -> np.ndarray | float:
        boosts = self.config.aspect_boosts
        if options.domain or not boosts or not self.config.detect_domain:
            return boosts.get(options.domain or "", 0.0)
        return (np.exp(_domain_votes(windows, tag_logits)) @ self._by_domain(boosts))[:, None, None]

    def _by_domain(self, values: Mapping[str, float]) -> np.ndarray:
        return np.array([values.get(domain, 0.0) for domain in self.domains])


def _domain_votes(windows: Sequence[Window], tag_logits: np.ndarray) -> np.ndarray:
    """The log-probability of each domain, from the mean of the words' votes, `(n_windows, n_domains)`."""
    counts = _word_counts(windows)[:, None]
    logits = tag_logits[:, FIRST_WORD_SLOT:, len(BIOES_TAGS) :]
    is_word = np.arange(logits.shape[1]) < counts
    return log_softmax((logits * is_word[..., None]).sum(axis=1, dtype=np.float64) / counts)


def _word_counts(windows: Sequence[Window]) -> np.ndarray:
    return np.array([len(window.pieces) for window in windows])
