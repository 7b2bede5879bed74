"""Write a mark in place of a long cell that repeats the one above it, and read such marks back."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from absa_extract.data.tables.rows import Row

DITTO = "(same as above)"
_LONG_CELL = 1000


def with_dittos(cells: Sequence[Any], above: Sequence[Any]) -> list[Any]:
    return [DITTO if cell is upper and _is_long(cell) else cell for cell, upper in zip(cells, above, strict=True)]


def without_dittos(rows: Iterable[Row]) -> Iterator[Row]:
    """A mark stands for a cell of the same review. In a sorted table that cell can come later, so its row waits."""
    long_cells: dict[tuple[str, str], Any] = {}

    def spelt_out(row: Row) -> Row:
        number = str(row.cells["row"])
        marked = (name for name, cell in row.cells.items() if cell == DITTO)
        return row._replace(cells=row.cells | {name: long_cells.get((number, name), DITTO) for name in marked})

    waiting = []
    for row in rows:
        if "row" not in row.cells:
            yield row
            continue
        long_cells |= {(str(row.cells["row"]), name): cell for name, cell in row.cells.items() if _is_long(cell)}
        if DITTO in row.cells.values() and DITTO in (row := spelt_out(row)).cells.values():
            waiting.append(row)
        else:
            yield row
    yield from map(spelt_out, waiting)


def _is_long(cell: Any) -> bool:
    return len(str(cell)) > _LONG_CELL
