"""The iACOS network (Xu et al., 2024)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedTokenizerBase
from transformers import initialization as init
from transformers.utils import ModelOutput

from absa_extract.core.records import SENTIMENTS
from absa_extract.core.tagging import BIOES_TAGS
from absa_extract.models.base import AbsaModel
from absa_extract.models.encoder import build_encoder, copy_weights, load_encoder
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.interaction_head import InteractionHead
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT
from absa_extract.models.iacos.paper_head import SpanSetClassifier
from absa_extract.models.iacos.processing import IacosProcessor

# (tag logits, word counts, gold pairs) -> negative pairs
NegativeSource = Callable[[Tensor, Tensor, Tensor], Tensor]

_RARE_LOGIT = -3.0  # where outputs that are nearly always "no" start


@dataclass
class IacosOutput(ModelOutput):
    """`loss` is the sum of `losses`, which holds the paper's L1 to L4 by name."""

    loss: Tensor | None = None
    tag_logits: Tensor | None = None
    losses: dict[str, Tensor] | None = None


class IacosModel(AbsaModel):
    """Tags aspects and opinions in one encoder pass, then labels each aspect-opinion pair."""

    config_class = IacosConfig
    config: IacosConfig
    task = "acos"
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True

    def __init__(self, config: IacosConfig) -> None:
        super().__init__(config)
        self.encoder = build_encoder(config.text_config)
        # Outside the vocabulary, so that no text can spell [IA] or [IO].
        embedding_size = self.encoder.get_input_embeddings().embedding_dim
        self.implicit_tokens = nn.Embedding(FIRST_WORD_SLOT, embedding_size) if config.implicit_tokens else None
        self.dropout = nn.Dropout(config.dropout)
        self.tagger = nn.Linear(config.text_config.hidden_size, len(BIOES_TAGS))
        self.pair_head: SpanSetClassifier | InteractionHead = (
            SpanSetClassifier(config, len(config.labels)) if config.pair_head == "paper" else InteractionHead(config)
        )
        if config.multi_task:
            self.category_head = SpanSetClassifier(config, max(1, len(config.categories)))
            self.sentiment_head = SpanSetClassifier(config, len(SENTIMENTS))
        self.post_init()

    @classmethod
    def from_encoder(cls, name_or_path: str, **settings: Any) -> Self:
        """Put untrained heads on a pretrained encoder. `settings` are those of `IacosConfig`."""
        text_config, weights = load_encoder(name_or_path)
        model = cls(IacosConfig(text_config=text_config, **settings))
        copy_weights(weights, model.encoder)
        return model

    def make_processor(self, tokenizer: PreTrainedTokenizerBase) -> IacosProcessor:
        return IacosProcessor(self.config, tokenizer)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        rare = [head.output for head in self.children() if isinstance(head, SpanSetClassifier)]
        if isinstance(self.pair_head, InteractionHead):
            rare.append(self.pair_head.extra_labels)
        if module in rare:
            init.constant_(module.get_parameter("bias"), _RARE_LOGIT)
        if isinstance(module, InteractionHead):
            for name, value in module.constants().items():
                init.copy_(module.get_buffer(name), value)

    def tag(self, input_ids: Tensor, attention_mask: Tensor, slot_positions: Tensor) -> tuple[Tensor, Tensor]:
        """Encode (Eq. 1) and tag (Eq. 2). A word is represented by its first piece.

        Args:
            input_ids, attention_mask: `(n_windows, n_tokens)`.
            slot_positions: The token of [IA], of [IO] and of each word, `(n_windows, n_slots)`.

        Returns:
            States `(n_windows, n_slots, hidden)` and tag logits `(n_windows, n_slots, 9)`.
        """
        windows = torch.arange(len(input_ids), device=input_ids.device)[:, None]
        embeddings = self.encoder.get_input_embeddings()(input_ids)
        if self.training and self.config.piece_dropout:
            embeddings = embeddings * (torch.rand_like(embeddings[..., :1]) >= self.config.piece_dropout)
        if self.implicit_tokens is not None:
            where = (windows, slot_positions[:, :FIRST_WORD_SLOT])
            embeddings = embeddings.index_put(where, self.implicit_tokens.weight)
        tokens = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0]
        states = self.dropout(tokens[windows, slot_positions])
        return states, self.tagger(states).float()

    def classify(self, states: Tensor, pairs: Tensor, allowed: Tensor) -> dict[str, Tensor]:
        """Score `pairs` `(n_pairs, 5)` in [0, 1] for each label; those not `allowed` `(n_labels,)` get 0."""
        return {"scores": self.pair_head.scores(states, pairs, allowed)}

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        slot_positions: Tensor,
        tags: Tensor | None = None,
        quads: Tensor | None = None,
        negative_source: NegativeSource | None = None,
    ) -> IacosOutput:
        """Tag the batch and, given labels, compute L1 + L2 + L3 + L4 (Eq. 16).

        Args:
            tags: Gold tags, `(n_windows, n_slots)`.
            quads: Gold `[aspect first, stop, opinion first, stop, label]`, `(n_windows, n_quads, 5)`, padded with -1.
            negative_source: Builds Y⁻ from this pass's tag logits. Without it, only gold pairs are trained on.
        """
        states, tag_logits = self.tag(input_ids, attention_mask, slot_positions)
        if tags is None or quads is None:
            return IacosOutput(tag_logits=tag_logits)

        real = quads[..., 0] >= 0
        pairs = torch.cat([real.nonzero()[:, :1], quads[real][:, :4]], dim=1)
        labels = quads[real][:, 4]
        if negative_source is not None:
            word_counts = (tags[:, FIRST_WORD_SLOT:] >= 0).sum(dim=1)
            pairs = torch.cat([pairs, negative_source(tag_logits.detach(), word_counts, pairs)])

        losses = {
            "L1": functional.cross_entropy(tag_logits.flatten(0, 1), tags.flatten()),
            "L2": self.pair_head.loss(states, *_multi_hot(pairs, labels, len(self.config.labels))),
        }
        if self.config.multi_task:
            for name, head, spans, targets in (
                ("L3", self.category_head, pairs[:, [0, 1, 2]], labels // len(SENTIMENTS)),
                ("L4", self.sentiment_head, pairs[:, [0, 3, 4]], labels % len(SENTIMENTS)),
            ):
                losses[name] = head.loss(states, *_multi_hot(spans, targets, head.output.out_features))
        return IacosOutput(loss=torch.stack([*losses.values()]).sum(), tag_logits=tag_logits, losses=losses)


def _multi_hot(rows: Tensor, labels: Tensor, n_labels: int) -> tuple[Tensor, Tensor]:
    """Merge equal rows and unite their labels. Rows past the end of `labels` are negatives and have none."""
    distinct, index = rows.unique(dim=0, return_inverse=True)
    targets = torch.zeros(len(distinct), n_labels, device=rows.device)
    targets[index[: len(labels)], labels] = 1
    return distinct, targets
