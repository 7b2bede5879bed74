"""Group the spellings of one aspect, and sort aspects into the user's own topics."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from absa_extract.data.topics import read_topics

IMPLICIT = "(implicit)"
_WORD = re.compile(r"[^\W_]+(?:[+#]+(?!\w))?")  # "C++" is not "C".
# An article has a space and a word after it, unlike the letter in "A/C" or "A-frame".
_ARTICLE = re.compile(r"^\W*(?:the|an?|this|these|my|our|their|its)\s+(?=\w\S)")
_PLURAL_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""), ("ves", "f"), ("ves", "fe"), ("mice", "mouse"), ("men", "man"))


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


def _words(text: str) -> list[str]:
    return _WORD.findall(_ARTICLE.sub("", unicodedata.normalize("NFKC", text).casefold())) or [text.strip()]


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
