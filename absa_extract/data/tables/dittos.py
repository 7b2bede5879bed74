"""Write a mark in place of a long cell that repeats the one above it, and read such marks back."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from absa_extract.data.tables.rows import Row

DITTO = "(same as above)"
_LONG_CELL = 1000


def with_dittos(cells: Sequence[Any], above: Sequence[Any]) -> list[Any]:
    return [DITTO if cell is upper and _is_long(cell) else cell for cell, upper in zip(cells, above, strict=True)]


def without_dittos(rows: Iterable[Row]) -> Iterator[Row]:
    above: dict[str, Any] = {}
    for row in rows:
        marked = [name for name, cell in row.cells.items() if cell == DITTO and _is_long(above.get(name))]
        above = row.cells | {name: above[name] for name in marked} if marked else row.cells
        yield row._replace(cells=above) if marked else row


def _is_long(cell: Any) -> bool:
    return len(str(cell)) > _LONG_CELL
