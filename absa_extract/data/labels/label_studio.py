"""Label Studio's full JSON export in, and pre-annotated tasks with their labelling config out."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import mean
from typing import Any
from xml.etree import ElementTree

from absa_extract.core.records import SENTIMENTS, Record, Span, as_offset
from absa_extract.data.labels.checking import Labels
from absa_extract.data.labels.regions import ASPECT, ROLES, Link, Marked, Region, add_marked, from_utf16, tuple_regions
from absa_extract.data.tables.rows import Row, find_text_column, simplified

LOST_RELATIONS = (
    "is Label Studio's JSON-MIN or CSV export, which drops the relations between aspects and opinions. "
    "Export the project again as JSON, the full format."
)


def is_task(cells: Mapping[str, Any]) -> bool:
    return (
        "text" not in cells
        and isinstance(cells.get("data"), dict)
        and bool(cells.keys() & {"annotations", "completions", "predictions"})
    )


def is_flattened_task(cells: Mapping[str, Any]) -> bool:
    first_items = (value[0] for value in cells.values() if isinstance(value, list) and value)
    is_ours = not {"aspect", "annotations"}.isdisjoint(map(simplified, cells))
    return ({"annotation_id", "annotator"} <= cells.keys() and not is_ours) or any(
        isinstance(item, dict) and {"start", "labels"} <= item.keys() for item in first_items
    )


def read_tasks(rows: Iterable[Row], labels: Labels) -> None:
    texts = []
    for row in rows:
        try:
            if row.fault:
                labels.fault(row.where, row.fault)
            elif (chosen := _chosen_annotation(row.cells, labels)) is not None:
                texts.append(_marked(row, chosen["result"], labels))
        except (KeyError, TypeError, AttributeError) as error:
            labels.fault(row.where, f"not a task of Label Studio's JSON export ({type(error).__name__}: {error}).")
        except ValueError as error:
            labels.fault(row.where, str(error))
    add_marked(texts, labels)


def tasks(records: Iterable[Record]) -> list[dict[str, Any]]:
    """Tuples with scores become predictions, for an annotator to correct. The others become annotations."""
    records = list(records)
    predicted = any(annotation.score is not None for record in records for annotation in record.annotations)
    written = []
    for record in records:
        task: dict[str, Any] = {"data": {"text": record.text} | ({"domain": record.domain} if record.domain else {})}
        if predicted:
            score = mean([annotation.score or 0 for annotation in record.annotations] or [0])
            task["predictions"] = [{"model_version": "absa_extract", "score": score, "result": _results(record)}]
        else:
            task["annotations"] = [{"result": _results(record)}]
        written.append(task)
    return written


def labelling_config(records: Iterable[Record]) -> str:
    categories = sorted(filter(None, {annotation.category for record in records for annotation in record.annotations}))
    view = ElementTree.Element("View")

    def control(tag: str, item: str, values: Sequence[str], **attributes: str) -> None:
        parent = ElementTree.SubElement(view, tag, attributes)
        for value in values:
            ElementTree.SubElement(parent, item, value=value)

    control("Relations", "Relation", SENTIMENTS)
    control("Labels", "Label", ROLES, name="label", toName="text")
    ElementTree.SubElement(view, "Text", name="text", value="$text", granularity="word")
    control("Choices", "Choice", SENTIMENTS, name="sentiment", toName="text", perRegion="true", showInline="true")
    if categories:
        control("Choices", "Choice", categories, name="category", toName="text", perRegion="true", layout="select")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def _results(record: Record) -> list[dict[str, Any]]:
    """Tuples share the region of a linked aspect. Any other region belongs to one tuple, and holds its category."""
    results: list[dict[str, Any]] = []
    relations = []
    aspect_ids: dict[Span, str] = {}

    def add_region(span: Span, role: str, **choices: str | None) -> str:
        region = {"id": f"r{len(results)}", "to_name": "text"}
        results.append(region | {"from_name": "label", "type": "labels", "value": span._asdict() | {"labels": [role]}})
        for control, choice in choices.items():
            if choice:
                value = span._asdict() | {"choices": [choice]}
                results.append(region | {"from_name": control, "type": "choices", "value": value})
        return region["id"]

    for annotation in record.annotations:
        for aspect, span, role in tuple_regions(annotation, Span.cut(record.text, 0, len(record.text))):
            if aspect is None:
                add_region(span, role, category=annotation.category, sentiment=annotation.sentiment)
                continue
            if aspect not in aspect_ids:
                aspect_ids[aspect] = add_region(aspect, ASPECT)
            ends = {"from_id": aspect_ids[aspect], "to_id": add_region(span, role, category=annotation.category)}
            relations.append({"type": "relation", **ends, "direction": "right", "labels": [annotation.sentiment]})
    return results + relations


def _chosen_annotation(task: Mapping[str, Any], labels: Labels) -> Any:
    """The ground truth, or else the latest annotation that was not cancelled."""
    if not isinstance(task["data"], dict):
        raise TypeError('"data" is not an object')
    given = task.get("annotations") or task.get("completions") or []
    kept = [answer for answer in given if not answer.get("was_cancelled") and not answer.get("skipped")]
    labels.note("cancelled annotations, left out", len(given) - len(kept))
    labels.note("tasks with several annotations, of which the ground truth or else the latest is used", len(kept) > 1)
    if not kept and labels.options.keep_scores:
        kept = [answer for answer in task.get("predictions") or [] if isinstance(answer, dict)]
    labels.note("tasks that nobody has annotated, left out", not kept)

    def rank(answer: Mapping[str, Any]) -> tuple[bool, str]:
        return bool(answer.get("ground_truth")), answer.get("updated_at") or ""

    return max(reversed(kept), key=rank, default=None)


def _marked(row: Row, results: list[Any], labels: Labels) -> Marked:
    data = row.cells["data"]
    strings = [name for name, value in data.items() if isinstance(value, str)]
    only = len(strings) == 1 and not labels.options.text_column
    text = data[strings[0] if only else find_text_column("the task's data", strings, labels.options.text_column)]
    regions: dict[Hashable, Region] = {}
    links, text_labels = [], []
    for result in results:
        if result["type"] == "relation":
            links.append(Link(str(result["from_id"]), str(result["to_id"]), list(map(str, result.get("labels") or []))))
        elif "start" in (value := result["value"]):
            key = str(result.get("id", f"#{len(regions)}"))
            regions.setdefault(key, Region(_span(text, value, labels), [])).labels.extend(_names(value))
        elif "rating" in value:
            text_labels.append(str(value["rating"]))
        else:
            text_labels += _names(value)
            labels.note("answers that are neither spans nor choices, which are not used", not _names(value))
    return Marked(row.where, text, regions, links, text_labels, data.get("domain"))


def _names(value: Mapping[str, Any]) -> list[str]:
    paths = ["#".join(path) for path in value.get("taxonomy", [])]
    return list(map(str, [*value.get("labels", []), *value.get("choices", []), *paths]))


def _span(text: str, value: Mapping[str, Any], labels: Labels) -> Span:
    """Older versions count UTF-16 units, which shows in the stated text."""
    start, end, stated = as_offset(value["start"]), as_offset(value["end"]), value.get("text")
    span = Span.cut(text, start, end)
    if isinstance(stated, str) and span.text != stated != span.text.replace("\n", "\\n"):
        other = Span.cut(text, from_utf16(text, start), from_utf16(text, end))
        labels.note("spans with UTF-16 offsets, converted", other.text == stated)
        return other if other.text == stated else Span(stated, start, end)
    return span
