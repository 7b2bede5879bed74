"""Read names with the words that belong to each: the topics of a report, or the categories of an extraction."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from absa_extract.core.lines import read_lines
from absa_extract.data.tables.files import TABLE_FORMATS, TableFile, ending
from absa_extract.data.tables.rows import simplified

_TERM_COLUMN = re.compile(r"(term|word|keyword|phrase|aspect|synonym)s?\d*")
_NAME_AND_TERMS = re.compile(r"\s*(.+?)\s*(?::|→|->|=)\s*(.*)")


def read_topics(source: Any, *, allow_bare_names: bool = False) -> dict[str, list[str]]:
    """Each name with its terms. The terms of a name that is repeated are joined.

    Args:
        source: A mapping, or the path of YAML, JSON, lines of `name: term, term`, or a table with a `topic` column.
        allow_bare_names: Also read a line that holds a name alone, and a YAML or JSON list of names.
    """
    pairs = _file_pairs(Path(source), allow_bare_names) if isinstance(source, str | os.PathLike) else source.items()
    topics: dict[str, list[str]] = {}
    for name, terms in pairs:
        terms = re.split("[,;|]", terms) if isinstance(terms, str) else terms
        if not isinstance(terms, list | tuple | set) or not all(isinstance(term, str) for term in terms):
            raise ValueError(f"The terms of {name!r} are a list of words, not {terms!r:.60}.")
        topics.setdefault(str(name).strip(), []).extend(term.strip() for term in terms if term.strip())
    return topics


def _file_pairs(path: Path, allow_bare_names: bool) -> Iterable[tuple[Any, Any]]:
    if TABLE_FORMATS.get(ending(path)) in ("csv", "tsv", "excel"):
        return _table_pairs(path)
    if ending(path) in (".yaml", ".yml", ".json"):
        return _document_pairs(path, allow_bare_names)
    return _line_pairs(path, allow_bare_names)


def _line_pairs(path: Path, allow_bare_names: bool) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if match := _NAME_AND_TERMS.match(line):
            yield match[1], match[2]
        elif allow_bare_names:
            yield line, ""
        else:
            raise ValueError(f'{path}, line {number}: expected a line such as "Power: battery, charger".')


def _document_pairs(path: Path, allow_bare_names: bool) -> Iterable[tuple[Any, Any]]:
    try:
        # The base loader keeps every value as text, so that a name such as "No" or "1.10" is not changed.
        document = YAML(typ="base", pure=True).load("".join(read_lines(path)).expandtabs())
    except YAMLError as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    if allow_bare_names and isinstance(document, list) and all(isinstance(name, str) for name in document):
        return [(name, "") for name in document]
    if not isinstance(document, Mapping):
        raise ValueError(f'{path} should map each name to its terms, such as "Power: [battery, charger]".')
    return [(name, "" if terms == "null" else terms) for name, terms in document.items()]


def _table_pairs(path: Path) -> Iterator[tuple[Any, Any]]:
    """Beside a column such as `terms`, any other holds notes. A topic retyped on a later row keeps its spelling."""
    spellings: dict[str, Any] = {}
    for where, cells, fault in TableFile(path, text_column="topic"):
        topic = next((value for column, value in cells.items() if simplified(column) == "topic"), None)
        if fault or not topic:
            raise ValueError(f"{path}, {where}: {fault or 'the topic is missing.'}")
        others = [column for column in cells if simplified(column) != "topic"]
        has_notes = any(_TERM_COLUMN.fullmatch(simplified(column)) for column in others)
        # A column without a name continues the list of terms.
        columns = [
            column
            for column in others
            if not has_notes or _TERM_COLUMN.fullmatch(simplified(column)) or column.startswith("column_")
        ]
        topic = spellings.setdefault(unicodedata.normalize("NFKC", str(topic)).casefold().strip(" ."), topic)
        yield topic, ",".join(str(cells[column]) for column in columns if cells[column])
