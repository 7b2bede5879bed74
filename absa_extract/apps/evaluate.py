"""Score a model or a file of predictions against gold labels."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from absa_extract.apps.label_options import LABELS_HELP, add_label_options, label_options
from absa_extract.apps.model_options import MODEL_HELP, add_inference_options, inference_options
from absa_extract.core.records import Record
from absa_extract.data.labels.checking import LabelOptions
from absa_extract.data.labels.reading import read_records
from absa_extract.data.tables.writers import refuse_to_replace
from absa_extract.hf.pipelines import AsmotePipeline
from absa_extract.jobs.loading import load_pipeline
from absa_extract.jobs.mistakes import ERROR_FORMATS, write_mistakes
from absa_extract.scoring.error_analysis import analyse
from absa_extract.scoring.scorer import Annotations
from absa_extract.scoring.tasks import as_task, score_on_gold_aspects, score_predictions, task_for, task_of

_PARTS = {
    "ate_f1": "ATE",
    "aste_f1": "ASTE",
    "towe_f1": "TOWE, gold aspects",
    "atsa_accuracy": "ATSA accuracy, gold aspects",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help=MODEL_HELP)
    source.add_argument("--predictions", type=Path, help="what `extract` wrote, in the gold's order")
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
    add_inference_options(parser)
    add_label_options(parser)


def run(args: argparse.Namespace) -> None:
    scores = evaluate(args)
    print(json.dumps(scores) if args.json else _table(scores))


def evaluate(args: argparse.Namespace) -> dict[str, Any]:
    refuse_to_replace(args.errors, args.gold, args.predictions)
    if args.errors and args.errors.suffix.lower() not in ERROR_FORMATS:
        raise ValueError(f"End the name of {args.errors} in one of {', '.join(ERROR_FORMATS)}.")
    gold, task = _read_gold(args)
    scores: dict[str, float] = {}
    if args.predictions:
        predicted, task = _read_predictions(args, gold), args.task or task
    else:
        predicted, task, scores = _predict(args, gold, task)
    analysis, mistakes = analyse([record.annotations for record in gold], predicted, task)
    if args.errors:
        write_mistakes(args.errors, gold, mistakes)
    return score_predictions(gold, predicted, task) | scores | analysis


def _predict(args: argparse.Namespace, gold: list[Record], task: str) -> tuple[Annotations, str, dict[str, float]]:
    """The model's tuples, the task that they are scored on, and the scores that need the gold aspects."""
    if args.domain or args.no_domain:
        gold = [replace(record, domain=None) for record in gold]
    pipeline = load_pipeline(args.model, **inference_options(args))
    if task == "acos" and isinstance(pipeline, AsmotePipeline):
        task = task_for("asmote", gold)
    task = args.task or task
    categorised = task == "acos" and any(annotation.category for record in gold for annotation in record.annotations)
    options = pipeline.options() if categorised else pipeline.options(pool_categories=True)
    predict = partial(pipeline.extractor.predict_records, gold, options)
    scores = score_on_gold_aspects(gold, predict(gold_aspects=True)) if task == "asmote" else {}
    return as_task(predict(), task), task, scores


def _read_gold(args: argparse.Namespace) -> tuple[list[Record], str]:
    if args.gold:
        records = read_records(args.gold, label_options(args))
        return records, task_of(records)
    # Imported here, so that the other commands do not wait for `datasets`.
    from absa_extract.data.corpora.catalogue import find_corpus

    corpus = find_corpus(args.dataset)
    return corpus.records(args.split), corpus.family.task


def _read_predictions(args: argparse.Namespace, gold: Sequence[Record]) -> Annotations:
    if args.threshold is not None or args.domain is not None:
        raise ValueError("--threshold and --domain steer a model. A file of predictions is scored as it is.")
    predicted = read_records(
        args.predictions, LabelOptions(sentiments=args.sentiments, keep_scores=True, allow_absent=True)
    )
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
        **{name.upper().replace("_", "&"): subset for name, subset in scores.get("subsets", {}).items()},
    }
    lines = _rate_lines(scores["task"].upper(), rows)
    lines += [f"{label:44}{100 * scores[name]:8.2f}" for name, label in _PARTS.items() if name in scores]
    for title, name in (("Element", "elements"), ("Category", "categories")):
        lines += ["", *_rate_lines(title, scores[name])] if scores[name] else []
    return "\n".join(
        [*lines, "", "Errors: " + ", ".join(f"{count} {kind}" for kind, count in scores["errors"].items())]
    )


def _rate_lines(title: str, rows: dict[str, Any]) -> list[str]:
    width = max(22, *map(len, rows))
    lines = [f"{title:{width}}{'precision':>10}{'recall':>10}{'F1':>10}{'gold':>8}{'predicted':>11}"]
    for name, row in rows.items():
        rates = "".join(f"{100 * row[rate]:10.2f}" for rate in ("precision", "recall", "f1"))
        lines.append(f"{name:{width}}{rates}{row['gold']:8}{row['predicted']:11}")
    return lines
