"""Aspect-opinion pairs as integer rows `[window, aspect first, aspect stop, opinion first, opinion stop]`.

Ranges count slots: slot 0 is [IA], slot 1 is [IO], and the words follow.
"""

import numpy as np

from absa_extract.core.tagging import ASPECT, OPINION, decode_bioes
from absa_extract.core.windows import WordRange

IMPLICIT_ASPECT: WordRange = (0, 1)
IMPLICIT_OPINION: WordRange = (1, 2)
FIRST_WORD_SLOT = 2
UNKNOWN = -1  # an opinion, category or domain that the labels do not give
UNMARKED = -2  # an implicit opinion, where the labels do not mark which words state it


def tagged_spans(tag_logits: np.ndarray, word_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sets A and O (Eq. 3), implicit tokens included, each as rows of `[window, first, stop]`."""
    spans = decode_bioes(tag_logits[:, FIRST_WORD_SLOT:], word_counts)
    spans[:, 1:3] += FIRST_WORD_SLOT

    def of_kind(kind: int, implicit: WordRange) -> np.ndarray:
        always = np.column_stack([np.arange(len(word_counts)), np.tile(implicit, (len(word_counts), 1))])
        return np.concatenate([always, spans[spans[:, 3] == kind, :3]])

    return of_kind(ASPECT, IMPLICIT_ASPECT), of_kind(OPINION, IMPLICIT_OPINION)


def pair_up(aspects: np.ndarray, opinions: np.ndarray) -> np.ndarray:
    """A × O within each window, `(n_pairs, 5)`."""
    opinions = opinions[np.argsort(opinions[:, 0], kind="stable")]
    firsts = np.searchsorted(opinions[:, 0], aspects[:, 0], side="left")
    counts = np.searchsorted(opinions[:, 0], aspects[:, 0], side="right") - firsts
    partners = np.arange(counts.sum()) + np.repeat(firsts - (counts.cumsum() - counts), counts)
    return np.column_stack([np.repeat(aspects, counts, axis=0), opinions[partners, 1:]])


def to_words(first: int, stop: int) -> WordRange | None:
    return None if first < FIRST_WORD_SLOT else (first - FIRST_WORD_SLOT, stop - FIRST_WORD_SLOT)


def to_slots(words: WordRange) -> WordRange:
    return words[0] + FIRST_WORD_SLOT, words[1] + FIRST_WORD_SLOT
