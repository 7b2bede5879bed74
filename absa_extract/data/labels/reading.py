"""Read labels from a file of any format, a `Dataset`, a DataFrame or a list of rows."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, groupby, islice
from pathlib import Path
from typing import Any

from absa_extract.core.lines import read_lines
from absa_extract.core.records import Record, record_to_json
from absa_extract.data.labels import doccano, label_studio, pyabsa, research
from absa_extract.data.labels.checking import LabelOptions, Labels
from absa_extract.data.labels.semeval import read_semeval
from absa_extract.data.labels.tabular import read_rows
from absa_extract.data.splits import fingerprint
from absa_extract.data.tables.files import TABLE_FORMATS, TableFile, ending
from absa_extract.data.tables.rows import Row

logger = logging.getLogger(__name__)

_TABLES = ("jsonl", "json", "csv", "tsv", "excel", "parquet")
LABEL_FORMATS = (*_TABLES, "label-studio", "doccano", "semeval", "pyabsa", *research.PARSERS)
_LINES_TO_TELL_A_FORMAT = 50
_CATEGORIES_SHOWN = 15
_SKIPPING = "\nTo go on without the faulty texts, pass --skip-faulty, or skip_faulty=True to load_labels or fine_tune."


def read_labels(source: Any, options: LabelOptions | None = None, name: str = "the data") -> Labels:
    """Read all of `source`. Whatever is wrong with it is in the result's `faults`."""
    is_path = isinstance(source, str | os.PathLike)
    labels = Labels(str(source) if is_path else name, options or LabelOptions())
    if labels.options.format not in (None, *LABEL_FORMATS):
        raise ValueError(f"Unknown format {labels.options.format!r}. Choose from: {', '.join(LABEL_FORMATS)}.")
    try:
        if is_path:
            _read_file(Path(source), labels)
        else:
            _read_memory(source, labels)
    except ValueError as error:
        labels.refuse(str(error))
    labels.finish()
    return labels


def require_sound(*sources: Labels) -> None:
    """Raise one error with every fault of every source."""
    faults = [fault for labels in sources for fault in labels.faults]
    if not faults:
        return
    lines = faults if len(faults) == 1 else [f"{len(faults)} faults in the labels:", *faults]
    advice = _SKIPPING if all(labels.can_skip_faults for labels in sources if labels.faults) else ""
    raise ValueError("\n  ".join(lines) + advice)


def read_sound(source: Any, options: LabelOptions | None = None, name: str = "the data") -> Labels:
    """Read a source that has to be free of faults. Its notes are logged."""
    labels = read_labels(source, options, name)
    require_sound(labels)
    for note in labels.note_lines():
        logger.warning("%s: %s.", labels.source, note)
    return labels


def read_records(source: Any, options: LabelOptions | None = None, name: str = "the data") -> list[Record]:
    """The records of `read_sound`. An empty list is no fault."""
    return [] if isinstance(source, list | tuple) and not source else read_sound(source, options, name).records


def load_labels(source: Any, **options: Any) -> list[dict[str, Any]]:
    """Read and check your own labels, as rows with `text` and `annotations`. `options` are those of `LabelOptions`."""
    return list(map(record_to_json, read_records(source, LabelOptions(**options))))


def describe_all(sources: Sequence[Labels]) -> str:
    """The counts of what was read, the notes, and the texts that two sources share."""
    lines = [_describe(labels) for labels in sources if labels.records]
    texts = [{fingerprint(record.text) for record in labels.records} for labels in sources]
    for (one, ours), (other, theirs) in combinations(zip(sources, texts, strict=True), 2):
        lines.append(f"Overlap: {len(ours & theirs)} texts are in both {one.source} and {other.source}")
    return "\n".join(lines)


