"""A pair head that finds tuples and their sentiment without their category, and gives each tuple a vector."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from absa_extract.core.records import SENTIMENTS
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.pair_features import PairFeatures, count_loss, smoothed_cross_entropy, weighted_mean
from absa_extract.models.iacos.pairs import IMPLICIT_OPINION, UNKNOWN

NAME_SCALE = 20.0  # turns the cosine between a tuple and a name into a logit
_MEANING_WIDTH = 256
_PAIRING_WEIGHT = 2.0  # most pairs are easy negatives, which thin this loss out
_FACT_WEIGHT = 0.5


class VectorHead(PairFeatures):
    """Asks of a pair whether it is one, its sentiment, whether its opinion span states a fact, and what it means.

    A tuple's vector is `[meaning, pair features, 1]`, and a category's logit is its product with the category's
    vector. A learnt category uses all three parts. A name in plain words has a meaning only, and competes with the
    learnt vector of "none of these".
    """

    def __init__(self, config: IacosConfig) -> None:
        super().__init__(config)
        hidden, size = config.text_config.hidden_size, config.pair_size
        self.meaning_size = min(config.meaning_size, hidden)
        self.label_smoothing = config.label_smoothing
        self.sentiment = nn.Linear(size, len(SENTIMENTS))
        self.is_fact = nn.Linear(size, 1)
        self.window_sentiment = nn.Linear(hidden, len(SENTIMENTS))
        self._described_sizes = [hidden, hidden, hidden, size]
        self.tuple_meaning = self._meaning_layers(sum(self._described_sizes))
        self.name_meaning = self._meaning_layers(hidden + getattr(config.text_config, "embedding_size", hidden))
        self.parts = nn.Embedding(len(self.part_names), self.meaning_size + size + 1)

    def _meaning_layers(self, n_inputs: int) -> nn.Module:
        return nn.Sequential(
            nn.Linear(n_inputs, _MEANING_WIDTH), nn.GELU(), nn.Linear(_MEANING_WIDTH, self.meaning_size)
        )

    def learnt_vectors(self) -> Tensor:
        """The vector of each of the model's categories, and last that of "none", `(n_categories + 1, vector size)`."""
        return functional.embedding_bag(self.get_buffer("part_index"), self.parts.weight, mode="sum")

    def named_vectors(self, meanings: Tensor) -> Tensor:
        """The same for names, from their meanings `(n_names, meaning_size)`."""
        names = functional.pad(NAME_SCALE * meanings, (0, self.parts.embedding_dim - self.meaning_size))
        return torch.cat([names, self.learnt_vectors()[-1:]])

    def meaning_of_names(self, means: Tensor) -> Tensor:
        """Unit vectors, from each name's mean state beside its mean word embedding.

        The embeddings keep what a rare word means, however far training moves the encoder.
        """
        return functional.normalize((means[:, : self.meaning_size] + self.name_meaning(means)).float())

    def tuple_vectors(self, described: Tensor) -> Tensor:
        """`described` has the mean states of the aspect, the opinion and the window, and the pair's features."""
        aspect, opinion, _, features = described.split(self._described_sizes, dim=1)
        meaning = self.tuple_meaning(described) + (aspect + opinion)[:, : self.meaning_size] / 2
        vectors = torch.cat([functional.normalize(meaning.float()), features.float()], dim=1)
        return functional.pad(vectors, (0, 1), value=1.0)

    def outputs(self, states: Tensor, pairs: Tensor, category_vectors: Tensor | None = None) -> dict[str, Tensor]:
        """One row for each pair. `window_logits` say, for each sentiment, whether the pair's window holds it at all."""
        features, aspect, opinion = self.describe(states, pairs)
        window = states[pairs[:, 0], IMPLICIT_OPINION[0]]
        vectors = self.tuple_vectors(torch.cat([aspect, opinion, window, features], dim=1))
        categories = self.learnt_vectors() if category_vectors is None else category_vectors
        return self.pair_outputs(features) | {
            "sentiment_logits": self.sentiment(features).float(),
            "fact_logits": self.is_fact(features).float()[:, 0],
            "window_logits": self.window_sentiment(window).float(),
            "category_logits": (vectors @ categories.T).float(),
            "vectors": vectors,
        }

    def losses(
        self, outputs: dict[str, Tensor], rows: Tensor, labels: Tensor, weights: Tensor, facts: Tensor, allowed: Tensor
    ) -> dict[str, Tensor]:
        """Takes the place of L2. Only true pairs train anything but the pair logit.

        Args:
            outputs: Those of the true pairs and the negative ones.
            rows: For each quadruple, its pair's row in `outputs`, `(n_quads,)`.
            labels: Each quadruple's category, which may be unknown, and sentiment, `(n_quads, 2)`.
            weights, facts: How sure each is, and how likely its span states a fact, if that is known, `(n_quads,)`.
            allowed: The categories that compete for each pair, `(n_pairs, n_categories + 1)`.
        """
        known = labels[:, 0] != UNKNOWN
        sentiments = torch.zeros_like(outputs["sentiment_logits"]).index_put((rows, labels[:, 1]), weights, True)
        categories = torch.zeros_like(outputs["category_logits"])
        categories = categories.index_put((rows[known], labels[known, 0]), weights[known], True).clamp(max=1)
        truth = sentiments.sum(dim=1).clamp(max=1)

        def choice_loss(name: str, targets: Tensor, competing: Tensor, smoothing: float) -> Tensor:
            true = targets.sum(dim=1) > 0
            each = smoothed_cross_entropy(outputs[name][true], targets[true], competing[true], smoothing)
            return (each * truth[true]).sum() / truth.sum().clamp(min=1)

        binary = functional.binary_cross_entropy_with_logits
        stating = binary(outputs["fact_logits"][rows], facts.clamp(min=0), reduction="none")
        counts = torch.minimum(categories.sum(dim=1), sentiments.amax(dim=1))
        return {
            "pair": _PAIRING_WEIGHT * binary(outputs["pair_logits"], truth, reduction="sum") / max(1, len(truth)),
            "sentiment": choice_loss("sentiment_logits", sentiments, torch.ones_like(sentiments, dtype=torch.bool), 0),
            "category": choice_loss("category_logits", categories, allowed, self.label_smoothing),
            "count": weighted_mean(count_loss(outputs["extra_labels"], counts), truth),
            "fact": _FACT_WEIGHT * weighted_mean(stating, weights * (facts != UNKNOWN)),
        }

    def window_loss(self, states: Tensor, window_sentiments: Tensor) -> Tensor:
        """`window_sentiments` is how likely each window holds each sentiment, `(n_windows, 3)`."""
        logits = self.window_sentiment(states[:, IMPLICIT_OPINION[0]]).float()
        return functional.binary_cross_entropy_with_logits(logits, window_sentiments, reduction="sum") / len(logits)
