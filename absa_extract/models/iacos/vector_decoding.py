"""From the vector head's outputs to tuples. What is found is settled before any category is looked at."""

from collections.abc import Iterator, Sequence

import numpy as np

from absa_extract.core.inference import SCORE_DIGITS, Arrays
from absa_extract.core.readings import Finding
from absa_extract.core.records import SENTIMENTS
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT, to_words
from absa_extract.models.iacos.scores import calibrated, log_softmax, sigmoid


def tuple_scores(pairs: np.ndarray, outputs: Arrays) -> np.ndarray:
    """Score each pair for each sentiment, `(n_pairs, 3)`. Zero marks what can never be a tuple.

    A pair scores `P(pair) · P(sentiment)` for its likeliest sentiment. The wholly implicit pair stands for the
    window, so it may have any.
    """
    shares = np.exp(log_softmax(outputs["sentiment_logits"].astype(np.float64)))
    no_opinion = pairs[:, 3] < FIRST_WORD_SLOT
    eligible = (shares == shares.max(axis=1, keepdims=True)) | (no_opinion & (pairs[:, 1] < FIRST_WORD_SLOT))[:, None]
    scores = sigmoid(outputs["pair_logits"].astype(np.float64))[:, None] * shares * eligible
    scores = _with_facts_united(pairs, scores, no_opinion, ~no_opinion & (outputs["fact_logits"] > 0))
    if (pairs[:, 1] < FIRST_WORD_SLOT).any():  # Otherwise the caller asked only about some aspects.
        # A window can plainly hold a complaint while the doubt about its exact words is spread over many pairs.
        # The best of them is then judged by the mean of both beliefs.
        believed = (scores + sigmoid(outputs["window_logits"].astype(np.float64))) / 2
        scores = np.where(_is_best_in_group(pairs[:, 0], scores), np.maximum(scores, believed), scores)
    return scores


def _with_facts_united(pairs: np.ndarray, scores: np.ndarray, no_opinion: np.ndarray, fact: np.ndarray) -> np.ndarray:
    """An aspect with [IO] and the same aspect with a stated fact are one tuple, so the likelier takes both scores."""
    _, aspects = np.unique(pairs[:, 0] * (pairs[:, 1].max() + 1) + pairs[:, 1], return_inverse=True)
    is_best_fact = _is_best_in_group(aspects, scores * fact[:, None])
    rivals = np.where(is_best_fact | no_opinion[:, None], scores, 0)
    totals = np.zeros((aspects.max() + 1, scores.shape[1]))
    np.add.at(totals, aspects, rivals)
    return np.where(_is_best_in_group(aspects, rivals), totals[aspects].clip(max=1), scores - rivals)


def _is_best_in_group(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each column, mark the first highest positive score among the rows of each group."""
    best = np.zeros(scores.shape, dtype=bool)
    for column, values in enumerate(scores.T):
        order = np.lexsort((-values, groups))
        best[order[np.diff(groups[order], prepend=-1) != 0], column] = True
    return best & (scores > 0)


def selected(
    pairs: np.ndarray, outputs: Arrays, threshold: float, calibration: Sequence[float]
) -> tuple[Arrays, Arrays]:
    """One row for each tuple that scores above the threshold."""
    scores = calibrated(tuple_scores(pairs, outputs), calibration).round(SCORE_DIGITS)
    rows, sentiments = np.nonzero(scores > threshold)
    kept = {name: outputs[name][rows] for name in ("fact_logits", "category_logits", "extra_labels")}
    return {"pairs": pairs[rows]}, kept | {"sentiments": sentiments, "scores": scores[rows, sentiments]}


def findings(
    pairs: np.ndarray, outputs: Arrays, names: Sequence[str | None], columns: np.ndarray, *, several: bool
) -> Iterator[tuple[int, Finding]]:
    """Give each selected tuple the best category among `columns`.

    Args:
        names: The category of each column of `category_logits`.
        several: Whether a pair that the head expects to have more than one category gets that many.
    """
    logits = outputs["category_logits"][:, columns]
    counts = (1 + outputs["extra_labels"] * several).round().astype(int).tolist()
    best = columns[logits.argmax(axis=1)].tolist()
    values = (outputs[name].tolist() for name in ("sentiments", "scores", "fact_logits"))
    for row, ((window, *slots), sentiment, score, fact_logit) in enumerate(zip(pairs.tolist(), *values, strict=True)):
        aspect, phrase = to_words(*slots[:2]), to_words(*slots[2:])
        opinions, fact = ((phrase,), None) if phrase and fact_logit <= 0 else ((), phrase)
        for column in [best[row]] if counts[row] == 1 else columns[np.argsort(-logits[row])[: counts[row]]]:
            yield window, Finding(aspect, opinions, names[column], SENTIMENTS[sentiment], score, fact)
