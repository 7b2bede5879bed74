"""From windows to the iACOS network's input, and from its output to tuples."""

import copy
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from absa_extract.core.categories import Categories
from absa_extract.core.inference import Arrays, Options
from absa_extract.core.readings import Finding
from absa_extract.core.records import Record
from absa_extract.core.tagging import BIOES_TAGS, IGNORED_TAG
from absa_extract.core.windows import Window
from absa_extract.models.base import pad
from absa_extract.models.encoder import WordTokenizer
from absa_extract.models.iacos import label_decoding, vector_decoding
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.examples import IacosExample, training_examples
from absa_extract.models.iacos.names import NameReader
from absa_extract.models.iacos.pairs import (
    FIRST_WORD_SLOT,
    pair_up,
    tagged_spans,
    to_slots,
)
from absa_extract.models.iacos.scores import log_softmax

_PAIRS_PER_PASS = 1024  # This bounds memory when sentences have hundreds of candidates.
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
        """The log-probability of each domain, from the mean of the words' votes, `(n_windows, n_domains)`."""
        if not self.config.detect_domain:
            return None
        counts = _word_counts(windows)[:, None]
        votes = tag_logits[:, FIRST_WORD_SLOT:, len(BIOES_TAGS) :]
        is_word = np.arange(votes.shape[1]) < counts
        return log_softmax((votes * is_word[..., None]).sum(axis=1, dtype=np.float64) / counts)

    def propose(self, windows: Sequence[Window], tag_logits: np.ndarray, options: Options) -> Iterator[Arrays]:
        aspects, opinions = tagged_spans(tag_logits[..., : len(BIOES_TAGS)], _word_counts(windows))
        if named := [(row, *to_slots(words)) for row, window in enumerate(windows) for words in window.aspects or ()]:
            aspects = np.array(named)
        pairs = pair_up(aspects, opinions)
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        # The pairs of a window are judged against each other, so they stay in one group.
        firsts = np.unique(np.searchsorted(pairs[:, 0], pairs[::_PAIRS_PER_PASS, 0])).tolist()
        for first, stop in pairwise([*firsts, len(pairs)]):
            yield {"pairs": pairs[first:stop], **self._category_inputs}

    def shortlist(self, candidates: Arrays, outputs: Arrays, options: Options) -> tuple[Arrays, Arrays]:
        config, pairs = self.config, candidates["pairs"]
        if self._head is None:
            return label_decoding.shortlisted(config, pairs, outputs, options)
        return vector_decoding.selected(pairs, outputs, config.threshold_for(options), config.calibration)

    def decode(
        self, windows: Sequence[Window], candidates: Arrays, outputs: Arrays, options: Options, wanted: np.ndarray
    ) -> Iterator[tuple[int, Finding]]:
        rows = wanted[candidates["pairs"][:, 0]]
        pairs, outputs = candidates["pairs"][rows], {name: array[rows] for name, array in outputs.items()}
        columns = self._domain_labels[options.domain]
        if self._head is None:
            pooled = options.pool_categories or bool(windows[0].aspects)
            return label_decoding.findings(self.config, pairs, outputs, columns, options, pooled=pooled)
        if options.categories:
            names = [*options.categories.names, None]
            return vector_decoding.findings(pairs, outputs, names, np.arange(len(names)), several=False)
        return vector_decoding.findings(pairs, outputs, self.config.label_categories, columns, several=True)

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


def _word_counts(windows: Sequence[Window]) -> np.ndarray:
    return np.array([len(window.pieces) for window in windows])
