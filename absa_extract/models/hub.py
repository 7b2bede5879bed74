"""Upload a model folder to the Hugging Face Hub."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, HfApi

from absa_extract.models.card import MODEL_PLACEHOLDER
from absa_extract.models.fast_path import FILES

# Only these go up, so no checkpoint, pickle or training file that lies beside them does.
_MODEL_FILES = re.compile(
    r"(config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab|model\.safetensors\.index)\.json"
    r"|model(-\d+-of-\d+)?\.safetensors|(vocab|merges)\.txt|(spiece|spm|tokenizer|sentencepiece\.bpe)\.model"
)


def model_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if _MODEL_FILES.fullmatch(path.name) or path.name in FILES]


def push_folder(
    folder: Path,
    repo_id: str,
    *,
    private: bool | None = None,
    revision: str | None = None,
    token: Any = None,
    commit_message: str | None = None,
    **commit_options: Any,
) -> CommitInfo:
    """Create the repository and the branch if need be, and upload the model in one commit."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    # For a repository that exists, the Hub ignores `private`.
    if private and api.model_info(repo_id).private is False:
        raise ValueError(f"{repo_id} exists and is public, so nothing was uploaded. Make it private, or name another.")
    if revision not in (None, "main") and not str(revision).startswith("refs/pr/"):
        api.create_branch(repo_id, branch=str(revision), exist_ok=True)

    operations = [CommitOperationAdd(path.name, path) for path in model_files(folder)]
    if (readme := folder / "README.md").exists():
        location = f'"{repo_id}"' + (f', revision="{revision}"' if revision not in (None, "main") else "")
        card = readme.read_bytes().replace(f'"{MODEL_PLACEHOLDER}"'.encode(), location.encode())
        operations.append(CommitOperationAdd(readme.name, card))
    message = commit_message or "Upload the model"
    return api.create_commit(repo_id, operations, commit_message=message, revision=revision, **commit_options)
