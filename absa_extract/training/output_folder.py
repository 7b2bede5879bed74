"""The folder that a run saves its model in. Files that this package did not write are never replaced or deleted."""

import hashlib
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

import torch
from transformers import PreTrainedTokenizerBase

from absa_extract.models.architectures import ARCHITECTURES
from absa_extract.models.base import AbsaModel
from absa_extract.models.card import has_foreign_readme
from absa_extract.models.hub import model_files

UNFINISHED = "unfinished-run"
_WORK_NAME = re.compile(r"[0-9a-f]{16}(\.jsonl.*)?")


def work_path(unfinished: Path, *inputs: object) -> Path:
    """Where to keep work in progress, so that only a run with the same `inputs` finds it again."""
    return unfinished / hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]


def require_free(output: Path, *, overwrite: bool) -> None:
    """Refuse a folder that is in use. With `overwrite`, refuse only one where saving would replace a foreign file."""
    if not output.exists():
        return
    if not overwrite and any(path.name != UNFINISHED for path in output.iterdir()):
        raise ValueError(f"{output} is not empty. Choose another folder, or pass --overwrite.")
    if (files := model_files(output)) and not _holds_our_model(output):
        raise ValueError(
            f"{files[0]} is not part of an absa_extract model, and saving one would replace it. "
            "Move it, or choose another folder."
        )


def replace_model(
    model: AbsaModel, tokenizer: PreTrainedTokenizerBase, output: Path, *, scratch: Path, dtype: torch.dtype
) -> None:
    """Save into `scratch` first, so that an earlier model in `output` is untouched until the new one is whole."""
    weights = {
        name: tensor.to(dtype) if tensor.is_floating_point() else tensor for name, tensor in model.state_dict().items()
    }
    tokenizer.save_pretrained(scratch)
    model.save_pretrained(scratch, state_dict=weights)
    if has_foreign_readme(output):
        (scratch / "README.md").unlink()
    for path in model_files(output):
        path.unlink()
    # The configuration goes first, because it is what marks the other files as ours.
    for path in sorted(scratch.iterdir(), key=lambda path: path.name != "config.json"):
        path.replace(output / path.name)


def remove_unfinished_work(output: Path) -> None:
    for path in (output / UNFINISHED).glob("*"):
        if _WORK_NAME.fullmatch(path.name):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    with suppress(OSError):  # The folder stays if someone else's files are in it.
        (output / UNFINISHED).rmdir()


def _holds_our_model(folder: Path) -> bool:
    try:
        return json.loads((folder / "config.json").read_bytes())["model_type"] in ARCHITECTURES
    except (OSError, ValueError, KeyError, TypeError):
        return False
