"""Our JSON Lines, with a list of tuples per text, and tables with one row per tuple."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from numbers import Real
from typing import Any

from absa_extract.core.records import as_offset
from absa_extract.data.labels.checking import Labels
from absa_extract.data.labels.grouping import TextGroups
from absa_extract.data.spans import nth_mention
from absa_extract.data.tables.rows import Row, find_text_column, simplified

UNLABELLED = "?"
TUPLE_COLUMNS = (
    *("aspect", "category", "opinion", "sentiment"),
    *("aspect_start", "aspect_end", "opinion_start", "opinion_end"),
    *("evidence", "evidence_start", "evidence_end"),
)
_NAMES = {
    "aspect": ("aspect", "aspects", "aspectterm", "aspecttext", "target", "term", "span"),
    "opinion": ("opinion", "opinionterm", "opiniontext", "opinionword", "opinionwords"),
    "opinions": ("opinions",),
    "category": ("category", "aspectcategory", "categories"),
    "sentiment": ("sentiment", "polarity", "sentimentpolarity", "label"),
    "aspect_start": ("aspectstart", "aspectfrom", "aspectbegin", "start", "from"),
    "aspect_end": ("aspectend", "aspectto", "end", "to"),
    "opinion_start": ("opinionstart", "opinionfrom", "opinionbegin"),
    "opinion_end": ("opinionend", "opinionto"),
    "evidence": ("evidence",),
    "evidence_start": ("evidencestart",),
    "evidence_end": ("evidenceend",),
    "ordinal": ("ordinal",),
    "tuples": ("annotations", "labels", "tuples"),
    "score": ("score",),
    "domain": ("domain",),
    "row": ("row",),
}
_SPANS = ("aspect", "opinion", "evidence")
_IMPLICIT = ("null", "implicit", "none", "n/a", "-")
_SCORE = re.compile(r"[01](\.\d+)?")
_OFFSETS = re.compile(r"[\[(]?\s*(-?\d{1,9})\s*[,:-]\s*(-?\d{1,9})\s*[\])]?")


def read_rows(rows: Iterable[Row], labels: Labels) -> None:
    """Rows with the same text, and the same `row` and `domain` if there are such columns, make one record."""
    groups = TextGroups()
    unused: dict[Any, None] = {}
    for where, cells, fault in rows:
        faulty_text = None
        try:
            if fault:
                raise ValueError(fault)
            column = find_text_column("the row", list(cells), labels.options.text_column)
            text, fields = "" if cells[column] is None else cells[column], _fields(cells)
            faulty_text, domain = str(text), fields.get("domain")
            if isinstance(fields.get("tuples"), list | tuple) or ("tuples" in fields and "sentiment" not in fields):
                groups.add_whole(where, text, _listed(fields), domain)
                unused |= dict.fromkeys(name for value in fields["tuples"] for name in _unknown_names(value))
            elif "sentiment" in fields:
                unused |= dict.fromkeys(name for name in _unknown_names(cells) if name != column)
                add = partial(groups.add, where, str(text), row=fields.get("row"), domain=domain)
                faulty_text = add([])
                add(_flat_tuple(str(text), fields, labels, where))
            else:
                names = ", ".join(f"{name!r:.40}" for name in list(cells)[:50])
                message = f"there is neither a sentiment column nor a list of annotations among {names}."
                if not groups:
                    return labels.refuse(f"{labels.source}, {where}: {message}")
                raise ValueError(message)
        except ValueError as error:
            labels.fault(where, str(error), faulty_text)
    labels.note(f"columns that are not used: {', '.join(f'{name!s:.40}' for name in list(unused)[:20])}", len(unused))
    return groups.hand_to(labels)


def tuple_rows(annotations: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """The `TUPLE_COLUMNS` of tuples in our JSON shape: one row for each opinion."""
    for value in annotations:
        for opinion in value.get("opinions") or [value.get("opinion")]:
            row = {"category": value.get("category"), "sentiment": value["sentiment"]}
            for role, span in zip(_SPANS, (value.get("aspect"), opinion, value.get("evidence")), strict=True):
                row |= {f"{role}_{end}": span and span[end] for end in ("start", "end")} | {role: span and span["text"]}
            if "aspect" not in value:
                row["aspect"] = UNLABELLED
            if not value.keys() & {"opinion", "opinions"}:
                row["opinion"] = UNLABELLED
            yield {name: row[name] for name in TUPLE_COLUMNS}


def has_label_columns(columns: Iterable[Any]) -> bool:
    fields = _columns(tuple(columns)).keys()
    return bool(fields & {"tuples", "aspect"}) or fields >= {"category", "sentiment"}


@lru_cache(maxsize=64)
def _columns(names: tuple[Any, ...]) -> dict[str, Any]:
    """The column of each field that we know. Of two names for one field, the one listed first wins."""
    by_spelling = {simplified(name): name for name in names}
    found = {field: [name for name in spellings if name in by_spelling] for field, spellings in _NAMES.items()}
    return {field: by_spelling[spellings[0]] for field, spellings in found.items() if spellings}


def _fields(cells: Mapping[Any, Any]) -> dict[str, Any]:
    return {field: cells[column] for field, column in _columns(tuple(cells)).items()}


def _unknown_names(cells: Mapping[Any, Any]) -> list[Any]:
    known = _columns(tuple(cells)).values()
    return [name for name in cells if name not in known]


def _listed(fields: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if not isinstance(fields["tuples"], list | tuple):
        raise ValueError(f'"annotations" is a list, not {fields["tuples"]!r:.200}. Use [] for a text with no tuples.')
    for value in fields["tuples"]:
        if not isinstance(value, Mapping):
            raise ValueError(f'each annotation is an object with a "sentiment", but found {value!r:.200}.')
        elements = _fields(value)
        yield elements | {role: _span("", elements, role) for role in _SPANS if f"{role}_start" in elements}


def _flat_tuple(text: str, cells: Mapping[str, Any], labels: Labels, where: str) -> Iterator[dict[str, Any]]:
    """Nothing for a row with a text alone, which marks the text as free of opinion."""
    fields = {name: None if isinstance(cell, str) and not cell.strip() else cell for name, cell in cells.items()}
    if not isinstance(fields.get("opinions", []), list | tuple):
        fields.setdefault("opinion", fields.pop("opinions"))
    value: dict[str, Any] = {name: fields[name] for name in ("category", "sentiment", "opinions") if name in fields}
    for role in _SPANS:
        has_offsets = fields.get(f"{role}_start") is not None
        if fields.keys() & {role, f"{role}_start"} and (fields.get(role) != UNLABELLED or has_offsets):
            value[role] = _span(text, fields, role)
    if "score" in fields:  # `extract` wrote this table, so an empty cell that has offsets was cleared by hand
        cleared = [role for role in _SPANS if role in fields and fields[role] is None and value[role]]
        labels.note("empty cells that still have offsets, read as implicit", len(cleared), where)
        if "opinion" in cleared and value.get("evidence") == value["opinion"]:
            cleared.append("evidence")
        value |= dict.fromkeys(cleared)
    if isinstance(value.get("aspect"), str) and (ordinal := as_offset(fields.get("ordinal"))) is not None:
        if not isinstance(ordinal, int) or ordinal < 0:
            raise ValueError(f"the ordinal is a whole number from 0, not {ordinal!r:.60}.")
        mention = nth_mention(text, value["aspect"].strip(), ordinal)
        value["aspect"] = mention._asdict() if mention.placed else mention.text
    if any(element is not None for name, element in value.items() if name != "evidence"):
        score = fields.get("score")
        yield value | {"score": float(score) if isinstance(score, str) and _SCORE.fullmatch(score) else score}


def _span(text: str, fields: Mapping[str, Any], role: str) -> Any:
    """A cell holds a string, offsets such as `4:8`, or a word for implicit. A string of the text is always a string."""
    string, start, end = fields.get(role), as_offset(fields.get(f"{role}_start")), as_offset(fields.get(f"{role}_end"))
    if isinstance(string, Real):
        string = str(string)
    if isinstance(string, str) and not re.search(rf"(?<!\w){re.escape(string.strip())}(?!\w)", text):
        if offsets := _OFFSETS.fullmatch(string.strip()):
            string, start, end = None, int(offsets[1]), int(offsets[2])
        elif string.strip().casefold() in _IMPLICIT:
            return None
    if string == "-" and start is None:
        return None
    if (start, end) in ((None, None), (-1, -1), (0, 0)):
        return string
    if string is None and isinstance(start, int) and isinstance(end, int):
        string = text[start:end]
    return {"text": string, "start": start, "end": end}
