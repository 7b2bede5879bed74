"""The paper's multi-label classifier over attention-pooled spans."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from absa_extract.models.iacos.configuration import IacosConfig


class AttentionPool(nn.Module):
    """Multi-head attention with one trainable query (Eq. 5 and 12).

    The query is fixed, so its product with the key projection is a linear layer that scores each
    word once, whatever the number of spans that hold it.
    """

    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        if size % heads:
            raise ValueError(f"attention_heads={heads} does not divide the encoder's hidden size, {size}.")
        self.query = nn.Embedding(heads, size // heads)
        self.key = nn.Linear(size, size, bias=False)  # a bias would cancel in the softmax
        self.value = nn.Linear(size, size)
        self.output = nn.Linear(size, size)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, windows: Tensor, slots: Tensor, mask: Tensor) -> Tensor:
        """Pool `states[windows, slots]` where `mask` holds: `(n_rows, n_members)` to `(n_rows, size)`."""
        heads, head_size = self.query.weight.shape
        scorer = torch.einsum("hk,hkd->hd", self.query.weight, self.key.weight.view(heads, head_size, -1))
        scores = functional.linear(states, scorer)[windows, slots].float() / head_size**0.5
        weights = self.dropout(scores.masked_fill(~mask[..., None], -torch.inf).softmax(dim=1))
        values = self.value(states)[windows, slots].unflatten(-1, (heads, head_size))
        return self.output((weights[..., None] * values).sum(dim=1).flatten(1))


class SpanSetClassifier(nn.Module):
    """Independent labels for the words of a pair (Eq. 4 to 6) or of one span (Eq. 11 to 13)."""

    def __init__(self, config: IacosConfig, n_labels: int) -> None:
        super().__init__()
        size = config.text_config.hidden_size
        self.attention = AttentionPool(size, config.attention_heads, config.dropout) if config.attention else None
        self.output = nn.Linear(size, n_labels)
        self.loss_weight = max(1.0, n_labels / 4) if config.rescale_label_losses else 1.0

    def forward(self, states: Tensor, rows: Tensor) -> Tensor:
        """Logits `(n_rows, n_labels)` for rows of `[window, first, stop]`, with one range or two."""
        windows, firsts, stops = rows[:, :1], rows[:, 1::2], rows[:, 2::2]
        longest = (stops - firsts).max().item() if rows.shape[0] else 1
        slots = firsts[..., None] + torch.arange(longest, device=rows.device)
        mask = (slots < stops[..., None]).flatten(1)
        slots = slots.flatten(1) * mask

        pooled = (states[windows, slots] * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        if self.attention is not None:
            # The equations show the attention alone; the authors' code, which gave the figures, adds the mean.
            pooled = pooled + self.attention(states, windows, slots, mask)
        return self.output(pooled).float()

    def loss(self, states: Tensor, rows: Tensor, targets: Tensor, allowed: Tensor | None = None) -> Tensor:
        """Binary cross-entropy over all rows and labels (Eq. 10, 14 and 15). They do not compete, so all count."""
        total = functional.binary_cross_entropy_with_logits(self(states, rows), targets, reduction="sum")
        return self.loss_weight * total / max(1, targets.numel())

    def outputs(self, states: Tensor, rows: Tensor) -> dict[str, Tensor]:
        return {"label_logits": self(states, rows)}
