"""Upload a model folder to the Hugging Face Hub."""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from absa_extract.jobs.loading import load_model
from absa_extract.models.card import write_model_card
from absa_extract.models.hub import model_files, push_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model's folder")
    parser.add_argument("repo", help="such as your-name/my-model; `hf auth login` or HF_TOKEN signs you in")
    parser.add_argument("--private", action="store_true", default=None, help="refuses a repository that is public")
    parser.add_argument("--revision", help="the branch, made if need be (default: main)")
    parser.add_argument("--message", help="of the commit")


def run(args: argparse.Namespace) -> None:
    if not args.model.is_dir():
        raise ValueError(f"The model folder {args.model} does not exist.")
    model, tokenizer = load_model(str(args.model))
    model.make_processor(tokenizer)  # what cannot be used here is not uploaded
    with TemporaryDirectory() as scratch:
        folder = args.model
        if not (folder / "README.md").exists():
            folder = Path(scratch)
            for path in model_files(args.model):
                shutil.copy(path, folder)
            write_model_card(folder, model.config)
        commit = push_folder(
            folder, args.repo, private=args.private, revision=args.revision, commit_message=args.message
        )
    print(commit.commit_url)
