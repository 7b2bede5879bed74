"""Measure the bundled model through the public pipeline, and record its figures."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from feedback_scores import (
    annotations,
    aspect_sentiment_f1,
    fabsa_scores,
    feedback_scores,
    fsqp_scores,
    share_with_category,
)
from matplotlib.figure import Figure
from results import TABLES, Result, as_result, record_results
from transformers import pipeline

from absa_extract.core.records import Record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.opinion_free import opinion_free
from absa_extract.models.card import write_model_card
from absa_extract.scoring.scorer import score
from absa_extract.training.trainer import card_scores

build: Any = pipeline


def corpus_scores(extract: Any, reference: Any, records: Sequence[Record]) -> dict[str, Any]:
    texts, gold, domain = [each.text for each in records], [each.annotations for each in records], records[0].domain
    return score(gold, annotations(extract(texts, domain=domain))) | {
        "no_domain_f1": score(gold, annotations(extract(texts)))["f1"],
        "torch_f1": score(gold, annotations(reference(texts, domain=domain)))["f1"],
    }


def all_scores(extract: Any, reference: Any, split: str) -> dict[str, dict[str, Any]]:
    """The feedback corpus has no test split, so its figures are always those of `validation`."""
    scores = {
        name: corpus_scores(extract, reference, CORPORA[name].records(split)) for name in TABLES["bundled"]["datasets"]
    }
    silent = extract([record.text for record in opinion_free(split)])
    scores["acos-restaurant"]["opinion_free_with_tuple"] = mean(map(bool, silent))
    beauty = CORPORA["dmaste-beauty"].records(split)
    found = extract([record.text for record in beauty])
    scores["dmaste-beauty"] = {"f1": aspect_sentiment_f1(beauty, found), "with_category": share_with_category(found)}
    scores["fabsa"] = fabsa_scores(extract, split)
    return scores | {"feedback": feedback_scores(extract), "fsqp": fsqp_scores(extract, split)}


def draw_reliability(extract: Any, path: Path) -> None:
    records = CORPORA["feedback"].records("validation")
    found = annotations(extract([record.text for record in records], threshold=0.1))
    judged = [
        (each.score, (each.aspect, each.sentiment) in {(label.aspect, label.sentiment) for label in record.annotations})
        for record, row in zip(records, found, strict=True)
        for each in row
    ]
    bins = np.array_split(np.array(sorted(judged), dtype=float), 8)
    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot(*np.array([part.mean(axis=0) for part in bins]).T, marker="o")
    axes.set(xlabel="Mean score, in eight bins of equal size", ylabel="Share with the right aspect and sentiment")
    figure.savefig(path, dpi=100)


def record(extract: Any, scores: dict[str, dict[str, Any]], root: Path) -> None:
    """Write `results.json`, the documents' tables and figure, and the scores on the model's card."""
    config, provenance = extract.model.config, extract.model.config.provenance
    results: list[Result] = [
        {"dataset": name, "recipe": "bundled", "encoder": provenance["base_model"], "seed": 42}
        | {"extra_data": [corpus for corpus in provenance["corpora"] if corpus != name], "string_f1": None}
        | as_result(figures)
        | {"minutes": provenance["minutes"], "command": "python benchmarks/bundled.py"}
        for name, figures in scores.items()
    ]
    record_results(root, results, replacing="bundled")
    draw_reliability(extract, root / "docs" / "reliability.png")
    provenance["scores"] = {f"{name} test": card_scores(scores[name]) for name in TABLES["bundled"]["datasets"]}
    config.save_pretrained(extract.model.name_or_path)
    write_model_card(Path(extract.model.name_or_path), config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", metavar="MODEL", help="print this model's dev figures, and record nothing")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the checkout to record into")
    args = parser.parse_args()

    model = {"model": args.dev} if args.dev else {}
    extract, reference = (build("acos-extraction", backend=name, **model) for name in ("auto", "torch"))
    scores = all_scores(extract, reference, "validation" if args.dev else "test")
    for name, figures in scores.items():
        print(name, as_result(figures))
    if not args.dev:
        record(extract, scores, args.root)


if __name__ == "__main__":
    main()
