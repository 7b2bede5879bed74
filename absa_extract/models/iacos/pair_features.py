"""Describe an aspect-opinion pair by which span is which, how far apart they are, and what stands between them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT

_GAP_BUCKETS = (1, 2, 3, 4, 6, 9, 14, 22)
_IMPLICIT_KINDS = 3  # the aspect, the opinion, or both


class PairStates(NamedTuple):
    """`features` is `(n_pairs, pair_size)`. The means of the two spans' states are `(n_pairs, hidden)`."""

    features: Tensor
    aspect_mean: Tensor
    opinion_mean: Tensor


class PairFeatures(nn.Module):
    """The layers that the interaction head and the vector head share."""

    def __init__(self, config: IacosConfig) -> None:
        super().__init__()
        hidden, size = config.text_config.hidden_size, config.pair_size
        self.aspect = nn.Linear(3 * hidden, size)
        self.opinion = nn.Linear(3 * hidden, size)
        self.between = nn.Linear(hidden, size, bias=False)
        self.distance = nn.Embedding(_IMPLICIT_KINDS + 2 * (len(_GAP_BUCKETS) + 1), size)
        self.mix = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(4 * size, size), nn.GELU(), nn.Dropout(config.dropout)
        )
        self.is_pair = nn.Linear(size, 1)
        self.extra_labels = nn.Linear(size, 1)
        self.part_names, self._label_parts = config.label_parts
        for name, value in self.constants().items():
            self.register_buffer(name, value, persistent=False)

    def constants(self) -> dict[str, Tensor]:
        """The buffers that follow from the configuration, and so are not saved."""
        return {"part_index": torch.tensor(self._label_parts), "gap_buckets": torch.tensor(_GAP_BUCKETS)}

    def describe(self, states: Tensor, pairs: Tensor) -> PairStates:
        """`states` is `(n_windows, n_slots, hidden)`, and `pairs` is `(n_pairs, 5)`."""
        windows, aspect_first, aspect_stop, opinion_first, opinion_stop = pairs.unbind(dim=1)
        running_sum = functional.pad(states.float().cumsum(dim=1), (0, 0, 1, 0))

        def mean(first: Tensor, stop: Tensor) -> Tensor:
            total = running_sum[windows, stop] - running_sum[windows, first]
            return (total / (stop - first).clamp(min=1)[:, None]).to(states.dtype)

        def edges(first: Tensor, stop: Tensor) -> list[Tensor]:
            return [states[windows, first], states[windows, stop - 1]]

        implicit = (aspect_first < FIRST_WORD_SLOT).long() + 2 * (opinion_first < FIRST_WORD_SLOT).long()
        gap_first = torch.minimum(aspect_stop, opinion_stop)
        gap = (torch.maximum(aspect_first, opinion_first) - gap_first).clamp(min=0) * (implicit == 0)
        signed_bucket = 2 * (gap[:, None] >= self.get_buffer("gap_buckets")).sum(dim=1) + (opinion_first < aspect_first)
        distance = torch.where(implicit > 0, implicit - 1, _IMPLICIT_KINDS + signed_bucket)

        aspect_mean, opinion_mean = mean(aspect_first, aspect_stop), mean(opinion_first, opinion_stop)
        aspect = self.aspect(torch.cat([*edges(aspect_first, aspect_stop), aspect_mean], dim=1))
        opinion = self.opinion(torch.cat([*edges(opinion_first, opinion_stop), opinion_mean], dim=1))
        context = self.distance(distance) + self.between(mean(gap_first, gap_first + gap))
        features = self.mix(torch.cat([aspect, opinion, aspect * opinion, context], dim=1))
        return PairStates(features, aspect_mean, opinion_mean)

    def pair_outputs(self, features: Tensor) -> dict[str, Tensor]:
        """Whether each is a pair, as a logit, and how many labels it is expected to have beyond one."""
        return {
            "pair_logits": self.is_pair(features).float()[:, 0],
            "extra_labels": functional.softplus(self.extra_labels(features).float())[:, 0],
        }


def smoothed_cross_entropy(logits: Tensor, targets: Tensor, allowed: Tensor, smoothing: float) -> Tensor:
    """Each row's loss among its `allowed` labels. A row of `targets` is scaled to sum to 1."""
    allowed = allowed | (targets > 0)
    share = smoothing * (targets.amax(dim=1, keepdim=True) == 1)  # a teacher's labels are smooth already
    shares = (1 - share) * targets / targets.sum(dim=1, keepdim=True) + share * allowed / allowed.sum(1, keepdim=True)
    return functional.cross_entropy(logits.masked_fill(~allowed, -1e4), shares, reduction="none")


def count_loss(extra_labels: Tensor, counts: Tensor) -> Tensor:
    return functional.poisson_nll_loss(extra_labels, (counts - 1).clamp(min=0), log_input=False, reduction="none")


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
