"""Train the general model into runs/general."""

import logging
from pathlib import Path

from folders import RUNS, trained
from mixture import general_data

from absa_extract.training import run
from absa_extract.training.recipe import load_recipe


def general_model() -> Path:
    folder = RUNS / "general"
    trained(folder, lambda: run.run_recipe(load_recipe("general"), general_data(), folder, overwrite=True))
    return folder


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("absa_extract").setLevel(logging.INFO)
    general_model()
