"""What a pipeline accepts as texts."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from numbers import Real
from typing import Any

from absa_extract.core.windows import check_length


def checked_texts(inputs: Any) -> Iterator[str]:
    """The texts of a sequence, an iterator or a `KeyDataset`, with `""` for each missing value."""
    is_table = hasattr(inputs, "columns") or hasattr(inputs, "num_rows")
    is_indexed = hasattr(inputs, "__len__") and hasattr(inputs, "__getitem__")
    if is_indexed and not is_table and not isinstance(inputs, Iterable):
        inputs = map(inputs.__getitem__, range(len(inputs)))
    if is_table or isinstance(inputs, bytes | bytearray | Mapping | Set) or not isinstance(inputs, Iterable):
        raise TypeError(
            f"Expected a text or a sequence of texts, not {type(inputs).__name__}. "
            'From a table, pass one column: extract(table["text"]).'
        )
    return (_as_text(value, index) for index, value in enumerate(inputs))


def _as_text(value: Any, index: int) -> str:
    if isinstance(value, str):
        check_length(value, f"The text at index {index}")
        return str(value)
    pandas = sys.modules.get("pandas")  # Its missing value can only exist if pandas is loaded.
    if value is None or (isinstance(value, Real) and math.isnan(value)) or (pandas and value is pandas.NA):
        return ""
    raise TypeError(f"The value at index {index} is {type(value).__name__} ({value!r:.60}), not a text or None.")
