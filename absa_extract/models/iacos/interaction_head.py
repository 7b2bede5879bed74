"""A pair head that scores each category and sentiment together, as one label."""

from torch import Tensor, nn
from torch.nn import functional

from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pair_features import PairFeatures, count_loss, smoothed_cross_entropy, weighted_mean


class InteractionHead(PairFeatures):
    """Asks three things of a pair: is it one, which label is likeliest, and how many labels has it.

    A label's score is `P(pair) · min(1, E[count] · P(label))`. A pair with two labels learns a half for
    each and a count of two, so both score near 1, while labels still compete as in a softmax.
    """

    def __init__(self, config: IacosConfig) -> None:
        super().__init__(config)
        self.label_smoothing = config.label_smoothing
        self.parts = nn.Linear(config.pair_size, len(self.part_names))

    def outputs(self, states: Tensor, pairs: Tensor) -> dict[str, Tensor]:
        """`pair_logits` and `extra_labels`, `(n_pairs,)`, and `label_logits`, `(n_pairs, n_labels)`."""
        features, parts = self.describe(states, pairs).features, self.get_buffer("part_index")
        logits = functional.linear(features, self.parts.weight[parts].sum(dim=1), self.parts.bias[parts].sum(dim=1))
        return self.pair_outputs(features) | {"label_logits": logits.float()}

    def loss(self, states: Tensor, pairs: Tensor, targets: Tensor, allowed: Tensor) -> Tensor:
        """Takes the place of L2. Only true pairs train the labels and their count.

        Args:
            targets: The probability of each label, `(n_pairs, n_labels)`.
            allowed: The labels that compete for each pair, in the same shape.
        """
        outputs, counts = self.outputs(states, pairs), targets.sum(dim=1)
        truth, true = counts.clamp(max=1), counts > 0
        pairing = functional.binary_cross_entropy_with_logits(outputs["pair_logits"], truth, reduction="sum")
        logits = outputs["label_logits"][true]
        labelling = smoothed_cross_entropy(logits, targets[true], allowed[true], self.label_smoothing)
        counting = count_loss(outputs["extra_labels"][true], counts[true])
        return pairing / max(1, len(pairs)) + weighted_mean(labelling + counting, truth[true])
