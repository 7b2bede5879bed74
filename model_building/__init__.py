"""How the bundled model and its teachers are made. `python -m model_building` does all of it."""

from pathlib import Path

RUNS = Path("runs")  # Every stage keeps its result here, and is skipped if that is there already.
