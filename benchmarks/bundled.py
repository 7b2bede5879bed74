"""Rebuild the bundled model from its sources, score it, and put it into the package. Run it again to resume."""

import argparse
import logging
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from folders import RUNS, trained
from general import general_model
from matplotlib.figure import Figure
from mixture import BUNDLED_SETS, GENERAL_SETS, UNSEEN, corpus, opinion_free
from results import TABLES, Result, record_results
from run import as_result, train
from student import dev_sentences, student_data
from transformers import pipeline

from absa_extract.core.records import Annotation, Record, annotation_from_json
from absa_extract.jobs.exporting import describe_export, export_model
from absa_extract.models.architectures import BUNDLED_MODEL
from absa_extract.models.card import write_model_card
from absa_extract.scoring.scorer import score, verdicts
from absa_extract.training import run
from absa_extract.training.recipe import load_recipe
from absa_extract.training.trainer import card_scores


def build() -> tuple[Path, float]:
    """The model's folder, and the minutes of its own training."""
    folder = RUNS / "bundled"
    if not (folder / "README.md").exists():
        teachers = {own: train(TABLES["best-extra-data"], "best", f"acos-{own}")[0] for own in ("restaurant", "laptop")}
        data = student_data(teachers | {"general": general_model()})
    minutes = trained(folder, lambda: run.run_recipe(load_recipe("bundled"), data, folder, overwrite=True))
    if not (folder / "fast_path.json").exists():
        print(describe_export(folder, export_model(folder, dev_sentences(), "int8")))
    return folder, minutes


def tuples(extract: Any, records: list[Record], **options: Any) -> list[list[Annotation]]:
    found = extract([record.text for record in records], **options)
    return [[replace(annotation_from_json(own), score=own["score"]) for own in row] for row in found]


def test_results(folder: Path, root: Path) -> dict[str, Result]:
    """Every figure, through the public pipeline. Also writes the scores into the card, and draws their reliability."""
    build_pipeline: Any = pipeline
    extract, reference = (
        build_pipeline("acos-extraction", model=str(folder), backend=own) for own in ("onnx", "torch")
    )
    results: dict[str, Result] = {}
    card, judged = {}, {}
    for name in BUNDLED_SETS:
        records = corpus(name, "test")
        gold, domain = [record.annotations for record in records], records[0].domain
        scores = score(gold, tuples(extract, records, domain=domain))
        scores["no_domain_f1"] = score(gold, tuples(extract, records))["f1"]
        scores["torch_f1"] = score(gold, tuples(reference, records, domain=domain))["f1"]
        results[name], card[f"{name} test"] = as_result(scores), card_scores(scores)
        if name.startswith("acos"):
            judged[name] = verdicts(gold, tuples(extract, records, domain=domain, threshold=0.1), "acos")

    records = corpus(UNSEEN, "test")
    gold, found = [record.annotations for record in records], tuples(extract, records)
    scores = score(gold, found, "aste") | {"aspect_sentiment_f1": score(gold, found, "atsa")["f1"]}
    results[UNSEEN] = as_result(
        scores | {"with_category": np.mean([bool(own.category) for row in found for own in row])}
    )
    results["acos-restaurant"] |= as_result(
        {"opinion_free_with_tuple": np.mean(list(map(bool, tuples(extract, opinion_free("test")))))}
    )

    draw_reliability(judged, root / "docs" / "reliability.png")
    extract.model.config.provenance["scores"] = card
    extract.model.config.save_pretrained(folder)
    write_model_card(folder, extract.model.config)
    return results


def draw_reliability(judged: dict[str, list[tuple[Annotation, bool]]], path: Path) -> None:
    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="perfect")
    for (name, own), marker in zip(judged.items(), "os", strict=True):
        ranked = np.array(sorted((annotation.score, right) for annotation, right in own), dtype=float)
        axes.plot(
            *np.array([part.mean(axis=0) for part in np.array_split(ranked, 8)]).T, marker=marker, label=f"{name} test"
        )
    axes.set(xlabel="Mean score, in eight bins of equal size", ylabel="Share of tuples that match exactly")
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the checkout to write into")
    root = parser.parse_args().root
    logging.basicConfig(format="%(message)s")
    logging.getLogger("absa_extract").setLevel(logging.INFO)

    folder, minutes = build()
    common = {"recipe": "bundled", "encoder": load_recipe("bundled").encoder, "seed": 42}
    results = [
        {
            "dataset": name,
            **common,
            "extra_data": [*(own for own in GENERAL_SETS if own != name), "model-labelled reviews"],
            **scores,
            "minutes": round(minutes, 1),
            "command": "python benchmarks/bundled.py",
        }
        for name, scores in test_results(folder, root).items()
    ]
    package = root / "absa_extract" / Path(BUNDLED_MODEL).name
    shutil.rmtree(package)
    shutil.copytree(folder, package)
    record_results(root, results, replacing="bundled")


if __name__ == "__main__":
    main()
