"""Run one recipe with several seeds, to see how much of a score is luck."""

import json
import logging
import os
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from absa_extract.training import run
from absa_extract.training.output_folder import UNFINISHED, remove_unfinished_work, require_free, work_path
from absa_extract.training.recipe import Recipe
from absa_extract.training.training_data import TrainingData

logger = logging.getLogger(__name__)

F1BySplit = dict[str, float]


def run_seeds(
    recipe: Recipe, data: TrainingData, output: Path, seeds: Sequence[int], *, overwrite: bool = False
) -> dict[int, F1BySplit]:
    """Train a model for each seed into `output/seed-N`. A resumed run skips the seeds that it has finished.

    Returns:
        Each seed's F1 on dev and on test, where `data` has them. Only the main process gets them.
    """
    if len(seeds) < 2 or len(set(seeds)) < len(seeds):
        raise ValueError("--seeds names two or more different seeds, such as --seeds 1 2 3. For one, use --seed.")
    if not data.dev and not data.test:
        raise ValueError("There are no labels to score the seeds on. Pass --dev or --test.")
    is_main_process = os.environ.get("RANK", "0") == "0"
    folders = {seed: output / f"seed-{seed}" for seed in seeds}
    finished = work_path(output / UNFINISHED, "seeds", recipe, data)
    remaining = [seed for seed in seeds if not (finished / str(seed)).exists()]
    require_free(output, overwrite=overwrite or finished.exists())
    for seed in remaining:
        require_free(folders[seed], overwrite=overwrite)
    finished.mkdir(parents=True, exist_ok=True)

    for seed in remaining:
        logger.info("Training seed %d.", seed)
        seeded = replace(recipe, training=recipe.training | {"seed": seed})
        run.run_recipe(seeded, data, folders[seed], overwrite=overwrite)
        if is_main_process:
            (finished / str(seed)).touch()
    if not is_main_process:
        return {}
    scores = {seed: _saved_f1(folder) for seed, folder in folders.items()}
    remove_unfinished_work(output)
    return scores


def describe_seeds(scores: Mapping[int, F1BySplit]) -> str:
    """One line for each split: the mean F1, its sample standard deviation, and each seed's F1, in percent."""
    lines = []
    for split in next(iter(scores.values())):
        by_seed = {seed: 100 * by_split[split] for seed, by_split in scores.items()}
        mean, deviation = statistics.mean(by_seed.values()), statistics.stdev(by_seed.values())
        each = ", ".join(f"seed {seed}: {f1:.2f}" for seed, f1 in by_seed.items())
        lines.append(f"{split.capitalize()} F1: mean {mean:.2f}, standard deviation {deviation:.2f} ({each})")
    return "\n".join(lines)


def _saved_f1(folder: Path) -> F1BySplit:
    provenance = json.loads((folder / "config.json").read_bytes())["provenance"]
    return {split: scores["f1"] for split, scores in provenance["scores"].items()}
