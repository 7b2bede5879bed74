"""Spans to tags and back."""

from collections.abc import Iterable

import numpy as np

from absa_extract.core.windows import WordRange

ASPECT, OPINION = 0, 1
BIOES_TAGS = ("O", "B-A", "I-A", "E-A", "S-A", "B-O", "I-O", "E-O", "S-O")
BIO_TAGS = ("B", "I", "O")
NOT_ASPECT_TAG = len(BIOES_TAGS)  # O or an opinion tag, where the labels do not say which
IGNORED_TAG = -100  # what torch's cross-entropy skips

_AS_BIO = {"B": "B", "S": "B", "I": "I", "E": "I", "O": "O"}
_OPENS = np.array([tag[0] in "BS" for tag in BIOES_TAGS])
_CLOSES = np.array([tag[0] in "ES" for tag in BIOES_TAGS])
_KIND = np.array([OPINION if tag.endswith("-O") else ASPECT for tag in BIOES_TAGS])
_MAY_START = np.array([tag[0] in "OBS" for tag in BIOES_TAGS])
_MAY_END = np.array([tag[0] in "OES" for tag in BIOES_TAGS])
_MAY_FOLLOW = np.where(_MAY_END[:, None], _MAY_START, ~_MAY_START & (_KIND[:, None] == _KIND))
_TRANSITIONS = np.where(_MAY_FOLLOW, 0.0, -np.inf)


def encode_bioes(n_words: int, aspects: Iterable[WordRange], opinions: Iterable[WordRange]) -> list[int]:
    """Tag a sentence with the nine tags. Of spans that overlap, the longest keeps its tags."""
    tags = [0] * n_words
    spans = [(*span, "A") for span in aspects] + [(*span, "O") for span in opinions]
    for first, stop, kind in sorted(spans, key=lambda span: (span[0] - span[1], span)):
        if not any(tags[first:stop]):
            positions = "S" if stop - first == 1 else "B" + "I" * (stop - first - 2) + "E"
            tags[first:stop] = [BIOES_TAGS.index(f"{position}-{kind}") for position in positions]
    return tags


def decode_bioes(logits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Find the spans of each sentence's best well-formed tag sequence (Viterbi).

    Args:
        logits: `(n_sentences, n_words, 9)`.
        lengths: Words in each sentence, `(n_sentences,)`.

    Returns:
        Rows of `[sentence, first, stop, kind]` in reading order, `(n_spans, 4)`.
    """
    n_sentences, n_words, n_tags = logits.shape
    # Padding can only be O, which also makes the last word close its span.
    padding = np.arange(n_words) >= lengths[:, None]
    logits = np.where(padding[..., None], np.where(np.arange(n_tags) == 0, 0.0, -np.inf), logits)

    best = np.where(_MAY_START, logits[:, 0], -np.inf)
    came_from = np.zeros((n_words, n_sentences, n_tags), dtype=np.intp)
    for word in range(1, n_words):
        paths = best[:, :, None] + _TRANSITIONS
        came_from[word] = paths.argmax(axis=1)
        best = paths.max(axis=1) + logits[:, word]

    tags = np.empty((n_sentences, n_words), dtype=np.intp)
    tags[:, -1] = np.where(_MAY_END, best, -np.inf).argmax(axis=1)
    sentences = np.arange(n_sentences)
    for word in range(n_words - 1, 0, -1):
        tags[:, word - 1] = came_from[word, sentences, tags[:, word]]

    rows, firsts = np.nonzero(_OPENS[tags])
    lasts = np.nonzero(_CLOSES[tags])[1]
    return np.column_stack([rows, firsts, lasts + 1, _KIND[tags[rows, firsts]]])


def encode_bio(n_words: int, spans: Iterable[WordRange]) -> list[int]:
    """Tag one kind of span with B, I and O. Of spans that overlap, the longest keeps its tags."""
    return [BIO_TAGS.index(_AS_BIO[BIOES_TAGS[tag][0]]) for tag in encode_bioes(n_words, spans, ())]


def decode_bio(logits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Take each word's best tag. A span is a B and the I's after it; any other I is ignored.

    Args:
        logits: `(n_sentences, n_words, 3)`.

    Returns:
        Rows of `[sentence, first, stop]` in reading order, `(n_spans, 3)`.
    """
    begin, inside, outside = range(len(BIO_TAGS))
    tags = np.full((len(logits), logits.shape[1] + 1), outside)  # the extra column ends every span
    tags[:, :-1] = np.where(np.arange(logits.shape[1]) < lengths[:, None], logits.argmax(axis=2), outside)
    rows, columns = np.nonzero(tags != inside)
    opens = np.flatnonzero(tags[rows, columns] == begin)
    return np.column_stack([rows[opens], columns[opens], columns[opens + 1]])
