"""Upload a model folder to the Hugging Face Hub."""

import argparse
from pathlib import Path

from absa_extract.jobs.publishing import publish_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model's folder")
    parser.add_argument("repo", help="such as your-name/my-model; `hf auth login` or HF_TOKEN signs you in")
    parser.add_argument("--private", action="store_true", default=None, help="refuses a repository that is public")
    parser.add_argument("--revision", help="the branch, made if need be (default: main)")
    parser.add_argument("--message", help="of the commit")


def run(args: argparse.Namespace) -> None:
    options = {"private": args.private, "revision": args.revision, "commit_message": args.message}
    print(publish_folder(args.model, args.repo, **options).commit_url)
