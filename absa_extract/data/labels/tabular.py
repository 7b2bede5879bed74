"""Our JSON Lines, with a list of tuples per text, and tables with one row per tuple."""

import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

from absa_extract.core.records import Record
from absa_extract.data.labels.checking import Labels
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
    "tuples": ("annotations", "labels", "tuples"),
    "score": ("score",),
    "domain": ("domain",),
    "row": ("row",),
}
_IMPLICIT = ("null", "implicit", "none", "n/a", "-")
_OFFSETS = re.compile(r"[\[(]?\s*(-?\d{1,9})\s*[,:-]\s*(-?\d{1,9})\s*[\])]?")


def read_rows(rows: Iterable[Row], labels: Labels) -> None:
    """Rows with the same text, and the same `row` and `domain` if there are such columns, make one record."""
    texts: dict[object, tuple[str, Any, list[Any], Any]] = {}
    for row in rows:
        if row.fault:
            labels.fault(row.where, row.fault)
            continue
        try:
            column = find_text_column("the row", list(row.cells), labels.options.text_column)
        except ValueError as error:
            labels.fault(row.where, str(error))
            continue
        text, fields = row.cells[column], _fields(row.cells)
        if "tuples" in fields and not ("sentiment" in fields and not isinstance(fields["tuples"], list | tuple)):
            texts[row.where] = (
                row.where,
                "" if text is None else text,
                _listed(row, fields, labels),
                fields.get("domain"),
            )
            continue
        if "sentiment" not in fields:
            raise ValueError(
                f"{labels.source}, {row.where}: there is neither a sentiment column nor a list of annotations among "
                f"{', '.join(f'{name!r:.40}' for name in list(row.cells)[:50])}."
            )
        if not texts and (unused := [name for name in row.cells if name != column and not _fields({name: None})]):
            labels.note(f"columns that are not used: {', '.join(map(str, unused[:20]))}", len(unused))
        text = "" if text is None else str(text)
        key = (text, str(fields.get("row")), str(fields.get("domain")))
        own = texts.setdefault(key, (row.where, text, [], fields.get("domain") or None))
        own[2].extend((row.where, value) for value in _flat_tuple(text, fields))
    for where, text, tuples, domain in texts.values():
        labels.add(where, text, tuples, domain)


def tuple_rows(annotations: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """The `TUPLE_COLUMNS` of tuples in our JSON shape: one row for each opinion."""
    for value in annotations:
        opinions = value.get("opinions") or [value.get("opinion")]
        for opinion in opinions:
            row = {"category": value.get("category"), "sentiment": value["sentiment"]}
            for role, span in (("aspect", value["aspect"]), ("opinion", opinion), ("evidence", value.get("evidence"))):
                row |= {f"{role}_{end}": span and span[end] for end in ("start", "end")} | {role: span and span["text"]}
            if not value.keys() & {"opinion", "opinions"}:
                row["opinion"] = UNLABELLED
            yield {name: row[name] for name in TUPLE_COLUMNS}


def has_label_columns(columns: Iterable[Any]) -> bool:
    return bool(_fields(dict.fromkeys(columns)).keys() & {"tuples", "aspect"})


def has_domains(records: Iterable[Record]) -> bool:
    return any(record.domain for record in records)


def _fields(cells: Mapping[Any, Any]) -> dict[str, Any]:
    """The cells that we know, under our names. Of two names for one thing, the one listed first wins."""
    by_name = {simplified(name): value for name, value in cells.items()}
    found = {field: [name for name in names if name in by_name] for field, names in _NAMES.items()}
    return {field: by_name[names[0]] for field, names in found.items() if names}


def _listed(row: Row, fields: Mapping[str, Any], labels: Labels) -> list[tuple[str, Mapping[str, Any]]]:
    if not isinstance(fields["tuples"], list | tuple):
        labels.fault(
            row.where, f'"annotations" is a list, not {fields["tuples"]!r:.200}. Use [] for a text with no tuples.'
        )
        return []
    tuples: list[tuple[str, Mapping[str, Any]]] = []
    for value in fields["tuples"]:
        if isinstance(value, Mapping) and "aspect" in (own := _fields(value)):
            own |= {role: _span("", own, role) for role in ("aspect", "opinion", "evidence") if f"{role}_start" in own}
            tuples.append((row.where, own))
        else:
            labels.fault(row.where, f'each annotation needs "aspect" (null if implicit), but found {value!r:.200}.')
    return tuples


def _flat_tuple(text: str, fields: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Nothing for a row with a text alone, which marks the text as free of opinion."""
    fields = {name: _cell(value) for name, value in fields.items()}
    if not isinstance(fields.get("opinions", []), list | tuple):
        fields.setdefault("opinion", fields.pop("opinions"))
    value: dict[str, Any] = {
        name: fields[name] for name in ("category", "sentiment", "opinions", "score") if name in fields
    }
    value["aspect"] = _span(text, fields, "aspect")
    if fields.keys() & {"opinion", "opinion_start"} and (
        fields.get("opinion") != UNLABELLED or fields.get("opinion_start") is not None
    ):
        value["opinion"] = _span(text, fields, "opinion")
    if isinstance(score := value.get("score"), str) and re.fullmatch(r"[01](\.\d+)?", score):
        value["score"] = float(score)
    if any(own is not None for name, own in value.items() if name != "score"):
        yield value | {"evidence": _span(text, fields, "evidence")}


def _cell(value: Any) -> Any:
    return value if not isinstance(value, str) or value.strip() else None


def _span(text: str, fields: Mapping[str, Any], role: str) -> Any:
    string, start, end = fields.get(role), _index(fields.get(f"{role}_start")), _index(fields.get(f"{role}_end"))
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


def _index(value: Any) -> Any:
    """Spreadsheets and DataFrames turn 4 into "4" or 4.0."""
    return int(float(value)) if re.fullmatch(r"\s*-?\d{1,9}(\.0*)?\s*", str(value)) else value
