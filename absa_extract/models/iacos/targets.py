"""From gold quadruples to training targets. What a label leaves open is filled with the model's own belief."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from absa_extract.core.records import SENTIMENTS
from absa_extract.core.tagging import BIOES_TAGS, NOT_ASPECT_TAG, encode_bioes
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT, UNKNOWN, UNMARKED, pair_up, tagged_spans

# Pairs -> the pair head's outputs
PairJudge = Callable[[Tensor], dict[str, Tensor]]

UNKNOWN_ASPECT = (0, UNKNOWN)  # only its stop is negative, since a negative first slot marks a batch's padding

# The targets of a word outside all labelled spans, where the labels leave open the aspects, or the opinions too.
NOT_OPINION_TAG, ANY_TAG = NOT_ASPECT_TAG + 1, NOT_ASPECT_TAG + 2
_NOT_ASPECT = [index for index, tag in enumerate(BIOES_TAGS) if not tag.endswith("-A")]
_NOT_OPINION = [index for index, tag in enumerate(BIOES_TAGS) if not tag.endswith("-O")]


def tag_loss(tag_logits: Tensor, tags: Tensor) -> Tensor:
    """Cross-entropy, with one more class for each target that leaves the tag open.

    `NOT_ASPECT_TAG` is the sum of O and the opinion tags. The other two are the likeliest tag that fits, which holds
    the tagger to its belief: with no aspect labelled, nothing else keeps it from drifting as the encoder moves.
    """
    log_shares = tag_logits.flatten(0, 1).log_softmax(dim=1)
    open_tags = (
        log_shares[:, _NOT_ASPECT].logsumexp(dim=1),
        log_shares[:, _NOT_OPINION].amax(dim=1),
        log_shares.amax(dim=1),
    )
    assert log_shares.shape[1] == NOT_ASPECT_TAG
    return functional.nll_loss(torch.column_stack([log_shares, *open_tags]), tags.flatten())


def fitting_labels(quads: Tensor, allowed: Tensor) -> Tensor:
    """Which labels agree with each quadruple's category and sentiment, `(n_quads, n_labels)`."""
    labels = torch.arange(allowed.shape[1], device=quads.device)
    windows, categories, sentiments = quads[:, 0], quads[:, 5:6], quads[:, 6:7]
    in_category = torch.where(categories == UNKNOWN, allowed[windows], labels // len(SENTIMENTS) == categories)
    return in_category & (labels % len(SENTIMENTS) == sentiments)


@torch.no_grad()
def fill_spans(
    quads: Tensor, tag_logits: Tensor, word_counts: Tensor, allowed: Tensor, judge: PairJudge
) -> tuple[Tensor, Tensor]:
    """Complete the quadruples whose aspect or opinion span the labels leave open.

    An unknown opinion becomes each opinion that the model pairs the aspect with, or else the likeliest. An unmarked
    one becomes the likeliest tagged span that no other label accounts for, or else [IO]. An unknown aspect is
    filled in like an unknown opinion.

    Args:
        quads: `[window, aspect first, stop, opinion first, stop, category, sentiment]`, `(n_quads, 7)`.
        allowed: The labels of each window's domain, `(n_windows, n_labels)`.

    Returns:
        Complete quadruples, and for each the row of `quads` that it came from.
    """
    is_open = (quads[:, 2] < 0) | (quads[:, 4] < 0)
    known = (~is_open).nonzero()[:, 0]
    if len(known) == len(quads):
        return quads, known
    aspects, opinions = tagged_spans(tag_logits.cpu().numpy(), word_counts.cpu().numpy())
    filled, sources = _with_each_span(quads[is_open], is_open.nonzero()[:, 0], 1, aspects)
    filled, sources = _with_each_span(filled, sources, 3, opinions)
    no_aspect, unmarked = quads[sources, 2] == UNKNOWN, quads[sources, 3] == UNMARKED

    outputs = judge(filled[:, :5])
    strength = _strength(filled, outputs, allowed)
    if "category_logits" in outputs:  # Without an aspect, only the category tells a window's tuples apart.
        shares = outputs["category_logits"].masked_fill(~allowed[filled[:, 0]], -torch.inf).softmax(dim=1)
        of_category = shares.gather(1, filled[:, 5:6].clamp(min=0))[:, 0]
        strength = torch.where(no_aspect & (filled[:, 5] != UNKNOWN), strength * of_category, strength)
    handicap = torch.where(filled[:, 3] < FIRST_WORD_SLOT, 2, 4 * _is_taken(filled, quads))
    strength = strength - handicap * unmarked
    best = strength.new_full((len(quads),), -torch.inf).scatter_reduce(0, sources, strength, "amax")
    chosen = ((strength > 0.5) & ~unmarked) | (strength == best[sources])

    no_span = no_aspect & (quads[sources, 3] == UNKNOWN)
    believed, rows = _other_beliefs(filled, no_span, chosen, outputs, allowed)
    return torch.cat([quads[known], filled[chosen], believed]), torch.cat([known, sources[chosen], sources[rows]])


def _with_each_span(quads: Tensor, sources: Tensor, column: int, spans: np.ndarray) -> tuple[Tensor, Tensor]:
    """Repeat each quadruple whose span at `column` is open, once for every one of `spans` in its window."""
    is_open = quads[:, column + 1] < 0
    asked = np.column_stack([quads[is_open, 0].cpu().numpy(), is_open.nonzero().cpu().numpy()])
    options = torch.from_numpy(pair_up(asked, spans)).to(quads.device)
    repeated = quads[options[:, 1]]
    repeated[:, column : column + 2] = options[:, 2:]
    return torch.cat([quads[~is_open], repeated]), torch.cat([sources[~is_open], sources[options[:, 1]]])


def _other_beliefs(
    filled: Tensor, no_span: Tensor, chosen: Tensor, outputs: dict[str, Tensor], allowed: Tensor
) -> tuple[Tensor, Tensor]:
    """The pairs that the model believes in and no label has claimed, and their rows in `filled`.

    A label without spans says nothing against them. Left out, they would be trained on as negatives.
    """
    rows = no_span.nonzero()[:, 0]
    if not len(rows):
        return filled[rows], rows
    beliefs, by_sentiment = filled.clone(), []
    beliefs[:, 5] = UNKNOWN
    for sentiment in range(len(SENTIMENTS)):
        beliefs[:, 6] = sentiment
        by_sentiment.append(_strength(beliefs, outputs, allowed))
    strength, beliefs[:, 6] = torch.stack(by_sentiment).max(dim=0)
    pairs = filled[:, :5].unique(dim=0, return_inverse=True)[1]
    rows = rows[(strength[rows] > 0.5) & ~torch.isin(pairs[rows], pairs[chosen])]
    rows = rows[np.unique(pairs[rows].cpu().numpy(), return_index=True)[1]]
    return beliefs[rows], rows


def _strength(quads: Tensor, outputs: dict[str, Tensor], allowed: Tensor) -> Tensor:
    """How much the model believes in each quadruple."""
    if "sentiment_logits" in outputs:
        return outputs["pair_logits"].sigmoid() * outputs["sentiment_logits"].softmax(1).gather(1, quads[:, 6:])[:, 0]
    logits = outputs["label_logits"].masked_fill(~allowed[quads[:, 0]], -torch.inf)
    scores = outputs["pair_logits"].sigmoid()[:, None] * logits.softmax(1) if len(outputs) > 1 else logits.sigmoid()
    return (scores * fitting_labels(quads, allowed)).sum(dim=1)


def _is_taken(filled: Tensor, gold: Tensor) -> Tensor:
    """Whether each filled-in span overlaps a gold aspect or opinion of its window."""
    spans = torch.cat([gold[:, [0, 1, 2]], gold[:, [0, 3, 4]]]).T
    return ((filled[:, :1] == spans[0]) & (filled[:, 3:4] < spans[2]) & (spans[1] < filled[:, 4:5])).any(dim=1)


def with_facts_tagged(tags: Tensor, facts: Tensor) -> Tensor:
    """Add the spans `[window, first, stop]` to the gold tags. Otherwise such labels would only ever discourage them."""
    tags = tags.clone()
    for window, first, stop in facts.tolist():
        tags[window, first:stop] = torch.tensor(encode_bioes(stop - first, (), [(0, stop - first)]))
    return tags


@torch.no_grad()
def label_targets(quads: Tensor, allowed: Tensor, judge: PairJudge) -> Tensor:
    """One label per quadruple, `(n_quads, n_labels)`. An unknown category is spread as the model would spread it."""
    fitting = fitting_labels(quads, allowed)
    if (quads[:, 5] != UNKNOWN).all():
        return fitting.float()
    return judge(quads[:, :5])["label_logits"].masked_fill(~fitting, -torch.inf).softmax(dim=1)


def distinct_rows(rows: Tensor, n_slots: int) -> tuple[Tensor, Tensor]:
    """The distinct rows, and for each of `rows` its place among them."""
    place_values = (n_slots + 1) ** torch.arange(rows.shape[1] - 1, -1, -1, device=rows.device)
    keys, index = (rows * place_values).sum(dim=1).unique(return_inverse=True)
    return rows.new_empty(len(keys), rows.shape[1]).index_put((index,), rows), index


def merged(rows: Tensor, targets: Tensor, n_slots: int) -> tuple[Tensor, Tensor]:
    """Merge equal rows and unite their labels. Rows past the end of `targets` are negatives and have none."""
    distinct, index = distinct_rows(rows, n_slots)
    places = index[: len(targets), None].expand_as(targets)
    return distinct, targets.new_zeros(len(distinct), targets.shape[1]).scatter_reduce(0, places, targets, "amax")
