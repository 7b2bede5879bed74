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
from absa_extract.models.iacos.pair_features import PairFeatures
from absa_extract.models.iacos.pairs import FIRST_WORD_SLOT, UNKNOWN, UNMARKED
from absa_extract.models.iacos.paper_head import SpanSetClassifier
from absa_extract.models.iacos.processing import IacosProcessor
from absa_extract.models.iacos.relabelling import carried_weights, start_from_names
from absa_extract.models.iacos.scores import UNCALIBRATED
from absa_extract.models.iacos.targets import (
    distinct_rows,
    fill_spans,
    label_targets,
    merged,
    tag_loss,
    with_facts_tagged,
)
from absa_extract.models.iacos.vector_head import VectorHead

# (tag logits, word counts, gold pairs) -> negative pairs
NegativeSource = Callable[[Tensor, Tensor, Tensor], Tensor]

_PAIR_HEADS: dict[str, Callable[[IacosConfig], nn.Module]] = {
    "paper": lambda config: SpanSetClassifier(config, len(config.labels)),
    "interaction": InteractionHead,
    "vector": VectorHead,
}
_RARE_LOGIT = -3.0  # Outputs that are nearly always "no" start here.
_DOMAIN_LOSS_WEIGHT = 0.2  # One sentence often cannot tell, and its noise should not drown the other losses.


