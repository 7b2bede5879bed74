"""Read JSON Lines, with errors that name the file and the line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from absa_extract.core.lines import read_lines
from absa_extract.core.records import Record, record_from_json
from absa_extract.core.windows import check_length
from absa_extract.data.spans import place_spans, require_placed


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
            records.append(require_placed(place_spans(record)) if gold else record)
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not records:
        raise ValueError(f"{path} has no rows.")
    return records
