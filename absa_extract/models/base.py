"""What every model of this package promises about its saved folder."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils.logging import set_tqdm_hook

from absa_extract.core.inference import Arrays, Processor
from absa_extract.core.records import Record

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def check_format_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model was saved with format_version {version}, and this absa_extract reads up to "
            f"{FORMAT_VERSION}. Upgrade absa_extract."
        )


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def report_left_out(count: int, reasons: str) -> None:
    if count:
        logger.warning(
            "Left out %d training tuples that this model cannot represent: %s.",
            count,
            reasons,
        )


def pad(rows: Sequence[Sequence[Any]], value: int, *, width: int | None = None) -> np.ndarray:
    """Stack rows of integers, or of `width` integers each, filling the short rows with `value`."""
    shape = (len(rows), max(1, *map(len, rows)), *([width] if width else []))
    padded = np.full(shape, value, dtype=np.int64)
    for index, row in enumerate(rows):
        if row:
            padded[index, : len(row)] = row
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
    task: str  # the richest view of its tuples: "acos" or "asmote"

    def make_processor(self, tokenizer: PreTrainedTokenizerBase) -> TrainableProcessor:
        raise NotImplementedError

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
        return loaded if kwargs.get("output_loading_info") else model

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        super().save_pretrained(save_directory, *args, **kwargs)
        if (config := Path(save_directory) / "config.json").exists():
            # safetensors lets only the owner read its files, so no other account could load the model.
            for weights in config.parent.glob("model*.safetensors"):
                shutil.copymode(config, weights)


def _hide_loading_bar(factory: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return factory(*args, **{**kwargs, "disable": True})
