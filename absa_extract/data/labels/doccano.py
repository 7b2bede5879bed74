"""doccano's JSON Lines. It allows one label per span and relation, so several are joined by `|`."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from absa_extract.core.records import Record, Span
from absa_extract.core.words import split_words
from absa_extract.data.labels.checking import Labels
from absa_extract.data.labels.regions import Link, Marked, Region, add_marked, from_utf16, marked_up, to_utf16
from absa_extract.data.tables.json_rows import json_lines
from absa_extract.data.tables.rows import Row

OFFSET_UNITS = ("utf-16", "code-points")
_JOINER = "|"
_LARGEST_MEMBER = 2**30


def is_example(cells: Mapping[str, Any]) -> bool:
    label = cells.get("label")
    return "entities" in cells or (isinstance(label, list) and all(isinstance(own, list) for own in label))


def rows_of_archive(path: Path) -> Iterator[Row]:
    """The rows of the zip that doccano hands out."""
    try:
        with ZipFile(path) as archive:
            members = [own for own in archive.infolist() if own.filename.endswith(".jsonl") and own.file_size]
            members = [own for own in members if not Path(own.filename).name.startswith(".")]
            members = [own for own in members if own.filename == "all.jsonl"] or members
            if len(members) != 1 or members[0].file_size > _LARGEST_MEMBER:
                names = ", ".join(own.filename for own in members) or "none"
                raise ValueError(f"{path} should hold one .jsonl file of up to 1 GB, but has: {names}. Unpack it.")
            lines = [line.decode("utf-8-sig") for line in BytesIO(archive.read(members[0]))]
    except (BadZipFile, ZlibError, UnicodeError, EOFError, RuntimeError) as error:
        raise ValueError(f"{path} is not a zip of doccano's that can be read ({error}).") from None
    return json_lines(lines)


def read_examples(rows: Iterable[Row], labels: Labels) -> None:
    texts = []
    for row in rows:
        try:
            if row.fault:
                labels.fault(row.where, row.fault)
            else:
                texts.append(_marked(row, labels))
        except (KeyError, TypeError, ValueError) as error:
            labels.fault(row.where, f"not a row of doccano's export ({type(error).__name__}: {error}).")
    empty = sum(not marked.regions for marked in texts)
    labels.note("texts without a span, read as free of opinion; export only approved rows if they are not", empty)
    add_marked(texts, labels)


def examples(records: Iterable[Record]) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(records, start=1):
        text, marked = record.text, marked_up(record)
        entities = [
            {
                "id": key,
                "label": _JOINER.join(names),
                "start_offset": to_utf16(text, span.start),
                "end_offset": to_utf16(text, span.end),
            }
            for key, (span, names) in marked.regions.items()
        ]
        relations = [
            {"id": index, "from_id": one, "to_id": other, "type": _JOINER.join(names)}
            for index, (one, other, names) in enumerate(marked.links)
        ]
        domain = {"domain": record.domain} if record.domain else {}
        yield {"id": number, "text": text, "entities": entities, "relations": relations, **domain}


def _marked(row: Row, labels: Labels) -> Marked:
    cells = row.cells
    text = cells["text"] if "text" in cells else cells["data"]
    if not isinstance(text, str):
        raise TypeError("the text is not a string")
    if "entities" in cells:
        spans = [(own["id"], own["start_offset"], own["end_offset"], own["label"]) for own in cells["entities"]]
    else:
        spans = [(index, start, end, name) for index, (start, end, name) in enumerate(cells["label"])]
    offsets = _code_points(text, [offset for _, start, end, _ in spans for offset in (start, end)], labels)
    regions: dict[Hashable, Region] = {
        str(key): Region(Span.cut(text, start, end), str(name).split(_JOINER))
        for (key, *_, name), start, end in zip(spans, offsets[::2], offsets[1::2], strict=True)
    }
    links = [
        Link(str(own["from_id"]), str(own["to_id"]), str(own["type"]).split(_JOINER))
        for own in cells.get("relations") or []
    ]
    return Marked(row.where, text, regions, links, cells.get("domain"))


def _code_points(text: str, offsets: list[int], labels: Labels) -> list[int]:
    """doccano counts UTF-16 units, unless it is in grapheme mode. Then the other reading meets more word ends."""
    units = to_utf16(text, len(text))
    if units == len(text) or labels.options.offsets == "code-points":
        return offsets
    converted = [from_utf16(text, offset) if 0 <= offset <= units else offset for offset in offsets]
    ends = {end for word in split_words(text) for end in (word.start, word.end)}
    if labels.options.offsets is None and sum(own in ends for own in offsets) > sum(own in ends for own in converted):
        labels.note("texts whose offsets fit code points better than doccano's usual UTF-16 units")
        return offsets
    return converted
