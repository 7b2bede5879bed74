"""The AGF networks (Wang et al., 2021), saved together as one model."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from absa_extract.core.inference import Options
from absa_extract.core.mentions import find_mentions
from absa_extract.models.agf.configuration import AgfConfig
from absa_extract.models.agf.layers import (
    SentimentClassifier,
    Tagger,
    WordEmbedder,
    sequence_labeling_attention,
    word_mask,
)
from absa_extract.models.agf.processing import MARKERS, AgfProcessor
from absa_extract.models.agf.vectors import read_vectors, vector_tokenizer
from absa_extract.models.base import AbsaModel
from absa_extract.models.card import hub_id
from absa_extract.models.encoder import copy_weights, load_encoder


class AgfModel(AbsaModel):
    """Tags aspects; then, for each aspect marked in its sentence, tags opinions and classifies sentiment.

    `networks` holds `aspects`, `opinions` and `sentiment`. AGF-t adds `guide`, the jointly trained
    opinion tagger, which only steers the attention.
    """

    config_class = AgfConfig
    config: AgfConfig
    task = "asmote"

    def __init__(self, config: AgfConfig) -> None:
        super().__init__(config)
        self.fixed_embedder = WordEmbedder(config) if config.frozen else None
        taggers = ["aspects", "opinions", *(["guide"] if config.variant == "agf-t" else [])]
        self.networks = nn.ModuleDict({name: Tagger(config) for name in taggers})
        self.networks["sentiment"] = SentimentClassifier(config)
        self.post_init()

    @classmethod
    def from_encoder(cls, name_or_path: str, **settings: Any) -> Self:
        """Start every network from a pretrained encoder. `settings` are those of `AgfConfig`."""
        text_config, weights = load_encoder(name_or_path)
        model = cls(AgfConfig(text_config=text_config, provenance={"base_model": hub_id(name_or_path)}, **settings))
        model.tokenizer_source = partial(AutoTokenizer.from_pretrained, name_or_path)
        for module in model.modules():
            if isinstance(module, WordEmbedder):
                copy_weights(weights, module.encoder)
        return model

    @classmethod
    def from_vectors(
        cls, path: str | Path, texts: Iterable[str] = (), **settings: Any
    ) -> tuple[Self, PreTrainedTokenizerBase]:
        """Build the BiLSTM form, and its tokenizer, on a GloVe-format file.

        Args:
            texts: Their words are kept even if they are rare in the file.
        """
        words, table = read_vectors(Path(path), texts, lowercase=AgfConfig(**settings).lowercase)
        model = cls(AgfConfig(vector_count=len(table), vector_size=table.shape[1], **settings))
        copy_weights({"weight": torch.from_numpy(table)}, model.get_submodule("fixed_embedder.encoder"))
        model.tokenizer_source = vector_tokenizer(words)
        return model, model.tokenizer_source

    def _processor(self, tokenizer: PreTrainedTokenizerBase) -> AgfProcessor:
        return AgfProcessor(self.config, tokenizer)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_bounds: Tensor,
        aspects: Tensor | None = None,
        networks: Mapping[str, nn.Module] | None = None,
    ) -> dict[str, Tensor]:
        """Run the first stage on plain sentences or, given `aspects`, the second on marked ones.

        Args:
            input_ids, attention_mask: `(n, n_tokens)`.
            word_bounds: Where each word's pieces start and the last word's end, `(n, n_words + 1)`.
            aspects: Rows of `[window, first, stop]`, counted in the marked sentence, `(n, 3)`.
            networks: Run only these, as a stage of training does.

        Returns:
            `tag_logits` `(n, n_words, 3)`; in the second stage also `sentiment_logits` `(n, 3)`
            and, unless this is AGF-p, `attention` `(n, n_words)`.
        """
        running = dict(self.networks.items() if networks is None else networks.items())
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask, "word_bounds": word_bounds}
        with torch.no_grad():
            fixed_words = None if self.fixed_embedder is None else self.fixed_embedder(**inputs)
        if aspects is None:
            return {"tag_logits": running["aspects"](inputs, fixed_words)}

        outputs = {}
        if "opinions" in running:
            outputs["tag_logits"] = running["opinions"](inputs, fixed_words)
        if "sentiment" in running:
            if self.config.variant != "agf-p":
                guide = running["guide"](inputs, fixed_words) if "guide" in running else outputs["tag_logits"]
                from_probabilities = self.config.attention_input == "probabilities"
                outputs["attention"] = sequence_labeling_attention(
                    guide, word_mask(word_bounds), from_probabilities=from_probabilities
                )
            outputs["sentiment_logits"] = running["sentiment"](
                inputs, fixed_words, aspects[:, 1:], outputs.get("attention")
            )
        return outputs

    def tag(self, **inputs: Tensor) -> tuple[None, Tensor]:
        """Stage one. The second stage encodes the sentence anew, so there is no state to pass on."""
        return None, self(**inputs)["tag_logits"]

    def classify(self, state: None, **marked: Tensor) -> dict[str, Tensor]:
        """Stage two."""
        return self(**marked)

    @torch.inference_mode()
    def attention(self, tokenizer: PreTrainedTokenizerBase, text: str, aspect: str) -> list[tuple[str, float]]:
        """Each word of the marked sentence with its weight α, for the first mention of `aspect`."""
        if self.config.variant == "agf-p":
            raise ValueError("AGF-p has no attention. Use the variant agf or agf-t.")
        processor = self.make_processor(tokenizer)
        [windows] = processor.cutter.cut_around([text], [find_mentions(text, [aspect])[0][:1]])
        if not windows:
            raise ValueError(f"The aspect {aspect!r} is not in the text {text!r:.200}.")
        marked = next(processor.propose(windows, None, Options()))
        outputs = self.eval()(**{name: torch.as_tensor(array, device=self.device) for name, array in marked.items()})

        words = [text[word.start : word.end] for word in windows[0].words]
        _, first, stop = marked["aspects"][0]
        words.insert(first - 1, MARKERS[0])
        words.insert(stop, MARKERS[1])
        return list(zip(words, outputs["attention"][0].tolist(), strict=True))
