"""Group the spellings of one aspect, and sort aspects into the user's own topics."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML, YAMLError

from absa_extract.core.lines import read_lines
from absa_extract.data.tables.files import TABLE_FORMATS, TableFile, ending
from absa_extract.data.tables.rows import simplified

IMPLICIT = "(implicit)"
_WORD = re.compile(r"[^\W_]+(?:[+#]+(?!\w))?")  # "C++" is not "C".
# An article has a space and a word after it, unlike the letter in "A/C" or "A-frame".
_ARTICLE = re.compile(r"^\W*(?:the|an?|this|these|my|our|their|its)\s+(?=\w\S)")
_PLURAL_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""), ("ves", "f"), ("ves", "fe"), ("mice", "mouse"), ("men", "man"))
_TOPIC_LINE = re.compile(r"\s*(.+?)\s*(?::|→|->|=)\s*(.*)")


def aspect_names(mentions: pd.DataFrame, topics: Any = None) -> pd.Series:
    """For each mention, its topic, or else the commonest spelling of its aspect."""
    counts = mentions["aspect"].value_counts()
    keys = {text: _key(text) for text in counts.index}
    known = set(keys.values())
    groups = {text: next(filter(known.__contains__, _singulars(key)), key) for text, key in keys.items()}
    spellings = pd.DataFrame({"group": groups, "name": {text: " ".join(text.lower().split()) for text in keys}})
    ranked = spellings.assign(count=counts).groupby(["group", "name"])["count"].sum().sort_values(kind="stable")
    commonest = dict(list(ranked.index))
    topic_of = _topic_finder(read_topics(topics) if topics is not None else {})
    names = mentions["aspect"].map({text: topic_of(text) or commonest[group] for text, group in groups.items()})
    names = names.astype(object)
    if topics is not None:  # "Far too expensive" names no aspect, but is about the price.
        evidence = mentions["evidence"][names.isna()].dropna()
        names = names.fillna(evidence.map({text: topic_of(text) for text in set(evidence)}))
    return names.fillna(IMPLICIT)


def read_topics(source: Any) -> dict[str, list[str]]:
    """Topic → terms, from a mapping, YAML, JSON, lines of `topic: term, term`, or a table with a `topic` column."""
    pairs = _pairs(Path(source)) if isinstance(source, str | os.PathLike) else source.items()
    topics: dict[str, list[str]] = {}
    for topic, terms in pairs:
        terms = re.split("[,;|]", terms) if isinstance(terms, str) else terms
        if not isinstance(terms, list | tuple | set) or not all(isinstance(term, str) for term in terms):
            raise ValueError(f"The terms of the topic {topic!r} are a list of words, not {terms!r:.60}.")
        topics.setdefault(str(topic).strip(), []).extend(term.strip() for term in terms if term.strip())
    return topics


def _pairs(path: Path) -> Iterable[tuple[Any, Any]]:
    if TABLE_FORMATS.get(ending(path)) in ("csv", "tsv", "excel"):
        return _table_pairs(path)
    lines = list(read_lines(path))
    if ending(path) in (".yaml", ".yml", ".json"):
        try:
            document = YAML(typ="base", pure=True).load("".join(lines).expandtabs())
        except YAMLError as error:
            raise ValueError(f"{path} cannot be read: {error}") from None
        if not isinstance(document, Mapping):
            raise ValueError(f'{path} should map each topic to its terms, such as "Power: [battery, charger]".')
        return document.items()
    matches = {number: _TOPIC_LINE.match(line) for number, line in enumerate(lines, 1) if line.strip()[:1] not in "#"}
    for number, match in matches.items():
        if not match:
            raise ValueError(f'{path}, line {number}: expected a line such as "Power: battery, charger".')
    return [(match[1], match[2]) for match in matches.values() if match]


def _table_pairs(path: Path) -> Iterator[tuple[Any, Any]]:
    for where, cells, fault in TableFile(path, text_column="topic"):
        topic = next((value for name, value in cells.items() if simplified(name) == "topic"), None)
        if fault or not topic:
            raise ValueError(f"{path}, {where}: {fault or 'the topic is missing.'}")
        yield from ((topic, str(value)) for name, value in cells.items() if simplified(name) != "topic" and value)


def _words(text: str) -> list[str]:
    return _WORD.findall(_ARTICLE.sub("", text.casefold())) or [text.strip()]


def _key(text: str) -> str:
    """One spelling for `Wi-Fi` and `wifi`, or for `the touch screen` and `touchscreen`."""
    return "".join(_words(text))


def _singulars(key: str) -> list[str]:
    """What `key` could be the plural of. It counts as one only where that word occurs too."""
    if len(key) < 4 or key.endswith("ss"):
        return []
    return [key.removesuffix(plural) + singular for plural, singular in _PLURAL_ENDINGS if key.endswith(plural)]


def _topic_finder(topics: Mapping[str, list[str]]) -> Callable[[str], str | None]:
    """The topic of the longest term among a text's words, singular or plural."""
    by_term: dict[str, str] = {}
    for topic, terms in topics.items():
        for term in terms:
            if by_term.setdefault(_key(term), topic) != topic:
                raise ValueError(f"The term {term!r} is in the topics {by_term[_key(term)]!r} and {topic!r}. Keep one.")
    by_term = {singular: topic for term, topic in by_term.items() for singular in _singulars(term)[:1]} | by_term
    longest = 1 + max((len(_words(term)) for terms in topics.values() for term in terms), default=-1)

    def find(text: str) -> str | None:
        words = _words(text)
        for size in range(min(longest, len(words)), 0, -1):
            for first in range(len(words) - size, -1, -1):  # In English, the last word names the thing.
                key = "".join(words[first : first + size])
                if topic := next(filter(None, map(by_term.get, [key, *_singulars(key)])), None):
                    return topic
        return None

    return find
