"""Any Hugging Face encoder and its tokenizer, seen word by word."""

import copy
import inspect
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import torch
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, PreTrainedConfig, PreTrainedTokenizerBase

from absa_extract.core.inference import Arrays
from absa_extract.core.windows import Pieces, WindowCutter
from absa_extract.models.base import pad

# Special tokens, implicit tokens or markers, and the two positions that RoBERTa skips.
_RESERVED_POSITIONS = 8


def build_encoder(config: PreTrainedConfig) -> Any:
    """An untrained encoder without the pooler, which no head here uses."""
    model_class: Any = MODEL_MAPPING[type(config)]
    has_pooler = "add_pooling_layer" in inspect.signature(model_class).parameters
    return AutoModel.from_config(config, **({"add_pooling_layer": False} if has_pooler else {}))


def as_encoder_config(value: Any) -> Any:
    """The encoder's configuration, which config.json holds as a dict."""
    return AutoConfig.for_model(**{"model_type": "bert"} | value) if isinstance(value, dict) else value


def load_encoder(name_or_path: str) -> tuple[PreTrainedConfig, dict[str, torch.Tensor]]:
    """The configuration and float32 weights of a pretrained encoder."""
    if AutoConfig.from_pretrained(name_or_path).is_encoder_decoder:
        raise ValueError(f"{name_or_path} is an encoder-decoder. Name an encoder, such as FacebookAI/roberta-base.")
    encoder = AutoModel.from_pretrained(name_or_path, dtype=torch.float32)
    # Nesting the live config in another would make this encoder ignore its attention mask.
    config = copy.deepcopy(encoder.config)
    config.name_or_path = ""  # It may be a local path, which should not be saved.
    return config, encoder.state_dict()


def copy_weights(weights: dict[str, torch.Tensor], encoder: torch.nn.Module) -> None:
    encoder.load_state_dict({name: weights[name] for name in encoder.state_dict()})


class WordTokenizer:
    """Turns words into pieces, and the pieces of several windows into padded encoder input."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers builds when the files are missing
            raise ValueError("The tokenizer has no vocabulary. Restore tokenizer.json in the model's folder.")
        self._tokenizer = tokenizer
        self.filler_id: int = tokenizer.unk_token_id or tokenizer.pad_token_id or 0
        self._pad_id: int = tokenizer.pad_token_id or 0
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._prefix = ids[: special.index(0)]
        self._suffix = ids[len(ids) - special[::-1].index(0) :]

    def __call__(self, forms: list[str]) -> list[list[int]]:
        # The space makes byte-level vocabularies use their word-initial pieces.
        encoded = self._tokenizer([f" {form}" for form in forms], add_special_tokens=False, verbose=False)
        return [ids or [self.filler_id] for ids in encoded["input_ids"]]

    def cutter(self, encoder_config: Any, *, max_pieces: int, lowercase: bool) -> WindowCutter:
        if positions := getattr(encoder_config, "max_position_embeddings", None):
            max_pieces = min(max_pieces, positions - _RESERVED_POSITIONS)
        return WindowCutter(self, max_pieces=max_pieces, lowercase=lowercase)

    def inputs(self, sentences: Sequence[Sequence[Pieces]]) -> tuple[Arrays, list[list[int]]]:
        """`input_ids` and `attention_mask`, and per sentence where each word starts and the last one ends."""
        ids = [[*self._prefix, *chain.from_iterable(words), *self._suffix] for words in sentences]
        arrays = {"input_ids": pad(ids, self._pad_id), "attention_mask": pad([[1] * len(row) for row in ids], 0)}
        return arrays, [list(accumulate(map(len, words), initial=len(self._prefix))) for words in sentences]
