"""Train and score the runs of a table that are not recorded yet, and remake the documents' tables."""

import argparse
import shlex
import shutil
import sys
import time
from pathlib import Path

from results import TABLES, Result, read_results, record_results

from absa_extract.apps import cli
from absa_extract.apps.evaluate import evaluate
from absa_extract.training.recipe import load_recipe

_RATES = ("f1", "string_f1", "precision", "recall", "ate_f1", "towe_f1", "atsa_accuracy", "aste_f1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[42])
    parser.add_argument("--recipes", nargs="+", help="(default: the table's)")
    parser.add_argument("--datasets", nargs="+", help="(default: the table's)")
    parser.add_argument("--vectors", type=Path, help="a GloVe-format file, for the BiLSTM recipes")
    parser.add_argument("--keep", action="store_true", help="keep the trained models in runs/")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the checkout to record into")
    args = parser.parse_args()

    table = TABLES[args.table]
    datasets = args.datasets or table["datasets"]
    for seed in args.seeds:
        for group in [datasets] if table.get("one_model") else [[dataset] for dataset in datasets]:
            for recipe in args.recipes or table["recipes"]:
                run(recipe, group, seed, args)
    record_results(args.root, [])


def run(recipe: str, datasets: list[str], seed: int, args: argparse.Namespace) -> None:
    encoder = load_recipe(recipe).encoder
    if not (encoder or args.vectors):
        sys.exit(f"The recipe {recipe} runs on word vectors. Name a GloVe-format file with --vectors.")
    vectors = None if encoder else args.vectors
    encoder = vectors.stem if vectors else encoder
    recorded = {
        result["dataset"]
        for result in read_results(args.root)
        if (result["recipe"], result["encoder"], result["seed"]) == (recipe, encoder, seed)
    }
    if recorded >= set(datasets):
        print(f"Already recorded: {recipe} on {' and '.join(datasets)}, seed {seed}.", file=sys.stderr)
        return

    name = "_".join([Path(recipe).stem, *datasets, *([vectors.stem] if vectors else []), str(seed)])
    folder = Path("runs") / name
    command = ["train", "--recipe", recipe, *(f"--dataset={dataset}" for dataset in datasets), "--seed", str(seed)]
    command += ["--output", folder.as_posix()]
    minutes = train(command + (["--vectors", str(vectors)] if vectors else []), folder)
    shown = shlex.join(["absa-extract", *command, *(["--vectors", vectors.name] if vectors else [])])

    results = [
        {
            "dataset": dataset,
            "recipe": recipe,
            "encoder": encoder,
            "extra_data": [other for other in datasets if other != dataset],
            "seed": seed,
            **test_scores(folder, dataset, several_domains=len(datasets) > 1),
            "minutes": round(minutes, 1),
            "command": shown,
        }
        for dataset in datasets
        if dataset not in recorded
    ]
    record_results(args.root, results)
    if not args.keep:
        shutil.rmtree(folder)
        _clock(folder).unlink()


def train(command: list[str], folder: Path) -> float:
    """Train unless an earlier call finished. Returns the minutes of all calls together."""
    clock = _clock(folder)
    minutes = float(clock.read_text()) if clock.exists() and folder.exists() else 0.0
    if not (folder / "README.md").exists():  # the last file that training writes
        started = time.monotonic()
        status = cli.main([*command, "--overwrite"])
        minutes += (time.monotonic() - started) / 60
        clock.parent.mkdir(exist_ok=True)
        clock.write_text(str(minutes))
        if status:
            sys.exit(status)
    return minutes


def test_scores(folder: Path, dataset: str, *, several_domains: bool) -> Result:
    command = ["evaluate", "--model", str(folder), "--dataset", dataset]
    scores = evaluate(cli.parse_arguments(command))
    rates = {name: scores[name] for name in _RATES if name in scores}
    rates |= {name: subset["f1"] for name, subset in scores.get("subsets", {}).items()}
    if several_domains:
        rates["no_domain_f1"] = evaluate(cli.parse_arguments([*command, "--no-domain"]))["f1"]
    return {name: round(100 * rate, 2) for name, rate in rates.items()}


def _clock(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.minutes")


if __name__ == "__main__":
    main()
