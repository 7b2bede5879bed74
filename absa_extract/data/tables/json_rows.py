"""JSON Lines, and JSON arrays of objects."""

import io
import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from absa_extract.core.lines import BAD_BYTE, BAD_BYTE_FAULT, read_lines
from absa_extract.data.tables.rows import TEXT_NAMES, Notes, Row, simplified, text_columns

# Of a line, or of a document, which has to be held in memory whole.
MAX_JSON_CHARACTERS = 250_000_000
# An object with one of these keys is a labelled text, whatever arrays it holds.
_LABEL_KEYS = {"annotations", "labels", "entities"}
_DEEPEST_ARRAY = 50

_decode = json.JSONDecoder(parse_constant=lambda _: None).decode  # NaN is read as null.


def json_lines(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if BAD_BYTE in line:
            yield Row(f"line {number}", {}, BAD_BYTE_FAULT)
        elif line.strip():
            try:
                yield _row(f"line {number}", _decode(line))
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", error)
                yield Row(f"line {number}", {}, f"not valid JSON ({reason}). Write one object per line.")


def read_json(
    path: Path, encoding: str | None, text_column: str | None, notes: Notes, *, expect_lines: bool
) -> Iterator[Row]:
    """One object per line, an array, or an object that holds an array. Tools write each under either ending."""
    lines = partial(read_lines, path, encoding, longest=MAX_JSON_CHARACTERS, keep_bad_bytes=True)
    first, second, *_ = *islice(filter(None, map(str.strip, lines())), 2), "", ""
    is_array = first == "[" or first.startswith("[{")
    one_per_line = first.startswith("{") and second.startswith("{") and not first.endswith(("[", ",", ":"))
    if not first or one_per_line or (expect_lines and not is_array):
        yield from json_lines(lines())
        return
    content = _whole(path, lines())
    try:
        document = _decode(content)
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON ({error}).") from None
    items = _items(path, document, text_column, notes) if isinstance(document, dict) else document
    has_bad_bytes = BAD_BYTE in content
    for number, item in enumerate(items if isinstance(items, list) else [items], start=1):
        if has_bad_bytes and BAD_BYTE in json.dumps(item, ensure_ascii=False):
            yield Row(f"item {number}", {}, BAD_BYTE_FAULT)
        else:
            yield _row(f"item {number}", {"text": item} if isinstance(item, str) else item)


def _whole(path: Path, lines: Iterable[str]) -> str:
    content = io.StringIO()
    for line in lines:
        content.write(line)
        if content.tell() > MAX_JSON_CHARACTERS:
            raise ValueError(f"{path} has over {MAX_JSON_CHARACTERS:,} characters. Save it with one object per line.")
    return content.getvalue()


def _items(path: Path, document: dict[str, Any], text_column: str | None, notes: Notes) -> list[Any]:
    """The array of texts inside an object, as in an API's response, or else the object itself."""
    if _LABEL_KEYS & document.keys():
        return [document]
    arrays = dict(_arrays(document))
    with_texts = [keys for keys, items in arrays.items() if _holds_texts(keys[-1], items, text_column)]
    strings = [key for key, value in document.items() if isinstance(value, str)]
    text_keys = text_columns(strings, text_column)
    if not with_texts and not text_keys:
        with_texts = [keys for keys, items in arrays.items() if items and isinstance(items[0], dict)]
    if not with_texts:
        return [document]
    # A response has a "message" beside its reviews, but a "review" beside an array of replies could be the text.
    places = [".".join(keys) for keys in with_texts] + [
        key for key in text_keys if simplified(key) not in TEXT_NAMES[-1]
    ]
    if len(places) > 1:
        raise ValueError(
            f"{path} could have its texts under {' or '.join(f'{place!r:.60}' for place in places[:10])}. "
            "Save the reviews alone, as an array or with one object per line."
        )
    notes[f"rows read from the array {places[0]!r:.60}"] += len(arrays[with_texts[0]])
    return arrays[with_texts[0]]


def _arrays(value: dict[str, Any], keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, inner in value.items():
        if isinstance(inner, list):
            yield (*keys, key), inner
        elif isinstance(inner, dict) and len(keys) < _DEEPEST_ARRAY:
            yield from _arrays(inner, (*keys, key))


def _holds_texts(key: str, items: list[Any], text_column: str | None) -> bool:
    keys = {name for item in items if isinstance(item, dict) for name in item}
    return bool(text_columns(list(keys or [key]), text_column))


def _row(where: str, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(where, value)
    return Row(where, {}, f'expected an object such as {{"text": "..."}}, not {value!r:.60}.')
