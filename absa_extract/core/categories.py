"""The categories that a caller names in plain words."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from absa_extract.core.words import split_words

MAX_CATEGORIES = 1000
MAX_PHRASES = 50
MAX_PHRASE_CHARACTERS = 500
_RIGHT_CALL = 'Call it as categories=["billing", "delivery"], or categories={"billing": ["charged twice", "refund"]}.'


@dataclass(frozen=True)
class Categories:
    """Names, spelt as the caller gave them, and for each the phrases that describe it."""

    names: tuple[str, ...]
    phrases: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, value: Any) -> "Categories":
        """Check a list of names, or a mapping of each name to its phrases."""
        if isinstance(value, cls):
            return value
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            raise TypeError(f"categories is a list of names, not {value!r:.80}. {_RIGHT_CALL}")
        names = tuple(value)
        if not 0 < len(names) <= MAX_CATEGORIES:
            raise ValueError(f"categories takes 1 to {MAX_CATEGORIES:,} names, not {len(names):,}. {_RIGHT_CALL}")
        for name in names:
            _check_words(name, "A category's name")
        # The model reads two such names alike, so the second could never be chosen.
        spelling, count = Counter(" ".join(name.casefold().split()) for name in names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"The category {spelling!r} is repeated. Name each one once. {_RIGHT_CALL}")
        return cls(names, tuple(_phrases(name, value[name] if isinstance(value, Mapping) else None) for name in names))


def _phrases(name: str, value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    if not isinstance(value, Iterable):
        raise TypeError(f"The phrases of {name!r} are a list, not {value!r:.80}. {_RIGHT_CALL}")
    phrases = (value,) if isinstance(value, str) else tuple(value)
    if len(phrases) > MAX_PHRASES:
        raise ValueError(f"{name!r} has {len(phrases):,} phrases; the limit is {MAX_PHRASES}. A few are enough.")
    for phrase in phrases:
        _check_words(phrase, f"A phrase of {name!r}")
    return phrases


def _check_words(value: Any, what: str) -> None:
    if not isinstance(value, str) or len(value) > MAX_PHRASE_CHARACTERS or not split_words(value):
        raise ValueError(
            f"{what} is a few words, of at most {MAX_PHRASE_CHARACTERS} characters, not {value!r:.80}. {_RIGHT_CALL}"
        )
