"""From gold quadruples to training targets. What a label leaves open is filled with the model's own belief."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from absa_extract.core.records import SENTIMENTS
from absa_extract.core.tagging import BIOES_TAGS, NOT_ASPECT_TAG
from absa_extract.models.iacos.pairs import UNKNOWN, pair_up, tagged_spans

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
    """Give each quadruple with an unknown opinion the opinions that the model pairs it with, or else the likeliest.

    Args:
        quads: `[window, aspect first, stop, opinion first, stop, category, sentiment]`, `(n_quads, 7)`.
        allowed: The labels of each window's domain, `(n_windows, n_labels)`.

    Returns:
        Quadruples with known opinions, and for each the row of `quads` that it came from.
    """
    is_open = quads[:, 3] == UNKNOWN
    known = (~is_open).nonzero()[:, 0]
    if len(known) == len(quads):
        return quads, known
    opinions = tagged_spans(tag_logits.cpu().numpy(), word_counts.cpu().numpy())[1]
    asked = np.column_stack([quads[is_open, 0].cpu().numpy(), is_open.nonzero().cpu().numpy()])
    options = torch.from_numpy(pair_up(asked, opinions)).to(quads.device)
    sources, filled = options[:, 1], quads[options[:, 1]]
    filled[:, 3:5] = options[:, 2:]

    outputs = judge(filled[:, :5])
    logits = outputs["label_logits"].masked_fill(~allowed[filled[:, 0]], -torch.inf)
    scores = outputs["pair_logits"].sigmoid()[:, None] * logits.softmax(1) if len(outputs) > 1 else logits.sigmoid()
    strength = (scores * fitting_labels(filled, allowed)).sum(dim=1)
    best = strength.new_zeros(len(quads)).scatter_reduce(0, sources, strength, "amax")
    chosen = (strength > 0.5) | (strength == best[sources])
    return torch.cat([quads[known], filled[chosen]]), torch.cat([known, sources[chosen]])


@torch.no_grad()
def label_targets(quads: Tensor, allowed: Tensor, judge: PairJudge) -> Tensor:
    """One label per quadruple, `(n_quads, n_labels)`. An unknown category is spread as the model would spread it."""
    fitting = fitting_labels(quads, allowed)
    if (quads[:, 5] != UNKNOWN).all():
        return fitting.float()
    return judge(quads[:, :5])["label_logits"].masked_fill(~fitting, -torch.inf).softmax(dim=1)


def merged(rows: Tensor, targets: Tensor, n_slots: int) -> tuple[Tensor, Tensor]:
    """Merge equal rows and unite their labels. Rows past the end of `targets` are negatives and have none."""
    place_values = (n_slots + 1) ** torch.arange(rows.shape[1] - 1, -1, -1, device=rows.device)
    keys, index = (rows * place_values).sum(dim=1).unique(return_inverse=True)
    distinct = rows.new_empty(len(keys), rows.shape[1]).index_put((index,), rows)
    places = index[: len(targets), None].expand_as(targets)
    return distinct, targets.new_zeros(len(keys), targets.shape[1]).scatter_reduce(0, places, targets, "amax")
