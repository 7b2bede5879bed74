"""What every model of this package promises about its saved folder."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import numpy as np
import torch
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils.logging import set_tqdm_hook
from xxhash import xxh3_128

from absa_extract.core.inference import Arrays, Processor
from absa_extract.core.records import Record
from absa_extract.models.card import has_foreign_readme, write_model_card
from absa_extract.models.fast_path import FAST_PATH_FILES, MANIFEST, FastPath
from absa_extract.models.hub import model_files, push_model, with_metadata

logger = logging.getLogger(__name__)

FORMAT_VERSION = 3
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder")


def upgraded_format_version(version: int) -> int:
    """Every earlier format is a subset of this one, so a model is saved again in the current format."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model was saved with format_version {version}, and this absa_extract reads up to "
            f"{FORMAT_VERSION}. Upgrade absa_extract."
        )
    return FORMAT_VERSION


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def report_left_out(count: int, reasons: str) -> None:
    if count:
        logger.warning("Left out %d training tuples that this model cannot represent: %s.", count, reasons)


def pad(rows: Sequence[Sequence[Any]], value: float, *, width: int | None = None) -> np.ndarray:
    """Stack rows of numbers, or of `width` numbers each, filling the short rows with `value`."""
    lengths = np.array(list(map(len, rows)))
    shape = (len(rows), max(1, lengths.max()), *([width] if width else []))
    padded = np.full(shape, value, dtype=np.float32 if isinstance(value, float) else np.int64)
    if values := list(chain.from_iterable(rows)):
        padded[np.arange(shape[1]) < lengths[:, None]] = values
    return padded


class Example(Protocol):
    @property
    def piece_count(self) -> int: ...


class TrainableProcessor(Processor, Protocol):
    def examples(self, records: Sequence[Record]) -> Sequence[Example]: ...

    def collate(self, examples: Sequence[Any]) -> Arrays: ...


class AbsaModel(PreTrainedModel):
    """A model with the two network steps of the inference loop, `tag` and `classify`."""

    _supports_sdpa = True
    task: str  # The richest view of its tuples, "acos" or "asmote".
    fast_path: FastPath | None = None
    tokenizer_source: Any = None  # The tokenizer last used with the model, or a call that loads one.

    def make_processor(self, tokenizer: PreTrainedTokenizerBase) -> TrainableProcessor:
        self.tokenizer_source = tokenizer
        return self._processor(tokenizer)

    def _processor(self, tokenizer: PreTrainedTokenizerBase) -> TrainableProcessor:
        raise NotImplementedError

    def suits_int8(self, layer: str) -> bool:
        """Whether a linear layer's input is free of padding, and so the same to the last bit in any batch."""
        return "encoder" in layer.split(".")

    def fingerprint(self) -> str:
        """Equal only for models with the same weights."""
        digest = xxh3_128()
        for name, weights in self.state_dict().items():
            digest.update(f"{name} {weights.dtype} {weights.shape}".encode())
            digest.update(weights.cpu().reshape(-1).view(torch.uint8).numpy())
        return digest.hexdigest()

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a saved model. Missing weights are an error, where transformers would draw random ones."""
        # Mismatched sizes get our own error below.
        checked: dict[str, Any] = {"output_loading_info": True, "ignore_mismatched_sizes": True}
        previous_hook = set_tqdm_hook(_hide_loading_bar)
        try:
            loaded: Any = super().from_pretrained(*args, **(kwargs | checked))
        finally:
            set_tqdm_hook(previous_hook)
        model, report = loaded
        if missing := sorted(report["missing_keys"]):
            raise ValueError(
                f"{model.name_or_path} lacks {len(missing)} of the model's weights, such as {missing[0]}. Copy the "
                f"folder again or, to start from a plain encoder, call {cls.__name__}.from_encoder(...)."
            )
        if report["mismatched_keys"] and not kwargs.get("ignore_mismatched_sizes"):
            raise ValueError(
                f"The weights in {model.name_or_path} do not fit its configuration, such as "
                f"{min(report['mismatched_keys'])[0]}. Restore its config.json, or train a model with these settings."
            )
        if model.name_or_path:
            hub_options = {name: kwargs[name] for name in _HUB_OPTIONS if kwargs.get(name)}
            model.fast_path = FastPath.load(model.name_or_path, hub_options | {"token": kwargs.get("token")})
            model.tokenizer_source = partial(AutoTokenizer.from_pretrained, model.name_or_path, **hub_options)
        return loaded if kwargs.get("output_loading_info") else model

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        super().save_pretrained(save_directory, *args, **kwargs)
        if (config := Path(save_directory) / "config.json").exists():
            # safetensors lets only the owner read its files, so no other account could load the model.
            for weights in config.parent.glob("model*.safetensors"):
                shutil.copymode(config, weights)
            if self.fast_path and self.fast_path.fits(self):
                self.fast_path.save(config.parent)
            elif (config.parent / MANIFEST).exists():  # These graphs were made from the model that was just replaced.
                for name in FAST_PATH_FILES:
                    (config.parent / name).unlink(missing_ok=True)
            if not has_foreign_readme(config.parent):
                write_model_card(config.parent, self.config)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        tokenizer: Any = None,
        tags: str | Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        max_shard_size: int | str | None = None,
        **options: Any,
    ) -> Any:
        """Upload the weights, the tokenizer and a card in one commit.

        Args:
            tokenizer: By default, the one that the model was loaded, trained or used with.
            tags: Added to the card's tags, as are those of `add_model_tags`.
            metadata: Other entries of the card's header, such as `license`.
            options: `private`, `revision`, `token`, `commit_message`, `commit_description` and `create_pr`.
        """
        tokenizer = self.tokenizer_source if tokenizer is None else tokenizer
        if tokenizer is None:
            raise ValueError("This model does not know its tokenizer. Call push_to_hub(repo_id, tokenizer=tokenizer).")
        if isinstance(tokenizer, partial):
            tokenizer = tokenizer(token=options.get("token"))
        with TemporaryDirectory() as folder:
            tokenizer.save_pretrained(folder)
            self.save_pretrained(folder, **({"max_shard_size": max_shard_size} if max_shard_size else {}))
            card = with_metadata(Path(folder, "README.md").read_text(encoding="utf-8"), tags=self.model_tags)
            card = with_metadata(card, tags=tags, **(metadata or {}))
            return push_model(model_files(Path(folder)), card, repo_id, **options)


def _hide_loading_bar(factory: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return factory(*args, **{**kwargs, "disable": True})
