"""Score a model or a file of predictions against gold labels."""

import argparse
import json
from pathlib import Path
from typing import Any

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.apps.model_options import MODEL_HELP, add_inference_options, inference_options
from absa_extract.data.tables.writers import refuse_to_replace, require_new
from absa_extract.jobs.evaluating import Gold, evaluate_model, evaluate_predictions
from absa_extract.jobs.mistakes import ERROR_FORMATS, write_mistakes

_PARTS = {
    "ate_f1": "ATE",
    "aste_f1": "ASTE",
    "towe_f1": "TOWE, gold aspects",
    "atsa_accuracy": "ATSA accuracy, gold aspects",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help=MODEL_HELP)
    source.add_argument(
        "--predictions", type=Path, help="the tuples of any system in a label format, in the gold's order"
    )
    gold = parser.add_mutually_exclusive_group(required=True)
    gold.add_argument("--dataset", help="a public corpus, such as acos-restaurant; it also sets the domain")
    gold.add_argument("--gold", type=Path, help=LABELS_HELP)
    parser.add_argument("--split", choices=["train", "validation", "test"], default="test", help="of --dataset")
    parser.add_argument(
        "--task", choices=["acos", "asmote", "aste", "atsa"], help="what to score (default: the gold's)"
    )
    parser.add_argument("--no-domain", action="store_true", help="do not tell the model the data's domain")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with rates from 0 to 1")
    parser.add_argument("--errors", type=Path, help="write each wrong tuple, with its kind, to a table or JSON Lines")
    parser.add_argument("--overwrite", action="store_true", help="replace the file of --errors if it exists")
    add_inference_options(parser)
    add_label_options(parser)


def run(args: argparse.Namespace) -> None:
    scores = evaluate(args)
    print(json.dumps(scores) if args.json else _table(scores))


def evaluate(args: argparse.Namespace) -> dict[str, Any]:
    if args.errors:
        if args.errors.suffix.lower() not in ERROR_FORMATS:
            raise ValueError(f"End the name of {args.errors} in one of {', '.join(ERROR_FORMATS)}.")
        refuse_to_replace(args.errors, args.gold, args.predictions)
        require_new(args.errors, overwrite=args.overwrite)
    if args.predictions and (args.threshold is not None or args.domain is not None):
        raise ValueError("--threshold and --domain steer a model. A file of predictions is scored as it is.")

    gold = Gold.from_labels(args.gold, label_options(args)) if args.gold else Gold.from_corpus(args.dataset, args.split)
    if args.predictions:
        scores, mistakes = evaluate_predictions(args.predictions, gold, args.task, sentiments=args.sentiments)
    else:
        options = inference_options(args)
        scores, mistakes = evaluate_model(args.model, gold, args.task, use_domains=not args.no_domain, **options)
    if args.errors:
        write_mistakes(args.errors, gold.records, mistakes)
    return scores


def _table(scores: dict[str, Any]) -> str:
    rows = {
        f"by {scores['match']}": scores,
        "by strings": {name.removeprefix("string_"): value for name, value in scores.items() if "string_" in name},
    }
    if any(subset["gold"] for subset in scores.get("subsets", {}).values()):
        rows |= {name.upper().replace("_", "&"): subset for name, subset in scores["subsets"].items()}
    lines = _rate_lines(scores["task"].upper(), rows)
    lines += [f"{label:44}{100 * scores[name]:8.2f}" for name, label in _PARTS.items() if name in scores]
    if gaps := [f"the {element} in {count} texts" for element, count in scores["not_labelled"].items()]:
        lines.append(f"Not labelled in the gold, and so not scored: {', '.join(gaps)}")
    for title, name in (("Element", "elements"), ("Category", "categories")):
        lines += ["", *_rate_lines(title, scores[name])] if scores[name] else []
    errors = ", ".join(f"{count} {kind}" for kind, count in scores["errors"].items())
    return "\n".join([*lines, "", f"Errors: {errors}"])


def _rate_lines(title: str, rows: dict[str, Any]) -> list[str]:
    width = max(22, *map(len, rows))
    lines = [f"{title:{width}}{'precision':>10}{'recall':>10}{'F1':>10}{'gold':>8}{'predicted':>11}"]
    for name, row in rows.items():
        rates = "".join(f"{100 * row[rate]:10.2f}" for rate in ("precision", "recall", "f1"))
        lines.append(f"{name:{width}}{rates}{row['gold']:8}{row['predicted']:11}")
    return lines
