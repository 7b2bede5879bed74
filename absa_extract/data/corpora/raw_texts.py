"""The review texts in a pinned file. No other column is kept, since some name the reviewers."""

import csv
import io
import json

from absa_extract.data.corpora.sources import fetch, pinned_sources


def raw_texts(repository: str, path: str, field: str | None = None) -> list[str]:
    """`field` of each record of a CSV, TSV or JSON file. Without a field, the lines of a text file."""
    content = fetch(pinned_sources()[repository, path]).read_bytes().decode(errors="replace")
    if field is None:
        return content.split("\n")
    if path.endswith(".json"):
        return [record[field] for record in json.loads(content)]
    lines = io.StringIO(content.removeprefix("\ufeff"), newline="")
    return [record[field] or "" for record in csv.DictReader(lines, delimiter="\t" if path.endswith(".tsv") else ",")]
