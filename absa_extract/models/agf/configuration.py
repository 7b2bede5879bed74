"""The settings of an AGF model."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig

from absa_extract.models.base import FORMAT_VERSION, check_choice, upgraded_format_version
from absa_extract.models.encoder import as_encoder_config


@strict
class AgfConfig(PreTrainedConfig):
    """Configuration of `AgfModel`.

    The paper's encoders are BiLSTM_EMB (word vectors), BERT (`…_bilstm=False`) and BiLSTM_BERT.

    Args:
        text_config: The pretrained encoder's configuration, or `None` for word vectors.
        vector_count, vector_size: The shape of the word vector table.
        variant: `"agf"` trains opinions and sentiment jointly; `"agf-p"` trains them apart, with no
            attention; `"agf-t"` takes its sentiment from the joint model and its opinions from the lone tagger.
        attention_input: What Sequence Labeling Attention reads: `"logits"` or, in the _S forms, `"probabilities"`.
        freeze_encoder: Keep the pretrained weights fixed, as the B forms do. Word vectors are always fixed.
        tagger_bilstm, sentiment_bilstm: Put a BiLSTM over the pretrained encoder. Word vectors always get one.
        threshold: A triplet is kept if its sentiment's probability is above this. The paper keeps all.
        dropout: Before and after each BiLSTM.
        lowercase: Lower-case words before tokenising.
        max_pieces: The most word pieces in one window.
        provenance: What the model card tells: the base model, the data and the scores.
        format_version: Version of the saved folder's layout.
    """

    model_type = "agf"
    sub_configs = {"text_config": AutoConfig}  # noqa: RUF012

    text_config: Any = None
    vector_count: int = 2
    vector_size: int = 300
    variant: str = "agf-t"
    attention_input: str = "logits"
    freeze_encoder: bool = False
    tagger_bilstm: bool = True
    sentiment_bilstm: bool = False
    threshold: float | int = 0.0
    dropout: float | int = 0.5
    lowercase: bool = True
    max_pieces: int = 128
    provenance: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        self.format_version = upgraded_format_version(self.format_version)
        check_choice("variant", self.variant, ("agf", "agf-p", "agf-t"))
        check_choice("attention_input", self.attention_input, ("logits", "probabilities"))
        self.text_config = as_encoder_config(self.text_config)
        super().__post_init__(**kwargs)

    @property
    def word_size(self) -> int:
        return self.vector_size if self.text_config is None else self.text_config.hidden_size

    @property
    def frozen(self) -> bool:
        return self.freeze_encoder or self.text_config is None
