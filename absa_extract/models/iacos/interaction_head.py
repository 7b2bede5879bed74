"""A pair head that knows which span is which, how far apart they are, and what stands between them."""

from collections.abc import Hashable

import torch
from torch import Tensor, nn
from torch.nn import functional

from absa_extract.core.records import SENTIMENTS
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT

_GAP_BUCKETS = (1, 2, 3, 4, 6, 9, 14, 22)
_IMPLICIT_KINDS = 3  # the aspect, the opinion, or both


class InteractionHead(nn.Module):
    """Asks three things of a pair: is it one, which label is likeliest, and how many labels has it.

    A label's score is `P(pair) · min(1, E[count] · P(label))`. A pair with two labels learns a half for
    each and a count of two, so both score near 1, while labels still compete as in a softmax.
    """

    def __init__(self, config: IacosConfig) -> None:
        super().__init__()
        hidden, size = config.text_config.hidden_size, config.pair_size
        self.label_smoothing = config.label_smoothing
        part_names, self.label_parts = label_parts(config)
        self.aspect = nn.Linear(3 * hidden, size)
        self.opinion = nn.Linear(3 * hidden, size)
        self.between = nn.Linear(hidden, size, bias=False)
        self.distance = nn.Embedding(_IMPLICIT_KINDS + 2 * (len(_GAP_BUCKETS) + 1), size)
        self.mix = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(4 * size, size), nn.GELU(), nn.Dropout(config.dropout)
        )
        self.is_pair = nn.Linear(size, 1)
        self.extra_labels = nn.Linear(size, 1)
        self.parts = nn.Linear(size, len(part_names))
        for name, value in self.constants().items():
            self.register_buffer(name, value, persistent=False)

    def constants(self) -> dict[str, Tensor]:
        """The buffers that follow from the configuration, and so are not saved."""
        return {"part_index": torch.tensor(self.label_parts), "gap_buckets": torch.tensor(_GAP_BUCKETS)}

    def forward(self, states: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The pair logit `(n_pairs,)`, label logits `(n_pairs, n_labels)` and labels expected beyond one."""
        windows, aspect_first, aspect_stop, opinion_first, opinion_stop = pairs.unbind(dim=1)
        running_sum = functional.pad(states.float().cumsum(dim=1), (0, 0, 1, 0))

        def mean(first: Tensor, stop: Tensor) -> Tensor:
            total = running_sum[windows, stop] - running_sum[windows, first]
            return (total / (stop - first).clamp(min=1)[:, None]).to(states.dtype)

        def span(first: Tensor, stop: Tensor) -> Tensor:
            return torch.cat([states[windows, first], states[windows, stop - 1], mean(first, stop)], dim=1)

        implicit = (aspect_first < FIRST_WORD_SLOT).long() + 2 * (opinion_first < FIRST_WORD_SLOT).long()
        gap_first = torch.minimum(aspect_stop, opinion_stop)
        gap = (torch.maximum(aspect_first, opinion_first) - gap_first).clamp(min=0) * (implicit == 0)
        signed_bucket = 2 * (gap[:, None] >= self.get_buffer("gap_buckets")).sum(dim=1) + (opinion_first < aspect_first)
        distance = torch.where(implicit > 0, implicit - 1, _IMPLICIT_KINDS + signed_bucket)

        aspect = self.aspect(span(aspect_first, aspect_stop))
        opinion = self.opinion(span(opinion_first, opinion_stop))
        context = self.distance(distance) + self.between(mean(gap_first, gap_first + gap))
        pair = self.mix(torch.cat([aspect, opinion, aspect * opinion, context], dim=1))

        parts = self.get_buffer("part_index")
        label_logits = functional.linear(pair, self.parts.weight[parts].sum(dim=1), self.parts.bias[parts].sum(dim=1))
        return (
            self.is_pair(pair).float()[:, 0],
            label_logits.float(),
            functional.softplus(self.extra_labels(pair).float())[:, 0],
        )

    def loss(self, states: Tensor, pairs: Tensor, targets: Tensor, allowed: Tensor) -> Tensor:
        """Takes the place of L2. Only true pairs train the labels and their count.

        Args:
            targets: The probability of each label, `(n_pairs, n_labels)`.
            allowed: The labels that compete for each pair, in the same shape.
        """
        pair_logits, label_logits, extra = self(states, pairs)
        counts = targets.sum(dim=1)
        truth, true = counts.clamp(max=1), counts > 0
        pairing = functional.binary_cross_entropy_with_logits(pair_logits, truth, reduction="sum")

        targets, counts, truth = targets[true], counts[true, None], truth[true]
        allowed = allowed[true] | (targets > 0)
        smoothing = self.label_smoothing * (targets.amax(dim=1, keepdim=True) == 1)  # the others are smooth already
        shares = (1 - smoothing) * targets / counts + smoothing * allowed / allowed.sum(dim=1, keepdim=True)
        labelling = functional.cross_entropy(label_logits[true].masked_fill(~allowed, -1e4), shares, reduction="none")
        beyond_one = (counts[:, 0] - 1).clamp(min=0)
        counting = functional.poisson_nll_loss(extra[true], beyond_one, log_input=False, reduction="none")
        return pairing / max(1, len(pairs)) + (truth * (labelling + counting)).sum() / truth.sum().clamp(min=1)

    def outputs(self, states: Tensor, pairs: Tensor) -> dict[str, Tensor]:
        return dict(zip(("pair_logits", "label_logits", "extra_labels"), self(states, pairs), strict=True))


def label_parts(config: IacosConfig) -> tuple[list[Hashable], list[list[int]]]:
    """What each output stands for, and for each label the outputs that sum to its logit.

    `DISPLAY#QUALITY, negative` adds those of its entity, attribute, category, sentiment and itself,
    so that rare labels borrow evidence from their relatives.
    """
    outputs: dict[tuple[str, object], int] = {("sentiment", name): index for index, name in enumerate(SENTIMENTS)}
    parts = []
    for category, sentiment in config.labels:
        entity, _, attribute = (category or "").partition("#")
        names = {
            "entity": entity,
            "attribute": attribute,
            "category": category,
            "sentiment": sentiment,
            "label": (category, sentiment),
        }
        parts.append([outputs.setdefault(name, len(outputs)) for name in names.items()])
    return list(outputs), parts
