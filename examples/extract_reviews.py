"""Print the quadruples of a few reviews, using the bundled model."""

import csv
from pathlib import Path

from transformers import pipeline

import absa_extract  # noqa: F401  (registers the task)

extract = pipeline("acos-extraction")

with Path(__file__).with_name("reviews.csv").open(encoding="utf-8", newline="") as file:
    for row in csv.DictReader(file):
        print(row["review"])
        for quad in extract(row["review"], domain=row["domain"]):
            aspect, opinion = (quad[role]["text"] if quad[role] else "(implicit)" for role in ("aspect", "opinion"))
            print(
                f"  {aspect:18}{quad['category'] or '(none)':36}{opinion:16}{quad['sentiment']:10}{quad['score']:.2f}"
            )
        print()
