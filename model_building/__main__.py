"""Rebuild the bundled model from its sources, and put it into the package. Run it again to resume."""

import argparse
import shutil
from pathlib import Path

from absa_extract.models.architectures import BUNDLED_MODEL
from model_building.finishing import bundled
from model_building.teachers import acos_teacher, feedback_teacher


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m model_building", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(BUNDLED_MODEL), help="(default: the package's own)")
    output = parser.parse_args().output
    feedback_teacher()
    acos_teacher()
    shutil.copytree(bundled(), output, dirs_exist_ok=True)
    print(f"The model is in {output}. To measure the package's model, run benchmarks/bundled.py.")


if __name__ == "__main__":
    main()
