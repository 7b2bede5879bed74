"""The `absa-extract` command."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError

from absa_extract.apps import evaluate, extract, train

_COMMANDS = {"extract": extract, "train": train, "evaluate": evaluate}


def parse_arguments(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("absa-extract", description="Aspect-based sentiment tuples from reviews.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    logging.basicConfig(format="%(message)s")
    is_main_process = os.environ.get("RANK", "0") == "0"
    logging.getLogger("absa_extract").setLevel(logging.INFO if is_main_process else logging.ERROR)
    try:
        _COMMANDS[args.command].run(args)
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("absa-extract: interrupted.", file=sys.stderr)
        return 130
    except (ValueError, OSError, SafetensorError, StrictDataclassError) as error:
        print(f"absa-extract: error: {_describe(error)}", file=sys.stderr)
        return 1
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, SafetensorError):
        return f"The model's weights could not be read or written ({error})."
    return str(error)
