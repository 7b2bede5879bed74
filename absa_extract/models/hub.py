"""Upload a model folder to the Hugging Face Hub."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi, ModelCard

from absa_extract.models.card import MODEL_PLACEHOLDER
from absa_extract.models.fast_path import FAST_PATH_FILES

_MODEL_FILE = re.compile(
    r"(config|tokenizer|tokenizer_config|model\.safetensors\.index)\.json|model(-\d+-of-\d+)?\.safetensors"
)
_VOCABULARY_FILE = re.compile(
    r"(special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt|(spiece|spm|tokenizer|sentencepiece\.bpe)\.model"
)


def model_files(folder: Path) -> list[Path]:
    """The files of the model in `folder`, without its card and without whatever else lies beside them."""
    return [folder / name for name in _model_file_names([path.name for path in folder.iterdir()])]


def push_model(
    files: Iterable[Path],
    card: str,
    repo_id: str,
    *,
    private: bool | None = None,
    revision: str | None = None,
    token: Any = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    create_pr: bool = False,
) -> CommitInfo:
    """Replace the repository's model in one commit. The repository and the branch are created if need be."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    # For a repository that exists, the Hub ignores `private`.
    if private and api.model_info(repo_id).private is False:
        raise ValueError(f"{repo_id} exists and is public, so nothing was uploaded. Make it private, or name another.")
    location = f'"{repo_id}"'
    if revision not in (None, "main"):
        location += f', revision="{revision}"'
        if not str(revision).startswith("refs/pr/"):
            api.create_branch(repo_id, branch=str(revision), exist_ok=True)

    uploads: dict[str, Path | bytes] = {path.name: path for path in files}
    uploads["README.md"] = card.replace(f'"{MODEL_PLACEHOLDER}"', location).encode()
    # An earlier model's graphs or weight shards would otherwise be loaded along with the new files.
    stale = [name for name in _model_file_names(api.list_repo_files(repo_id, revision=revision)) if name not in uploads]
    return api.create_commit(
        repo_id,
        [*map(CommitOperationDelete, stale), *(CommitOperationAdd(name, content) for name, content in uploads.items())],
        commit_message=commit_message or "Upload the model",
        commit_description=commit_description,
        revision=revision,
        create_pr=create_pr,
    )


def with_metadata(card: str, *, tags: str | Iterable[str] | None = None, **metadata: Any) -> str:
    """The card with `tags` added to those that it has, and each other value that is not `None` set."""
    parsed = ModelCard(card)
    for name, value in metadata.items():
        if value is not None:
            parsed.data[name] = value
    added = [tags] if isinstance(tags, str) else tags or []
    parsed.data["tags"] = list(dict.fromkeys([*parsed.data.get("tags", []), *added]))
    return str(parsed)


def _model_file_names(names: Collection[str]) -> list[str]:
    # tokenizer.json holds a whole tokenizer, so a file such as vocab.txt beside it is someone else's.
    needs_vocabulary = "tokenizer_config.json" in names and "tokenizer.json" not in names
    return sorted(
        name
        for name in names
        if _MODEL_FILE.fullmatch(name)
        or name in FAST_PATH_FILES
        or (needs_vocabulary and _VOCABULARY_FILE.fullmatch(name))
    )
