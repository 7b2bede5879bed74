"""Parquet, whose columns keep their types."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from absa_extract.data.tables.rows import Row, column_names

_BATCH_ROWS = 2048


def read_parquet(path: Path) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet  # It is slow to import, and seldom needed.

    with path.open("rb") as file:
        try:
            table = parquet.ParquetFile(file, pre_buffer=False)
            column_names(path, table.schema_arrow.names)  # Of two columns with one name, a row would keep only one.
            first_number = 1
            for batch in table.iter_batches(_BATCH_ROWS):
                yield from _rows(batch, first_number)
                first_number += len(batch)
        except (ArrowException, OSError, UnicodeError) as error:
            raise ValueError(f"{path} is not a whole Parquet file ({error}).") from None


def _rows(batch: Any, first_number: int) -> list[Row]:
    """A value that Python cannot hold, such as a date beyond the year 9999, costs its row alone."""
    try:
        return [Row(f"row {number}", cells) for number, cells in enumerate(batch.to_pylist(), start=first_number)]
    except (OverflowError, ValueError) as error:
        if len(batch) > 1:
            return [row for index in range(len(batch)) for row in _rows(batch.slice(index, 1), first_number + index)]
        name = next(name for name in batch.schema.names if not _converts(batch[name]))
        fault = f"the value of {name!r}, a {batch[name].type}, cannot be read ({error}). Correct it or its type."
        return [Row(f"row {first_number}", {}, fault)]


def _converts(column: Any) -> bool:
    try:
        column.to_pylist()
    except (OverflowError, ValueError):
        return False
    return True
