"""The parts that AGF's networks are made of."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from absa_extract.core.records import SENTIMENTS
from absa_extract.core.tagging import BIO_TAGS
from absa_extract.models.agf.configuration import AgfConfig
from absa_extract.models.encoder import build_encoder


class WordEmbedder(nn.Module):
    """One vector per word: its row of the vector table, or the mean of its pieces' encoder states."""

    def __init__(self, config: AgfConfig) -> None:
        super().__init__()
        if config.text_config is None:
            self.encoder = nn.Embedding(config.vector_count, config.vector_size)
        else:
            self.encoder = build_encoder(config.text_config)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, word_bounds: Tensor) -> Tensor:
        """`word_bounds` `(n, n_words + 1)` holds where each word starts and the last ends, then zeros."""
        if isinstance(self.encoder, nn.Embedding):
            pieces = self.encoder(input_ids)
        else:
            pieces = self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]
        return range_means(pieces, word_bounds[:, :-1], word_bounds[:, 1:])


class BiLSTM(nn.Module):
    """A BiLSTM that padding does not affect. Packed sequences would do the same, but are slow on a CPU."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(size, size // 2, batch_first=True)
        self.leftward = nn.LSTM(size, size - size // 2, batch_first=True)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        rows = torch.arange(words.shape[0], device=words.device)[:, None]
        mirrored = (mask.sum(dim=1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=words.device)).clamp(min=0)
        return torch.cat([self.rightward(words)[0], self.leftward(words[rows, mirrored])[0][rows, mirrored]], dim=2)


class SentenceEncoder(nn.Module):
    """Word vectors to the sentence representation H. A fixed embedder is shared, so it lives outside."""

    def __init__(self, config: AgfConfig, *, bilstm: bool) -> None:
        super().__init__()
        self.embedder = None if config.frozen else WordEmbedder(config)
        self.bilstm = BiLSTM(config.word_size) if bilstm or config.text_config is None else None
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, inputs: dict[str, Tensor], fixed_words: Tensor | None) -> Tensor:
        states = self.dropout(fixed_words if self.embedder is None else self.embedder(**inputs))
        if self.bilstm is not None:
            states = self.dropout(self.bilstm(states, word_mask(inputs["word_bounds"])))
        return states


class Tagger(nn.Module):
    """B, I and O logits per word, for aspects (Eq. 1) or for one aspect's opinions (Eq. 3)."""

    def __init__(self, config: AgfConfig) -> None:
        super().__init__()
        self.sentence = SentenceEncoder(config, bilstm=config.tagger_bilstm)
        self.output = nn.Linear(config.word_size, len(BIO_TAGS))

    def forward(self, inputs: dict[str, Tensor], fixed_words: Tensor | None) -> Tensor:
        return self.output(self.sentence(inputs, fixed_words)).float()


class SentimentClassifier(nn.Module):
    """The sentiment of the marked aspect (Eq. 7 to 10). AGF-p has no opinion representation."""

    def __init__(self, config: AgfConfig) -> None:
        super().__init__()
        size = config.word_size
        self.sentence = SentenceEncoder(config, bilstm=config.sentiment_bilstm)
        self.output = nn.Sequential(
            nn.Linear(size if config.variant == "agf-p" else 2 * size, size),
            nn.ReLU(),
            nn.Linear(size, len(SENTIMENTS)),
        )

    def forward(
        self, inputs: dict[str, Tensor], fixed_words: Tensor | None, aspects: Tensor, attention: Tensor | None
    ) -> Tensor:
        """`aspects` `(n, 2)` is the first word and stop of each; `attention` is α, `(n, n_words)`."""
        states = self.sentence(inputs, fixed_words)
        parts = [range_means(states, aspects[:, :1], aspects[:, 1:])[:, 0]]
        if attention is not None:
            parts.append((attention[..., None] * states).sum(dim=1).to(states.dtype))
        return self.output(torch.cat(parts, dim=1)).float()


def sequence_labeling_attention(tag_logits: Tensor, mask: Tensor, *, from_probabilities: bool) -> Tensor:
    """α: a softmax over the words of their B and I scores together (Eq. 5 and 6), `(n, n_words)`."""
    scores = tag_logits.softmax(dim=2) if from_probabilities else tag_logits
    in_opinion = scores[..., BIO_TAGS.index("B")] + scores[..., BIO_TAGS.index("I")]
    return in_opinion.masked_fill(~mask, -torch.inf).softmax(dim=1)


def word_mask(word_bounds: Tensor) -> Tensor:
    return word_bounds[:, 1:] > word_bounds[:, :-1]


def range_means(states: Tensor, firsts: Tensor, stops: Tensor) -> Tensor:
    """Mean of `states` `(n, length, size)` over ranges `(n, n_ranges)`. An empty range gives zeros."""
    running_sum = functional.pad(states.float().cumsum(dim=1), (0, 0, 1, 0))
    rows = torch.arange(states.shape[0], device=states.device)[:, None]
    stops = torch.maximum(firsts, stops)
    means = (running_sum[rows, stops] - running_sum[rows, firsts]) / (stops - firsts).clamp(min=1)[..., None]
    return means.to(states.dtype)
