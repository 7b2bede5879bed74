"""Upload a saved model to the Hugging Face Hub."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitInfo

from absa_extract.jobs.loading import load_model
from absa_extract.models.card import write_model_card
from absa_extract.models.fast_path import FAST_PATH_FILES
from absa_extract.models.hub import model_files, push_model


def publish_folder(folder: Path, repo_id: str, **options: Any) -> CommitInfo:
    """Upload the model in `folder` with the folder's README.md, or with a new card. `options` are `push_model`'s."""
    if not folder.is_dir():
        raise ValueError(f"The model folder {folder} does not exist.")
    model, tokenizer = load_model(folder)
    model.make_processor(tokenizer)  # This fails on a broken tokenizer, before anything is uploaded.
    has_valid_graphs = model.fast_path is not None and model.fast_path.fits(model)
    files = [path for path in model_files(folder) if has_valid_graphs or path.name not in FAST_PATH_FILES]
    with TemporaryDirectory() as scratch:
        if not (readme := folder / "README.md").exists():
            write_model_card(Path(scratch), model.config)
            readme = Path(scratch, readme.name)
        return push_model(files, readme.read_text(encoding="utf-8-sig"), repo_id, **options)
