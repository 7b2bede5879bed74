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

_NOT_ASPECT = [index for index, tag in enumerate(BIOES_TAGS) if not tag.endswith("-A")]


def tag_loss(tag_logits: Tensor, tags: Tensor) -> Tensor:
    """Cross-entropy, in which `NOT_ASPECT_TAG` is one more class: the sum of O and the opinion tags."""
    log_shares = tag_logits.flatten(0, 1).log_softmax(dim=1)
    not_aspect = log_shares[:, _NOT_ASPECT].logsumexp(dim=1, keepdim=True)
    assert log_shares.shape[1] == NOT_ASPECT_TAG
    return functional.nll_loss(torch.cat([log_shares, not_aspect], dim=1), tags.flatten())


def fitting_labels(quads: Tensor, allowed: Tensor) -> Tensor:
    """Which labels agree with each quadruple's category and sentiment, `(n_quads, n_labels)`."""
    labels = torch.arange(allowed.shape[1], device=quads.device)
    windows, categories, sentiments = quads[:, 0], quads[:, 5:6], quads[:, 6:7]
    in_category = torch.where(categories == UNKNOWN, allowed[windows], labels // len(SENTIMENTS) == categories)
    return in_category & (labels % len(SENTIMENTS) == sentiments)


@torch.no_grad()
def fill_opinions(
    quads: Tensor, tag_logits: Tensor, word_counts: Tensor, allowed: Tensor, judge: PairJudge
) -> tuple[Tensor, Tensor]:
    """Complete the quadruples whose opinion span the labels leave open.

    An unknown opinion becomes each opinion that the model pairs the aspect with, or else the likeliest. An unmarked
    one becomes the likeliest tagged span that no other label accounts for, or else [IO].

    Args:
        quads: `[window, aspect first, stop, opinion first, stop, category, sentiment]`, `(n_quads, 7)`.
        allowed: The labels of each window's domain, `(n_windows, n_labels)`.

    Returns:
        Complete quadruples, and for each the row of `quads` that it came from.
    """
    is_open = quads[:, 3] < 0
    known = (~is_open).nonzero()[:, 0]
    if len(known) == len(quads):
        return quads, known
    opinions = tagged_spans(tag_logits.cpu().numpy(), word_counts.cpu().numpy())[1]
    asked = np.column_stack([quads[is_open, 0].cpu().numpy(), is_open.nonzero().cpu().numpy()])
    options = torch.from_numpy(pair_up(asked, opinions)).to(quads.device)
    sources, filled = options[:, 1], quads[options[:, 1]]
    unmarked = filled[:, 3] == UNMARKED
    filled[:, 3:5] = options[:, 2:]

    strength = _strength(filled, judge(filled[:, :5]), allowed)
    last_resort = torch.where(filled[:, 3] < FIRST_WORD_SLOT, -1, torch.where(_is_taken(filled, quads), -2, strength))
    strength = torch.where(unmarked, last_resort, strength)
    best = strength.new_full((len(quads),), -torch.inf).scatter_reduce(0, sources, strength, "amax")
    chosen = ((strength > 0.5) & ~unmarked) | (strength == best[sources])
    return torch.cat([quads[known], filled[chosen]]), torch.cat([known, sources[chosen]])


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
