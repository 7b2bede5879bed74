"""Convert labels or predictions from one format to another."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.data.labels.label_studio import labelling_config
from absa_extract.data.labels.reading import LABEL_FORMATS, describe_all, read_labels, require_sound
from absa_extract.data.labels.writing import OUTPUT_FORMATS, losses, write_labels
from absa_extract.data.tables.writers import refuse_to_replace, replacing, require_new

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help=LABELS_HELP)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--to", choices=LABEL_FORMATS, help="the output's format (default: by its ending)")
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")
    add_label_options(parser)


def run(args: argparse.Namespace) -> None:
    if not (name := args.to or OUTPUT_FORMATS.get(args.output.suffix.lower())):
        raise ValueError(f"Name the format of {args.output} with --to: {', '.join(LABEL_FORMATS)}.")
    if args.output.suffix.lower() in (".gz", ".zip"):
        raise ValueError(f"The output is not compressed. Leave {args.output.suffix} out of its name.")
    config = args.output.with_suffix(".config.xml") if name == "label-studio" else None
    for path in filter(None, (args.output, config)):
        refuse_to_replace(path, args.input)
        require_new(path, overwrite=args.overwrite)

    labels = read_labels(args.input, replace(label_options(args), keep_scores=True))
    require_sound(labels)
    logger.info("%s", describe_all([labels]))
    with replacing(args.output) as partial:
        write_labels(labels.records, partial, name)
        for what, count in losses(labels.records, partial, name).items():
            logger.warning("The %s format has no place for %d %s.", name, count, what)
    logger.info("Wrote %s.", args.output)
    if config:
        config.write_text(labelling_config(labels.records), encoding="utf-8")
        logger.info("Paste %s into the project's labelling interface.", config)
