"""Read text files and JSON Lines, with errors that name the file and the line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from absa_extract.core.records import Record, record_from_json
from absa_extract.core.windows import check_length
from absa_extract.data.spans import place_spans

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Lines with their endings. `encoding` is `None` where the caller offers no choice."""
    fix = "Save it as UTF-8" + (", or pass --encoding (such as cp1252 or utf-16)." if encoding else ".")
    complaint = f"{path} is not {(encoding or DEFAULT_ENCODING).removesuffix('-sig')} text. {fix}"
    with path.open(encoding=encoding or DEFAULT_ENCODING, newline="") as file:
        try:
            for line in file:
                if "\0" in line:
                    raise ValueError(complaint)
                yield line
        except UnicodeError:
            raise ValueError(complaint) from None


def read_json_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Blank lines are skipped, and NaN is null."""
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise ValueError(f"{path}, line {number}: not valid JSON ({reason}). Write one object per line.") from None
        if not isinstance(row, dict):
            raise ValueError(f'{path}, line {number}: expected an object such as {{"text": "..."}}, not {row!r:.60}.')
        yield number, row


def read_records(path: Path, *, gold: bool = True) -> list[Record]:
    """Read labelled JSON Lines. Gold spans must be in their text; a predicted string that is not is just wrong."""
    records = []
    for number, row in read_json_lines(path):
        try:
            record = record_from_json(row)
            check_length(record.text)
            records.append(place_spans(record) if gold else record)
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not records:
        raise ValueError(f"{path} has no rows.")
    return records
