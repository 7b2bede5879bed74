"""Write reviews with what was found in them: one row per review in JSON and Parquet, and one per tuple elsewhere."""

import datetime
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from absa_extract.core.chunks import in_chunks
from absa_extract.core.extractions import Extraction
from absa_extract.data.flat_table import flat_table
from absa_extract.data.reviews import LargeInteger, Review, Survey, output_names
from absa_extract.data.tables.files import TableFile
from absa_extract.data.tables.writers import as_text, json_line, write_delimited, write_workbook

Results = Iterable[tuple[Review, Extraction]]

_OUR_COLUMNS = ("text", "annotations", "readable")
_UNWRITABLE = (".xls", ".xlsm", ".xlsb", ".ods", ".gz", ".zip", ".html")
_ROW_GROUP = {"max_items": 8192, "max_characters": 10_000_000}


def check_result_name(path: Path) -> None:
    if path.suffix.lower() in _UNWRITABLE or path.is_dir():
        raise ValueError(f"Cannot write {path}. Name a file that ends in .jsonl, .json, .parquet, .csv, .tsv or .xlsx.")


def write_results(
    path: Path, suffix: str, results: Results, survey: Survey, table: TableFile, tuple_shape: dict[str, Any]
) -> None:
    """Write the format that `suffix` names, or else JSON Lines. `tuple_shape` is a tuple with every field filled."""
    if suffix == ".xlsx":
        write_workbook(path, *flat_table(results, survey.types, survey.text_column))
    elif suffix in (".csv", ".tsv"):
        write_delimited(path, *flat_table(results, survey.types, survey.text_column), tabs=suffix == ".tsv")
    elif suffix == ".parquet":
        _write_parquet(path, results, survey, table, tuple_shape)
    else:
        with path.open("wb") as file:
            (_write_json_array if suffix == ".json" else write_json_lines)(file, results, survey)


def write_json_lines(file: BinaryIO, results: Results, survey: Survey) -> None:
    file.writelines(map(json_line, _nested_rows(results, survey)))


def _write_json_array(file: BinaryIO, results: Results, survey: Survey) -> None:
    file.write(b"[")
    for index, row in enumerate(_nested_rows(results, survey)):
        file.write((b",\n" if index else b"\n") + json_line(row).rstrip())
    file.write(b"\n]\n")


def _nested_rows(results: Results, survey: Survey) -> Iterator[dict[str, Any]]:
    names = _input_names(survey)
    for review, extraction in results:
        row = {names[name]: value for name, value in review.cells.items() if name in names}
        yield row | {"text": review.text, "annotations": extraction.annotations, "readable": extraction.readable}


def _input_names(survey: Survey) -> dict[str, str]:
    return output_names([name for name in survey.types if not name == survey.text_column == "text"], _OUR_COLUMNS)


def _write_parquet(path: Path, results: Results, survey: Survey, table: TableFile, tuple_shape: dict[str, Any]) -> None:
    """A Parquet input keeps its types."""
    import pyarrow
    from pyarrow import parquet

    stated = parquet.read_schema(table.path) if table.kind == "parquet" else None
    types = {
        new_name: stated.field(name).type if stated else _arrow_type(survey.types[name])
        for name, new_name in _input_names(survey).items()
    }
    types |= {"text": pyarrow.string(), "annotations": pyarrow.scalar([tuple_shape]).type, "readable": pyarrow.bool_()}
    schema = pyarrow.schema([(as_text(name), arrow_type) for name, arrow_type in types.items()])
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for rows in in_chunks(_nested_rows(results, survey), lambda row: len(row["text"]), **_ROW_GROUP):
            arrays = [_arrow_array([row.get(name) for row in rows], arrow_type) for name, arrow_type in types.items()]
            writer.write_batch(pyarrow.record_batch(arrays, schema=schema))


def _arrow_type(seen: set[type]) -> Any:
    """A column becomes text if no other type holds all of its values exactly."""
    import pyarrow

    by_types = {
        frozenset([bool]): pyarrow.bool_(),
        frozenset([int]): pyarrow.int64(),
        frozenset([LargeInteger]): pyarrow.int64(),
        frozenset([int, LargeInteger]): pyarrow.int64(),
        frozenset([float]): pyarrow.float64(),
        frozenset([int, float]): pyarrow.float64(),
        frozenset([datetime.date]): pyarrow.date32(),
        frozenset([datetime.datetime]): pyarrow.timestamp("us"),
    }
    return by_types.get(frozenset(seen - {type(None)}), pyarrow.string())


def _arrow_array(values: list[Any], arrow_type: Any) -> Any:
    import pyarrow

    if arrow_type == pyarrow.string():
        values = [value if value is None else as_text(value) for value in values]
    try:
        return pyarrow.array(values, arrow_type)
    except UnicodeEncodeError:  # JSON input can hold half of an emoji, which then ends up inside a span.
        return pyarrow.array(_as_utf8(values), arrow_type)


def _as_utf8(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_utf8(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_utf8, value))
    return as_text(value) if isinstance(value, str) else value
