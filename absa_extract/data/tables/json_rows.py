"""JSON Lines, and JSON arrays of objects."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from absa_extract.core.lines import read_lines
from absa_extract.data.tables.rows import Row

_decode = json.JSONDecoder(parse_constant=lambda _: None).decode  # NaN is null


def json_lines(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                yield _row(f"line {number}", _decode(line))
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", error)
                yield Row(f"line {number}", {}, f"not valid JSON ({reason}). Write one object per line.")


def read_json(path: Path, encoding: str | None) -> Iterator[Row]:
    """An array, an object that holds one array, or one object per line, as many tools write `.json` files."""
    first = list(islice(json_lines(read_lines(path, encoding)), 2))
    if len(first) != 1 and not any(row.fault for row in first[:1]):
        yield from json_lines(read_lines(path, encoding))
        return
    try:
        document = _decode("".join(read_lines(path, encoding)))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON ({error}).") from None
    if isinstance(document, dict) and not {"text", "annotations", "labels", "entities"} & document.keys():
        arrays = [value for value in document.values() if isinstance(value, list)]
        document = arrays[0] if len(arrays) == 1 and all(isinstance(own, dict) for own in arrays[0]) else document
    for number, item in enumerate(document if isinstance(document, list) else [document], start=1):
        yield _row(f"item {number}", {"text": item} if isinstance(item, str) else item)


def _row(where: str, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(where, value)
    return Row(where, {}, f'expected an object such as {{"text": "..."}}, not {value!r:.60}.')
