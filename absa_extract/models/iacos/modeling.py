"""The iACOS network (Xu et al., 2024)."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer, PreTrainedTokenizerBase
from transformers import initialization as init
from transformers.utils import ModelOutput

from absa_extract.core.records import SENTIMENTS
from absa_extract.core.tagging import BIOES_TAGS
from absa_extract.models.base import AbsaModel
from absa_extract.models.card import hub_id
from absa_extract.models.encoder import build_encoder, copy_weights, load_encoder
from absa_extract.models.iacos.configuration import IacosConfig
from absa_extract.models.iacos.interaction_head import InteractionHead
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT, UNKNOWN
from absa_extract.models.iacos.paper_head import SpanSetClassifier
from absa_extract.models.iacos.processing import IacosProcessor
from absa_extract.models.iacos.relabelling import carried_weights
from absa_extract.models.iacos.scores import UNCALIBRATED
from absa_extract.models.iacos.targets import fill_opinions, label_targets, merged, tag_loss

# (tag logits, word counts, gold pairs) -> negative pairs
NegativeSource = Callable[[Tensor, Tensor, Tensor], Tensor]

_RARE_LOGIT = -3.0  # where outputs that are nearly always "no" start
_DOMAIN_LOSS_WEIGHT = 0.2  # one sentence often cannot tell, and its noise should not drown the other losses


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
            self.category_head = SpanSetClassifier(config, len(config.label_categories))
            self.sentiment_head = SpanSetClassifier(config, len(SENTIMENTS))
        if config.detect_domain:
            self.domain_head = nn.Linear(config.text_config.hidden_size, len(config.domains))
        # The last row serves windows of no known domain. Without detection all labels compete, as they will in use.
        self._allowed = [config.allowed(own if config.detect_domain else None) for own in (*config.domain_names, None)]
        self.post_init()

    @classmethod
    def from_encoder(cls, name_or_path: str, **settings: Any) -> Self:
        """Put untrained heads on a pretrained encoder. `settings` are those of `IacosConfig`."""
        text_config, weights = load_encoder(name_or_path)
        model = cls(IacosConfig(text_config=text_config, provenance={"base_model": hub_id(name_or_path)}, **settings))
        model.tokenizer_source = partial(AutoTokenizer.from_pretrained, name_or_path)
        copy_weights(weights, model.encoder)
        return model

    def with_labels(self, categories: list[str], **settings: Any) -> Self:
        """A copy for other categories, with every weight that still applies. `settings` are those of `IacosConfig`."""
        config = copy.deepcopy(self.config)
        unlabelled: dict[str, Any] = {
            "domains": {},
            "detect_domain": False,
            "domain_priors": {},
            "sentence_priors": {},
            "aspect_boosts": {},
            "implicit_opinion_bias": 0.0,
            "domain_thresholds": {},
        }
        unlabelled["provenance"] = self.config.provenance | {"scores": {}}
        if self.config.calibration != list(UNCALIBRATED):
            unlabelled |= {"calibration": list(UNCALIBRATED), "threshold": IacosConfig.threshold}
        config.update(unlabelled | {"categories": list(categories)} | settings)
        model = type(self)(config)
        model.load_state_dict(carried_weights(self.state_dict(), self.config, config), strict=False)
        model.tokenizer_source = self.tokenizer_source
        return model.to(self.device)

    def suits_int8(self, layer: str) -> bool:
        in_head = isinstance(self.pair_head, InteractionHead) and layer.startswith("pair_head.")
        return in_head or super().suits_int8(layer)

    def _processor(self, tokenizer: PreTrainedTokenizerBase) -> IacosProcessor:
        return IacosProcessor(self.config, tokenizer)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        rare = [head.output for head in self.children() if isinstance(head, SpanSetClassifier)]
        if isinstance(self.pair_head, InteractionHead):
            rare.append(self.pair_head.extra_labels)
        if module in rare:
            init.constant_(module.get_parameter("bias"), _RARE_LOGIT)
        if module is self.tagger and isinstance(self.pair_head, InteractionHead):
            # Labels without opinions never say "not an opinion", so that has to be the starting belief.
            init.copy_(self.tagger.bias, torch.tensor([0.0 if tag == "O" else _RARE_LOGIT for tag in BIOES_TAGS]))
        if isinstance(module, InteractionHead):
            for name, value in module.constants().items():
                init.copy_(module.get_buffer(name), value)

    def tag(self, input_ids: Tensor, attention_mask: Tensor, slot_positions: Tensor) -> tuple[Tensor, Tensor]:
        """Encode (Eq. 1) and tag (Eq. 2). A word is represented by its first piece.

        Args:
            input_ids, attention_mask: `(n_windows, n_tokens)`.
            slot_positions: The token of [IA], of [IO] and of each word, `(n_windows, n_slots)`.

        Returns:
            States `(n_windows, n_slots, hidden)` and tag logits `(n_windows, n_slots, 9)`. With `detect_domain`,
            each slot's vote for each domain follows its tag logits.
        """
        windows = torch.arange(input_ids.shape[0], device=input_ids.device)[:, None]
        embeddings = self.encoder.get_input_embeddings()(input_ids)
        if self.training and self.config.piece_dropout:
            embeddings = embeddings * (torch.rand_like(embeddings[..., :1]) >= self.config.piece_dropout)
        if self.implicit_tokens is not None:
            where = (windows, slot_positions[:, :FIRST_WORD_SLOT])
            embeddings = embeddings.index_put(where, self.implicit_tokens.weight)
        tokens = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0]
        states = self.dropout(tokens[windows, slot_positions])
        logits = self.tagger(states)
        if self.config.detect_domain:
            logits = torch.cat([logits, self.domain_head(states)], dim=2)
        return states, logits.float()

    def classify(self, states: Tensor, pairs: Tensor) -> dict[str, Tensor]:
        """The pair head's outputs for `pairs` `(n_pairs, 5)`, among them `label_logits` `(n_pairs, n_labels)`."""
        return self.pair_head.outputs(states, pairs)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        slot_positions: Tensor,
        tags: Tensor | None = None,
        quads: Tensor | None = None,
        weights: Tensor | None = None,
        domains: Tensor | None = None,
        negative_source: NegativeSource | None = None,
    ) -> IacosOutput:
        """Tag the batch and, given labels, compute L1 + L2 + L3 + L4 (Eq. 16).

        Args:
            tags: Gold tags, `(n_windows, n_slots)`.
            quads: Gold `[aspect first, stop, opinion first, stop, category, sentiment]`, `(n_windows, n_quads, 6)`,
                padded with -1. An opinion or category of -1 is unknown.
            weights: How sure each quadruple is, `(n_windows, n_quads)`.
            domains: Each window's domain, or -1, `(n_windows,)`.
            negative_source: Builds Y⁻ from this pass's tag logits. Without it, only gold pairs are trained on.
        """
        states, logits = self.tag(input_ids, attention_mask, slot_positions)
        tag_logits, domain_votes = logits[..., : len(BIOES_TAGS)], logits[:, FIRST_WORD_SLOT:, len(BIOES_TAGS) :]
        if tags is None or quads is None or weights is None or domains is None:
            return IacosOutput(tag_logits=tag_logits)

        is_word, real = tags[:, FIRST_WORD_SLOT:] >= 0, quads[..., 0] >= 0
        word_counts, judge = is_word.sum(dim=1), partial(self.classify, states)
        allowed = torch.tensor(self._allowed, device=states.device)[domains]
        quads = torch.cat([real.nonzero()[:, :1], quads[real]], dim=1)
        quads, sources = fill_opinions(quads, tag_logits, word_counts, allowed, judge)
        targets, pairs = label_targets(quads, allowed, judge) * weights[real][sources, None], quads[:, :5]
        if negative_source is not None:
            pairs = torch.cat([pairs, negative_source(tag_logits.detach(), word_counts, pairs)])

        distinct, pair_targets = merged(pairs, targets, states.shape[1])
        losses = {
            "L1": tag_loss(tag_logits, tags),
            "L2": self.pair_head.loss(states, distinct, pair_targets, allowed[distinct[:, 0]]),
        }
        if self.config.multi_task:
            by_category = targets.unflatten(1, (-1, len(SENTIMENTS)))
            for name, head, spans, own in (
                ("L3", self.category_head, pairs[:, [0, 1, 2]], by_category.sum(dim=2)),
                ("L4", self.sentiment_head, pairs[:, [0, 3, 4]], by_category.sum(dim=1)),
            ):
                losses[name] = head.loss(states, *merged(spans, own, states.shape[1]))
        if self.config.detect_domain:
            votes = (domain_votes * is_word[..., None]).sum(dim=1) / word_counts[:, None]
            total = functional.cross_entropy(votes, domains, ignore_index=UNKNOWN, reduction="sum")
            losses["domain"] = _DOMAIN_LOSS_WEIGHT * total / len(votes)
        return IacosOutput(loss=torch.stack([*losses.values()]).sum(), tag_logits=tag_logits, losses=losses)
