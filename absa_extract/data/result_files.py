"""Write reviews with their tuples: one row per review in JSON Lines and Parquet, one per tuple in CSV and Excel."""

import datetime
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from absa_extract.core.sentences import sentence_starts
from absa_extract.core.words import split_words
from absa_extract.data.labels.tabular import TUPLE_COLUMNS, tuple_rows
from absa_extract.data.reviews import Review, Survey
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.rows import simplified
from absa_extract.data.tables.writers import as_text, json_line, write_delimited, write_workbook

# A review, and its tuples as a line of JSON.
Results = Iterable[tuple[Review, bytes]]

_FLAT_COLUMNS = ("text", "sentence", *TUPLE_COLUMNS[:4], "score", *TUPLE_COLUMNS[4:])
_ROW_GROUP = 8192


def write_file(
    path: Path, suffix: str, results: Results, survey: Survey, table: TableFile, tuple_shape: dict[str, Any]
) -> None:
    """`tuple_shape` is a tuple with every field filled."""
    if suffix in (".csv", ".tsv", ".xlsx"):
        _write_flat(path, suffix, results, survey)
    elif suffix == ".parquet":
        _write_parquet(path, results, survey, table, tuple_shape)
    else:
        with path.open("wb") as file:
            write_json_lines(file, results, survey)


def flat_row_count(annotations: bytes) -> int:
    return len(_flat_tuples(json.loads(annotations))) or 1


def write_json_lines(file: BinaryIO, results: Results, survey: Survey) -> None:
    names = _own_names(survey, ("text", "annotations"), flat=False)
    for (cells, text), annotations in results:
        row = {names[name]: value for name, value in cells.items() if name in names}
        # The tuples are JSON already, so they go in as they are, in place of the closing brace.
        file.write(b'%b, "annotations": %b}\n' % (json_line(row | {"text": text})[:-2], annotations.rstrip()))


def _write_flat(path: Path, suffix: str, results: Results, survey: Survey) -> None:
    names = _own_names(survey, ("row", "annotations", *_FLAT_COLUMNS), flat=True)

    def rows() -> Iterator[list[Any]]:
        for number, ((cells, text), annotations) in enumerate(results, start=1):
            own = [number, *(cells.get(name) for name in names)]
            for row in _with_sentences(text, _flat_tuples(json.loads(annotations))) or [{}]:
                yield [*own, text, *map(row.get, _FLAT_COLUMNS[1:])]

    header = ["row", *names.values(), *_FLAT_COLUMNS]
    if suffix == ".xlsx":
        write_workbook(path, header, rows())
    else:
        write_delimited(path, header, rows(), tabs=suffix == ".tsv")


def _write_parquet(path: Path, results: Results, survey: Survey, table: TableFile, tuple_shape: dict[str, Any]) -> None:
    """A Parquet input keeps its own types."""
    import pyarrow
    from pyarrow import parquet

    names = _own_names(survey, ("text", "annotations"), flat=False)
    stated = parquet.read_schema(table.path) if table.kind == "parquet" else None
    types = {name: stated.field(name).type if stated else _arrow_type(survey.types[name]) for name in names}
    ours = [("text", pyarrow.string()), ("annotations", pyarrow.scalar([tuple_shape]).type)]
    schema = pyarrow.schema([*((names[name], types[name]) for name in names), *ours])

    def column(values: list[Any], own: Any) -> Any:
        if own == pyarrow.string():
            values = [value if value is None else as_text(value) for value in values]
        return pyarrow.array(values, own)

    results = iter(results)
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        while group := list(islice(results, _ROW_GROUP)):
            values = [[review.cells.get(name) for review, _ in group] for name in names]
            values.append([review.text for review, _ in group])
            values.append(json.loads(b"[%b]" % b",".join(annotations for _, annotations in group)))
            writer.write_batch(pyarrow.record_batch(list(map(column, values, schema.types)), schema=schema))


def _flat_tuples(annotations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One row per aspect and opinion. Of the answers about named aspects, the tuples count."""
    tuples = [own for value in annotations for own in value.get("tuples", [value])]
    return [row | {"score": own.get("score")} for own in tuples for row in tuple_rows([own])]


def _with_sentences(text: str, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A wholly implicit tuple gets the whole text."""
    words = split_words(text) if rows else []
    bounds = [0, *(words[start].start for start in sentence_starts(text, words)), len(text)]
    for row in rows:
        start = row["opinion_start"] if row["aspect_start"] is None else row["aspect_start"]
        index = bisect_right(bounds, start or 0)
        row["sentence"] = (text if start is None else text[bounds[index - 1] : bounds[index]]).strip()
    return rows


def _own_names(survey: Survey, ours: Iterable[str], *, flat: bool) -> dict[str, str]:
    """The output's name for each input column. One that has a name of ours becomes `input_<name>`."""
    alike = simplified if flat else str  # as the readers of each format compare names
    taken = set(map(alike, ours))
    kept = [name for name in survey.types if name != survey.text_column or not (flat or name == "text")]
    names = {}
    for name in kept:
        free = name
        while alike(free) in taken or (free != name and free in kept):
            free = f"input_{free}"
        names[name] = free
    return names


def _arrow_type(seen: set[type]) -> Any:
    """A column of mixed types becomes text."""
    import pyarrow

    by_types = {
        frozenset([bool]): pyarrow.bool_(),
        frozenset([int]): pyarrow.int64(),
        frozenset([float]): pyarrow.float64(),
        frozenset([int, float]): pyarrow.float64(),
        frozenset([datetime.date]): pyarrow.date32(),
        frozenset([datetime.datetime]): pyarrow.timestamp("us"),
    }
    return by_types.get(frozenset(seen - {type(None)}), pyarrow.string())
