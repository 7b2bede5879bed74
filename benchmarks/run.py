"""Train and score the runs of a table that are not recorded yet, and remake the documents' tables."""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from folders import RUNS, discard, trained
from results import TABLES, Result, as_result, read_results, record_results

from absa_extract.apps import cli
from absa_extract.apps.evaluate import evaluate
from absa_extract.training.recipe import load_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[name for name, table in TABLES.items() if "made_by" not in table])
    parser.add_argument("--seeds", type=int, nargs="+", default=[42])
    parser.add_argument("--recipes", nargs="+", help="(default: the table's)")
    parser.add_argument("--datasets", nargs="+", help="(default: the table's)")
    parser.add_argument("--vectors", type=Path, help="a GloVe-format file, for the BiLSTM recipes")
    parser.add_argument("--keep", action="store_true", help="keep the trained models in runs/")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the checkout to record into")
    args = parser.parse_args()

    table = TABLES[args.table]
    for seed in args.seeds:
        for dataset in args.datasets or table["datasets"]:
            for recipe in args.recipes or table["recipes"]:
                run(table, recipe, dataset, seed, args)
    record_results(args.root, [])


def run(table: dict[str, Any], recipe: str, dataset: str, seed: int, args: argparse.Namespace) -> None:
    encoder = load_recipe(recipe).encoder
    if not (encoder or args.vectors):
        sys.exit(f"The recipe {recipe} runs on word vectors. Name a GloVe-format file with --vectors.")
    vectors = None if encoder else args.vectors
    identity = {"dataset": dataset, "recipe": recipe, "encoder": vectors.stem if vectors else encoder, "seed": seed}
    same = (result for result in read_results(args.root) if result.items() >= identity.items())
    if any(bool(result["extra_data"]) == table.get("extra_data", False) for result in same):
        print(f"Already recorded: {recipe} on {dataset}, seed {seed}.", file=sys.stderr)
        return

    folder, minutes, command = train(table, recipe, dataset, seed, vectors)
    scores = test_scores(["--model", str(folder), "--dataset", dataset, *table.get("scoring", [])])
    corpora = json.loads((folder / "config.json").read_bytes())["provenance"]["corpora"]
    identity["extra_data"] = [name for name in corpora if name != dataset]
    record_results(args.root, [{**identity, **scores, "minutes": round(minutes, 1), "command": command}])
    if not args.keep:
        discard(folder)


def general_model() -> Path:
    """It is built only if it is not there yet."""
    subprocess.run([sys.executable, "-m", "model_building.general"], check=True)
    return RUNS / "general"


def train(
    table: dict[str, Any], recipe: str, dataset: str, seed: int = 42, vectors: Path | None = None
) -> tuple[Path, float, str]:
    """The trained model's folder, the minutes that it took, and the command."""
    start = general_model() if table.get("extra_data") else vectors
    folder = RUNS / "_".join([Path(recipe).stem, dataset, *([start.stem] if start else []), str(seed)])
    command = ["train", "--recipe", recipe, f"--dataset={dataset}", "--seed", str(seed), "--output", folder.as_posix()]
    if start and not vectors:
        command += ["--model", start.as_posix(), "--epochs", str(table["epochs"])]

    def call() -> None:
        if status := cli.main([*command, *(["--vectors", str(vectors)] if vectors else []), "--overwrite"]):
            sys.exit(status)

    shown = shlex.join(["absa-extract", *command, *(["--vectors", vectors.name] if vectors else [])])
    return folder, trained(folder, call), shown


def test_scores(options: list[str]) -> Result:
    return as_result(evaluate(cli.parse_arguments(["evaluate", *options])))


if __name__ == "__main__":
    main()
