"""Score a model or a file of predictions against gold labels."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from absa_extract.apps.loading import MODEL_HELP, add_inference_options, load_pipeline
from absa_extract.core.records import Record
from absa_extract.core.scoring import Annotations, score
from absa_extract.data.lines import read_records


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help=MODEL_HELP)
    source.add_argument("--predictions", type=Path, help="JSON Lines as `extract` writes it, in the gold's order")
    gold = parser.add_mutually_exclusive_group(required=True)
    gold.add_argument("--dataset", help="a public corpus, such as acos-restaurant; it also sets the domain")
    gold.add_argument("--gold", type=Path, help="labelled JSON Lines")
    parser.add_argument("--split", choices=["train", "validation", "test"], default="test", help="of --dataset")
    parser.add_argument("--no-domain", action="store_true", help="do not tell the model the data's domain")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with rates from 0 to 1")
    add_inference_options(parser)


def run(args: argparse.Namespace) -> None:
    scores = evaluate(args)
    print(json.dumps(scores) if args.json else _table(scores))


def evaluate(args: argparse.Namespace) -> dict[str, Any]:
    if args.gold:
        gold = read_records(args.gold)
    else:
        from absa_extract.data.builders import load_records  # imports `datasets`

        gold = load_records(args.dataset, args.split)
    predicted = _read_predictions(args, gold) if args.predictions else _predict(args, gold)
    return score([record.annotations for record in gold], predicted)


def _predict(args: argparse.Namespace, gold: Sequence[Record]) -> Annotations:
    if args.domain or args.no_domain:
        gold = [replace(record, domain=None) for record in gold]
    pipeline = load_pipeline(args)
    return pipeline.extractor.predict_records(gold, pipeline.options())


def _read_predictions(args: argparse.Namespace, gold: Sequence[Record]) -> Annotations:
    if args.threshold is not None or args.domain is not None:
        raise ValueError("--threshold and --domain steer a model. A file of predictions is scored as it is.")
    predicted = read_records(args.predictions, gold=False)
    if len(predicted) != len(gold):
        raise ValueError(
            f"{args.predictions} has {len(predicted)} rows and the gold has {len(gold)}. They must pair up."
        )
    for number, (ours, theirs) in enumerate(zip(predicted, gold, strict=True), start=1):
        if ours.text != theirs.text:
            raise ValueError(
                f"{args.predictions}, row {number}: the text is {ours.text!r:.80}, but the gold's is "
                f"{theirs.text!r:.80}. Keep the texts unchanged and in order."
            )
    return [record.annotations for record in predicted]


def _table(scores: dict[str, Any]) -> str:
    rows = {
        f"by {scores['match']}": scores,
        "by strings": {name.removeprefix("string_"): value for name, value in scores.items() if "string_" in name},
        **{name.upper().replace("_", "&"): subset for name, subset in scores["subsets"].items()},
    }
    lines = [f"{'':12}{'precision':>10}{'recall':>10}{'F1':>10}{'gold':>8}{'predicted':>11}"]
    for name, row in rows.items():
        rates = "".join(f"{100 * row[rate]:10.2f}" for rate in ("precision", "recall", "f1"))
        lines.append(f"{name:12}{rates}{row['gold']:8}{row['predicted']:11}")
    return "\n".join(lines)
