"""Read doccano's JSON Lines, or the zip that holds it."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from absa_extract.core.records import Span, as_offset
from absa_extract.core.words import split_words
from absa_extract.data.labels.checking import Labels
from absa_extract.data.labels.regions import Link, Marked, Region, add_marked, from_utf16, to_utf16
from absa_extract.data.tables.json_rows import json_lines
from absa_extract.data.tables.rows import Row

OFFSET_UNITS = ("utf-16", "code-points")
# A span has one label in doccano. It joins the names of one region, and the regions that share the span.
NAME_JOINER, REGION_JOINER = "|", "||"
# doccano keeps an unknown key as a row's metadata, and exports it again.
OVERLAPPING = "overlapping_tuples"
_LARGEST_MEMBER = 2**30


def is_example(cells: Mapping[str, Any]) -> bool:
    """A row has `entities`, or a `label` that lists spans or the labels of the whole text."""
    label = cells.get("label")
    return "entities" in cells or (isinstance(label, list) and all(isinstance(item, list | str) for item in label))


def rows_of_archive(path: Path) -> Iterator[Row]:
    """The rows of the zip that doccano hands out."""
    try:
        with ZipFile(path) as archive:
            members = [
                member for member in archive.infolist() if member.filename.endswith(".jsonl") and member.file_size
            ]
            members = [member for member in members if not Path(member.filename).name.startswith(".")]
            members = [member for member in members if member.filename == "all.jsonl"] or members
            if len(members) != 1 or members[0].file_size > _LARGEST_MEMBER:
                names = ", ".join(member.filename for member in members) or "none"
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
    if any(marked.regions for marked in texts):
        empty = sum(not (marked.regions or marked.text_labels or marked.tuples) for marked in texts)
        labels.note("texts without a span, read as free of opinion; export only approved rows if they are not", empty)
    add_marked(texts, labels)


def _marked(row: Row, labels: Labels) -> Marked:
    cells = row.cells
    text = cells["text"] if "text" in cells else cells["data"]
    if not isinstance(text, str):
        raise TypeError("the text is not a string")
    if "entities" in cells:
        spans = [(span["id"], span["start_offset"], span["end_offset"], span["label"]) for span in cells["entities"]]
        text_labels = list(map(str, cells.get("cats") or []))
    elif all(isinstance(name, str) for name in cells["label"]):
        spans, text_labels = [], list(cells["label"])
    else:
        spans, text_labels = [(index, start, end, name) for index, (start, end, name) in enumerate(cells["label"])], []
    offsets = [as_offset(offset) for _, start, end, _ in spans for offset in (start, end)]
    if not all(isinstance(offset, int) for offset in offsets):
        raise TypeError("an offset is not a whole number")
    offsets = _code_points(text, offsets, labels)
    regions: dict[Hashable, Region] = {}
    for (key, *_, label), start, end in zip(spans, offsets[::2], offsets[1::2], strict=True):
        for index, names in enumerate(str(label).split(REGION_JOINER)):  # relations lead to the first region
            regions[(key, index) if index else str(key)] = Region(Span.cut(text, start, end), names.split(NAME_JOINER))
    links = [
        Link(str(relation["from_id"]), str(relation["to_id"]), str(relation["type"]).split(NAME_JOINER))
        for relation in cells.get("relations") or []
    ]
    tuples = list(map(dict, cells.get(OVERLAPPING) or []))
    return Marked(row.where, text, regions, links, text_labels, cells.get("domain"), tuples)


def _code_points(text: str, offsets: list[int], labels: Labels) -> list[int]:
    """doccano counts UTF-16 units, except in grapheme mode, which shows in code points meeting more word ends."""
    units = to_utf16(text, len(text))
    if units == len(text) or labels.options.offsets == "code-points":
        return offsets
    converted = [from_utf16(text, offset) if 0 <= offset <= units else offset for offset in offsets]
    ends = {end for word in split_words(text) for end in (word.start, word.end)}
    if labels.options.offsets is None and len(ends.intersection(offsets)) > len(ends.intersection(converted)):
        labels.note("texts whose offsets fit code points better than doccano's usual UTF-16 units")
        return offsets
    return converted
