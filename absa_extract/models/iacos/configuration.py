"""The settings and labels of an iACOS model."""

from collections.abc import Hashable, Sequence
from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from absa_extract.core.inference import Options
from absa_extract.core.records import SENTIMENTS
from absa_extract.models.base import FORMAT_VERSION, check_choice, upgraded_format_version
from absa_extract.models.encoder import as_encoder_config

# Format 2 could hold these hand-set adjustments of the decoding. They have no weights, so a model opens without them.
_DROPPED_SETTINGS = ("domain_priors", "sentence_priors", "aspect_boosts", "implicit_opinion_bias", "category_floor")


@strict
class IacosConfig(PreTrainedConfig):
    """Configuration of `IacosModel`.

    Args:
        text_config: The encoder's configuration.
        categories: Category names. With none, the model predicts sentiment alone.
        domains: The categories of each domain that `domain=` can name. A domain with none gives `category: None`.
        detect_domain: Learn to tell the domains apart, and pick one for each text when `domain=` names none.
        domain_tokens: Tell the encoder the domain that `domain=` names, so that it can follow that domain's labels.
        domain_dropout: The share of training windows whose domain the encoder is not told.
        reads_names: Whether the vector head was trained to compare tuples with names, as `categories=` needs.
        calibration: Slope and intercept of the Platt scaling of scores. `AbsaTrainer` can fit them on dev.
        threshold: A tuple is kept if it scores above this. `AbsaTrainer` tunes it on dev.
        domain_thresholds: Take the place of `threshold` when `domain=` names one of them.
        pair_head: `"paper"` is Eq. 4 to 6; `"interaction"` also sees roles, distance and the words between;
            `"vector"` sees the same, finds stated facts, and scores a tuple apart from its category.
        implicit_tokens: Append [IA] and [IO]. Without them, the first token stands for both.
        attention: Pool with multi-head attention in the paper's classifiers. Without it, take the mean.
        attention_heads: Heads of that attention.
        multi_task: Train the auxiliary category and sentiment classifiers (L3 and L4).
        negatives: Where negative pairs come from: `"adaptive"` (the tagger), `"random"` tags, or `"none"`.
        gold_span_negatives: Also pair up the gold spans when building negatives. The paper does not.
        max_negatives: The most negative pairs in one batch.
        rescale_label_losses: Weigh the paper's multi-label losses by a quarter of their label count.
            Plain means are so small that they take hundreds of epochs to converge.
        pair_size: Width of the interaction head or the vector head.
        meaning_size: Width of the vectors that tuples and names are compared by, at most the encoder's.
        label_smoothing: Of those two heads' labels.
        dropout: On the encoder's output and inside the heads.
        piece_dropout: The share of word pieces that are blanked in training, so that labels rest on context too.
        lowercase: Lower-case words before tokenising. The ACOS corpora have no capitals to learn from.
        max_pieces: The most word pieces in one window.
        provenance: What the model card tells: the base model, the data and the scores.
        format_version: Version of the saved folder's layout.
    """

    model_type = "iacos"
    sub_configs = {"text_config": AutoConfig}  # noqa: RUF012

    text_config: Any = None
    categories: list[str] = field(default_factory=list)
    domains: dict[str, list[str]] = field(default_factory=dict)
    detect_domain: bool = False
    domain_tokens: bool = False
    domain_dropout: float | int = 0.3
    reads_names: bool = False
    calibration: list[float] = field(default_factory=lambda: [1.0, 0.0])
    threshold: float | int = 0.5
    domain_thresholds: dict[str, float] = field(default_factory=dict)
    pair_head: str = "interaction"
    implicit_tokens: bool = True
    attention: bool = True
    attention_heads: int = 8
    multi_task: bool = True
    negatives: str = "adaptive"
    gold_span_negatives: bool = True
    max_negatives: int = 4096
    rescale_label_losses: bool = True
    pair_size: int = 384
    meaning_size: int = 384
    label_smoothing: float | int = 0.05
    dropout: float | int = 0.1
    piece_dropout: float | int = 0.0
    lowercase: bool = True
    max_pieces: int = 128
    provenance: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        self.format_version = upgraded_format_version(self.format_version)
        check_choice("pair_head", self.pair_head, ("paper", "interaction", "vector"))
        check_choice("negatives", self.negatives, ("adaptive", "random", "none"))
        if self.detect_domain and not self.domains:
            raise ValueError("detect_domain needs domains to choose from. Pass domains={name: categories, ...}.")
        self.text_config = as_encoder_config(self.text_config or {})
        if (self.domain_tokens or self.pair_head == "vector") and not self.implicit_tokens:
            raise ValueError("domain_tokens and the vector head both need implicit_tokens.")
        if self.pair_head == "vector" and self.multi_task:
            raise ValueError("The vector head learns categories and sentiments apart already. Pass multi_task=False.")
        super().__post_init__(**{name: value for name, value in kwargs.items() if name not in _DROPPED_SETTINGS})

    def threshold_for(self, options: Options) -> float:
        default = self.domain_thresholds.get(options.domain or "", self.threshold)
        return default if options.threshold is None else options.threshold

    @property
    def domain_names(self) -> list[str]:
        """In the order of the domain head's outputs. It is sorted, since config.json keeps no order of keys."""
        return sorted(self.domains)

    @property
    def label_categories(self) -> list[str | None]:
        """The categories, and then `None` if some tuples are to have no category."""
        all_named = self.categories and all(self.domains.values()) and self.pair_head != "vector"
        return [*self.categories, *([] if all_named else [None])]

    @property
    def labels(self) -> Sequence[tuple[str | None, str | None]]:
        """The pair head's outputs in order: category × sentiment, or for the vector head the categories alone."""
        sentiments = (None,) if self.pair_head == "vector" else SENTIMENTS
        return [(category, sentiment) for category in self.label_categories for sentiment in sentiments]

    @property
    def label_parts(self) -> tuple[list[Hashable], list[list[int]]]:
        """What each row of the head's `parts` stands for, and for each label the rows that sum to its weights.

        `DISPLAY#QUALITY, negative` adds those of its entity, attribute, category, sentiment and itself,
        so that rare labels borrow evidence from their relatives.
        """
        joint = self.pair_head != "vector"
        rows: dict[Hashable, int] = {("sentiment", name): row for row, name in enumerate(SENTIMENTS) if joint}
        parts = []
        for category, sentiment in self.labels:
            entity, _, attribute = (category or "").partition("#")
            names: dict[str, Hashable] = {"entity": entity, "attribute": attribute, "category": category}
            if joint:
                names |= {"sentiment": sentiment, "label": (category, sentiment)}
            elif category is None:  # "none" has no relatives
                names["attribute"] = None
            parts.append([rows.setdefault(name, len(rows)) for name in names.items()])
        return list(rows), parts

    def allowed(self, domain: str | None) -> list[bool]:
        """Which of `labels` belong to `domain`. With no domain, all categories do."""
        uncategorised = [] if all(self.domains.values()) else [None]
        categories = set([*self.categories, *uncategorised] if domain is None else self.domains[domain]) or {None}
        return [category in categories for category, _ in self.labels]

    def domain_id(self, domain: str | None) -> int:
        """The row of the domain's token. Row 0 says nothing, and also serves a catch-all domain without categories."""
        return self.domain_names.index(domain) + 1 if domain and self.domains.get(domain) else 0
