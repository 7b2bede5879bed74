"""The `absa-extract` command."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from huggingface_hub.errors import StrictDataclassError
from huggingface_hub.utils import httpx
from safetensors import SafetensorError

from absa_extract.apps import convert, distill, evaluate, export, extract, push, report, show, train, validate
from absa_extract.apps.terminal import VisibleFormatter, visible, visible_output

_MODULES = (extract, report, show, validate, convert, train, evaluate, export, distill, push)
_COMMANDS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


def parse_arguments(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("absa-extract", description="Aspect-based sentiment tuples from reviews.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    handler = logging.StreamHandler()
    handler.setFormatter(VisibleFormatter())
    logging.basicConfig(handlers=[handler])
    is_main_process = os.environ.get("RANK", "0") == "0"
    logging.getLogger("absa_extract").setLevel(logging.INFO if is_main_process else logging.ERROR)
    try:
        with visible_output():
            return _COMMANDS[args.command].run(args) or 0
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes the output at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        resumes = args.command in ("extract", "train", "distill") and args.output
        print(f"absa-extract: interrupted.{' Run the same command to resume.' if resumes else ''}", file=sys.stderr)
        return 130
    except (ValueError, OSError, SafetensorError, StrictDataclassError, httpx.TransportError) as error:
        print(f"absa-extract: error: {visible(_describe(error))}", file=sys.stderr)
        return 1


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, SafetensorError):
        return f"The model's weights could not be read or written ({error})."
    if isinstance(error, httpx.TransportError):
        return f"The Hub could not be reached ({error})."
    return str(error)
