"""Label Studio's full JSON export in, and pre-annotated tasks with their labelling config out."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import mean
from typing import Any
from xml.etree import ElementTree

from absa_extract.core.records import SENTIMENTS, Record, Span
from absa_extract.data.labels.checking import Labels
from absa_extract.data.labels.regions import ROLES, Link, Marked, Region, add_marked, from_utf16, marked_up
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
    regions = (own for value in cells.values() if isinstance(value, list) for own in value[:1] if isinstance(own, dict))
    is_ours = not {"aspect", "annotations"}.isdisjoint(map(simplified, cells))
    return ({"annotation_id", "annotator"} <= cells.keys() and not is_ours) or any(
        {"start", "labels"} <= own.keys() for own in regions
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
    predicted = any(own.score is not None for record in records for own in record.annotations)
    written = []
    for record in records:
        task: dict[str, Any] = {"data": {"text": record.text} | ({"domain": record.domain} if record.domain else {})}
        if predicted:
            score = mean([own.score or 0 for own in record.annotations] or [0])
            task["predictions"] = [{"model_version": "absa_extract", "score": score, "result": _results(record)}]
        else:
            task["annotations"] = [{"result": _results(record)}]
        written.append(task)
    return written


def labelling_config(records: Iterable[Record]) -> str:
    categories = sorted({own.category for record in records for own in record.annotations if own.category})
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
    marked, results = marked_up(record), []
    for key, (span, (role, *others)) in marked.regions.items():
        common = {"id": f"r{key}", "to_name": "text"}
        results.append(common | {"from_name": "label", "type": "labels", "value": span._asdict() | {"labels": [role]}})
        for name in others:
            control = "sentiment" if name in SENTIMENTS else "category"
            value = span._asdict() | {"choices": [name]}
            results.append(common | {"from_name": control, "type": "choices", "value": value})
    return results + [
        {"type": "relation", "from_id": f"r{one}", "to_id": f"r{other}", "direction": "right", "labels": names}
        for one, other, names in marked.links
    ]


def _chosen_annotation(task: Mapping[str, Any], labels: Labels) -> Any:
    """The ground truth, or else the latest annotation that was not cancelled."""
    if not isinstance(task["data"], dict):
        raise TypeError('"data" is not an object')
    given = task.get("annotations") or task.get("completions") or []
    kept = [own for own in given if not own.get("was_cancelled") and not own.get("skipped")]
    labels.note("cancelled annotations, left out", len(given) - len(kept))
    labels.note("tasks with several annotations, of which the ground truth or else the latest is used", len(kept) > 1)
    if not kept and labels.options.keep_scores:
        kept = [own for own in task.get("predictions") or [] if isinstance(own, dict)]
    labels.note("tasks that nobody has annotated, left out", not kept)
    return max(
        reversed(kept), key=lambda own: (bool(own.get("ground_truth")), own.get("updated_at") or ""), default=None
    )


def _marked(row: Row, results: list[Any], labels: Labels) -> Marked:
    data = row.cells["data"]
    strings = [name for name, value in data.items() if isinstance(value, str)]
    only = len(strings) == 1 and not labels.options.text_column
    text = data[strings[0] if only else find_text_column("the task's data", strings, labels.options.text_column)]
    regions: dict[Hashable, Region] = {}
    links = []
    for result in results:
        if result["type"] == "relation":
            links.append(Link(str(result["from_id"]), str(result["to_id"]), list(map(str, result.get("labels") or []))))
        elif "start" in (value := result["value"]):
            names = [*value.get("labels", []), *value.get("choices", [])]
            names += ["#".join(path) for path in value.get("taxonomy", [])]
            key = str(result.get("id", f"#{len(regions)}"))
            regions.setdefault(key, Region(_span(text, value, labels), [])).labels.extend(map(str, names))
        else:
            labels.note("answers about a whole text, which are not used")
    return Marked(row.where, text, regions, links, data.get("domain"))


def _span(text: str, value: Mapping[str, Any], labels: Labels) -> Span:
    """Older versions count UTF-16 units, which shows in the stated text."""
    start, end, stated = value["start"], value["end"], value.get("text")
    span = Span.cut(text, start, end)
    if isinstance(stated, str) and span.text != stated != span.text.replace("\n", "\\n"):
        other = Span.cut(text, from_utf16(text, start), from_utf16(text, end))
        labels.note("spans with UTF-16 offsets, converted", other.text == stated)
        return other if other.text == stated else Span(stated, start, end)
    return span