@dataclass
class IacosOutput(ModelOutput):
    """`loss` is the sum of `losses`, which holds the paper's L1 to L4 by name.

    With the vector head, `vectors` has the vector of each gold quadruple, `(n_quads, vector size)`.
    """

    loss: Tensor | None = None
    tag_logits: Tensor | None = None
    losses: dict[str, Tensor] | None = None
    vectors: Tensor | None = None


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
        if config.domain_tokens:
            self.domain_tokens = nn.Embedding(len(config.domains) + 1, embedding_size)
        self.dropout = nn.Dropout(config.dropout)
        self.tagger = nn.Linear(config.text_config.hidden_size, len(BIOES_TAGS))
        self.pair_head: Any = _PAIR_HEADS[config.pair_head](config)
        if config.multi_task:
            self.category_head = SpanSetClassifier(config, len(config.label_categories))
            self.sentiment_head = SpanSetClassifier(config, len(SENTIMENTS))
        if config.detect_domain:
            self.domain_head = nn.Linear(config.text_config.hidden_size, len(config.domains))
        # The last row serves windows of no known domain. Without detection all labels compete, as they will in use.
        self._allowed = [
            config.allowed(name if config.detect_domain else None) for name in (*config.domain_names, None)
        ]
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
        """A copy for other categories, with every weight that still applies. `settings` are those of `IacosConfig`.

        If this model reads names, a new category starts from the vector of its name.
        """
        config = copy.deepcopy(self.config)
        forgotten: dict[str, Any] = {"domains": {}, "domain_thresholds": {}, "categories": list(categories)}
        forgotten |= dict.fromkeys(["detect_domain", "domain_tokens"], False)
        forgotten["provenance"] = self.config.provenance | {"scores": {}}
        if self.config.calibration != list(UNCALIBRATED):
            forgotten |= {"calibration": list(UNCALIBRATED), "threshold": IacosConfig.threshold}
        config.update(forgotten | settings)
        model = type(self)(config)
        model.load_state_dict(carried_weights(self.state_dict(), self.config, config), strict=False)
        model.tokenizer_source = source = self.tokenizer_source
        if config.reads_names and source is not None:
            tokenizer = source() if isinstance(source, partial) else source
            start_from_names(model, model._processor(tokenizer).names, self.config.categories)
        return model.to(self.device)

    def suits_int8(self, layer: str) -> bool:
        in_head = isinstance(self.pair_head, PairFeatures) and layer.startswith("pair_head.")
        return in_head or super().suits_int8(layer)

    def _processor(self, tokenizer: PreTrainedTokenizerBase) -> IacosProcessor:
        return IacosProcessor(self, tokenizer)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        rare = [head.output for head in self.children() if isinstance(head, SpanSetClassifier)]
        if isinstance(self.pair_head, PairFeatures):
            rare.append(self.pair_head.extra_labels)
        if module in rare:
            init.constant_(module.get_parameter("bias"), _RARE_LOGIT)
        if module is self.tagger and isinstance(self.pair_head, PairFeatures):
            # Labels without opinions never say "not an opinion", so that has to be the starting belief.
            init.copy_(self.tagger.bias, torch.tensor([0.0 if tag == "O" else _RARE_LOGIT for tag in BIOES_TAGS]))
        if isinstance(module, PairFeatures):
            for name, value in module.constants().items():
                init.copy_(module.get_buffer(name), value)

    def tag(
        self, input_ids: Tensor, attention_mask: Tensor | None, slot_positions: Tensor, domain_ids: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Encode (Eq. 1) and tag (Eq. 2). A word is represented by its first piece.

        Args:
            input_ids, attention_mask: `(n_windows, n_tokens)`.
            slot_positions: The token of [IA], of [IO] and of each word, `(n_windows, n_slots)`.
            domain_ids: With `domain_tokens`, the row of each window's token, `(n_windows,)`.

        Returns:
            States `(n_windows, n_slots, hidden)` and tag logits `(n_windows, n_slots, 9)`. With `detect_domain`,
            each slot's vote for each domain follows its tag logits.
        """
        windows = torch.arange(input_ids.shape[0], device=input_ids.device)[:, None]
        embeddings = self.encoder.get_input_embeddings()(input_ids)
        if self.training and self.config.piece_dropout:
            embeddings = embeddings * (torch.rand_like(embeddings[..., :1]) >= self.config.piece_dropout)
        if self.implicit_tokens is not None:
            implicit = self.implicit_tokens.weight
            if domain_ids is not None:
                implicit = implicit + self.domain_tokens(domain_ids)[:, None]
            embeddings = embeddings.index_put((windows, slot_positions[:, :FIRST_WORD_SLOT]), implicit)
        tokens = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0]
        states = tokens[windows, slot_positions]
        if isinstance(self.pair_head, VectorHead):  # For this head, the implicit slots stand for the whole window.
            is_implicit = torch.arange(states.shape[1], device=states.device)[:, None] < FIRST_WORD_SLOT
            states = states + is_implicit * _mean(tokens, attention_mask)[:, None]
        states = self.dropout(states)
        logits = self.tagger(states)
        if self.config.detect_domain:
            logits = torch.cat([logits, self.domain_head(states)], dim=2)
        return states, logits.float()

    def classify(self, states: Tensor, pairs: Tensor, **category_vectors: Tensor) -> dict[str, Tensor]:
        """The pair head's outputs for `pairs` `(n_pairs, 5)`. The vector head also takes `category_vectors`."""
        return self.pair_head.outputs(states, pairs, **category_vectors)

    def read_names(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """The vector head's unit vector for each short text, `(n_texts, meaning_size)`."""
        embeddings = self.encoder.get_input_embeddings()(input_ids)
        tokens = self.encoder(inputs_embeds=embeddings, attention_mask=attention_mask)[0]
        return self.pair_head.meaning_of_names(_mean(torch.cat([tokens, embeddings], dim=2), attention_mask))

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
        domain_ids: Tensor | None = None,
        facts: Tensor | None = None,
        sentiments: Tensor | None = None,
    ) -> IacosOutput:
        """Tag the batch and, given labels, compute L1 + L2 + L3 + L4 (Eq. 16).

        Args:
            tags: Gold tags, `(n_windows, n_slots)`.
            quads: Gold `[aspect first, stop, opinion first, stop, category, sentiment]`, `(n_windows, n_quads, 6)`,
                padded with -1. An opinion or category of -1 is unknown.
            weights: How sure each quadruple is, `(n_windows, n_quads)`.
            domains: Each window's domain, or -1, `(n_windows,)`.
            negative_source: Builds Y⁻ from this pass's tag logits. Without it, only gold pairs are trained on.
            facts: For the vector head, how likely each opinion span states a fact, or -1, `(n_windows, n_quads)`.
            sentiments: For the vector head, how likely each window holds each sentiment, `(n_windows, 3)`.
        """
        schemes = domains  # The domain whose categories compete in each window.
        if domain_ids is not None and domains is not None:
            schemes = torch.where(domain_ids > 0, domain_ids - 1, domains)
            hidden = torch.rand(len(domains), device=domains.device) < self.config.domain_dropout * self.training
            domain_ids = domain_ids * ~(hidden & (domains != UNKNOWN))
            domains = torch.where(domain_ids > 0, UNKNOWN, domains)  # A domain that is told is not detected.
        states, logits = self.tag(input_ids, attention_mask, slot_positions, domain_ids)
        tag_logits, domain_votes = logits[..., : len(BIOES_TAGS)], logits[:, FIRST_WORD_SLOT:, len(BIOES_TAGS) :]
        if tags is None or quads is None or weights is None or domains is None:
            return IacosOutput(tag_logits=tag_logits)

        is_word, real = tags[:, FIRST_WORD_SLOT:] >= 0, quads[..., 0] >= 0
        word_counts, judge = is_word.sum(dim=1), partial(self.classify, states)
        allowed = torch.tensor(self._allowed, device=states.device)[schemes]
        given = torch.cat([real.nonzero()[:, :1], quads[real]], dim=1)
        quads, sources = fill_spans(given, tag_logits, word_counts, allowed, judge)
        weights, pairs = weights[real][sources], quads[:, :5]
        if negative_source is not None:
            pairs = torch.cat([pairs, negative_source(tag_logits.detach(), word_counts, pairs)])

        vectors = None
        if facts is not None and sentiments is not None:
            found = (given[sources, 3] == UNMARKED) & (quads[:, 3] >= FIRST_WORD_SLOT)
            tags = with_facts_tagged(tags, quads[found][:, [0, 3, 4]])
            facts = facts[real][sources].masked_fill(found, 1)
            distinct, rows = distinct_rows(pairs, states.shape[1])
            outputs, rows = judge(distinct), rows[: len(quads)]
            losses = self.pair_head.losses(outputs, rows, quads[:, 5:], weights, facts, allowed[distinct[:, 0]])
            losses["window"] = self.pair_head.window_loss(states, sentiments)
            vectors = outputs["vectors"][rows.new_empty(len(given)).index_put((sources,), rows)]
        else:
            losses = self._label_losses(states, pairs, label_targets(quads, allowed, judge) * weights[:, None], allowed)
        losses = {"L1": tag_loss(tag_logits, tags)} | losses
        if self.config.detect_domain:
            total = functional.cross_entropy(
                _mean(domain_votes, is_word), domains, ignore_index=UNKNOWN, reduction="sum"
            )
            losses["domain"] = _DOMAIN_LOSS_WEIGHT * total / len(domains)
        loss = torch.stack([*losses.values()]).sum()
        return IacosOutput(loss=loss, tag_logits=tag_logits, losses=losses, vectors=vectors)

    def _label_losses(self, states: Tensor, pairs: Tensor, targets: Tensor, allowed: Tensor) -> dict[str, Tensor]:
        """L2 to L4, for the heads that score category and sentiment as one label."""
        distinct, pair_targets = merged(pairs, targets, states.shape[1])
        losses = {"L2": self.pair_head.loss(states, distinct, pair_targets, allowed[distinct[:, 0]])}
        if self.config.multi_task:
            by_category = targets.unflatten(1, (-1, len(SENTIMENTS)))
            for name, head, spans, span_targets in (
                ("L3", self.category_head, pairs[:, [0, 1, 2]], by_category.sum(dim=2)),
                ("L4", self.sentiment_head, pairs[:, [0, 3, 4]], by_category.sum(dim=1)),
            ):
                losses[name] = head.loss(states, *merged(spans, span_targets, states.shape[1]))
        return losses


def _mean(values: Tensor, mask: Tensor | None) -> Tensor:
    """The mean of each row's unmasked places: `(n_rows, n_places, size)` to `(n_rows, size)`."""
    if mask is None:
        return values.mean(dim=1)
    return (values * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