def _describe(labels: Labels) -> str:
    tuples = [annotation for record in labels.records for annotation in record.annotations]
    categories = Counter(annotation.category for annotation in tuples if annotation.category).most_common()
    sections = {
        "sentiments": Counter(annotation.sentiment for annotation in tuples).most_common(),
        f"{len(categories)} categories": categories,
        "implicit": [
            ("aspects", sum(annotation.aspect_labelled and not annotation.aspect for annotation in tuples)),
            ("opinions", sum(annotation.opinions == () for annotation in tuples)),
        ],
        "not labelled, and so not scored": [
            ("aspects", sum(not annotation.aspect_labelled for annotation in tuples)),
            ("opinions", sum(annotation.opinions is None for annotation in tuples)),
            ("categories", sum(annotation.category is None for annotation in tuples)),
        ],
    }
    empty = sum(not record.annotations for record in labels.records)
    lines = [f"{labels.source}: {len(labels.records)} texts, {empty} of them without tuples; {len(tuples)} tuples"]
    for title, counts in sections.items():
        if shown := [f"{name} {count}" for name, count in counts[:_CATEGORIES_SHOWN] if count]:
            rest = f", and {len(counts) - len(shown)} rarer ones" if len(counts) > _CATEGORIES_SHOWN else ""
            lines.append(f"{title}: {', '.join(shown)}{rest}")
    return "\n  ".join(lines + labels.note_lines())


def _read_file(path: Path, labels: Labels) -> None:
    options, suffix = labels.options, ending(path)
    name = options.format or {".xml": "semeval", ".zip": "doccano"}.get(suffix)
    if name is None and TABLE_FORMATS.get(suffix, "text") in ("text", "tsv"):
        first_lines = list(islice(read_lines(path, options.encoding), _LINES_TO_TELL_A_FORMAT))
        name = research.line_format(first_lines) or ("pyabsa" if pyabsa.has_markers(first_lines) else "tsv")
    if name == "semeval":
        read_semeval(path, labels)
    elif name == "pyabsa":
        pyabsa.read_examples(read_lines(path, options.encoding), labels)
    elif name in research.PARSERS:
        research.read_line_format(read_lines(path, options.encoding), name, labels)
    elif name == "doccano" and suffix == ".zip":
        doccano.read_examples(doccano.rows_of_archive(path), labels)
    else:
        kind = name if name in (*_TABLES, None) else "json"
        _read_rows(
            list(TableFile(path, kind, options.text_column, options.encoding, options.sheet).unquoted(labels.notes)),
            labels,
        )


def _read_rows(rows: list[Row], labels: Labels) -> None:
    name, first = labels.options.format, [row.cells for row in rows[:_LINES_TO_TELL_A_FORMAT]]
    if any(label_studio.is_flattened_task(row.cells) for row in rows):
        raise ValueError(f"{labels.source} {label_studio.LOST_RELATIONS}")
    if name == "label-studio" or any(map(label_studio.is_task, first)):
        label_studio.read_tasks(rows, labels)
    elif name == "doccano" or any("annotations" not in cells and doccano.is_example(cells) for cells in first):
        doccano.read_examples(rows, labels)
    else:
        read_rows(rows, labels)


def _read_memory(source: Any, labels: Labels) -> None:
    rows = source.to_dict("records") if hasattr(source, "iloc") else source
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise TypeError(f"Labels are a path, a Dataset, a DataFrame or a list of rows, not {type(source).__name__}.")
    for are_records, numbered in groupby(enumerate(rows), key=lambda pair: isinstance(pair[1], Record)):
        if are_records:
            for index, record in numbered:
                labels.add_record(f"row {index}", record)
        else:
            _read_rows([_row_in_memory(f"row {index}", row) for index, row in numbered], labels)


def _row_in_memory(where: str, row: Any) -> Row:
    cells = _plain(row)
    return Row(where, cells) if isinstance(cells, dict) else Row(where, {}, f"expected a row, not {row!r:.60}.")


def _plain(value: Any) -> Any:
    """A DataFrame holds NumPy values where a file has lists and numbers, and NaN or NA for nothing."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType" else value
