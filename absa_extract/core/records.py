"""The one record type for gold data, predictions and scoring, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

SENTIMENTS = ("negative", "neutral", "positive")
_UNPLACED = -1


class Span(NamedTuple):
    """A stretch of text with end-exclusive code point offsets, or a string that has none yet."""

    text: str
    start: int = _UNPLACED
    end: int = _UNPLACED

    @property
    def placed(self) -> bool:
        return self.start != _UNPLACED

    @classmethod
    def cut(cls, text: str, start: int, end: int) -> "Span":
        return cls(text[start:end], start, end)


@dataclass(frozen=True, slots=True)
class Annotation:
    """One sentiment tuple.

    Attributes:
        aspect: `None` when implicit.
        opinions: Empty when implicit; `None` when the source does not annotate opinions.
        category: `None` when the source does not annotate categories.
        score: `None` for gold labels.
    """

    aspect: Span | None
    opinions: tuple[Span, ...] | None
    category: str | None
    sentiment: str
    score: float | None = None

    @property
    def spans(self) -> tuple[Span, ...]:
        """The explicit elements, aspect first."""
        return (*([self.aspect] if self.aspect else []), *(self.opinions or ()))


@dataclass(frozen=True, slots=True)
class Record:
    """A text and its tuples. `domain` names the category scheme, where it is known."""

    text: str
    annotations: tuple[Annotation, ...] = ()
    domain: str | None = None


def quad_to_json(annotation: Annotation) -> dict[str, Any]:
    """Write an annotation with at most one opinion as the quadruple pipeline returns it."""
    return {
        "aspect": _span_to_json(annotation.aspect),
        "category": annotation.category,
        "opinion": _span_to_json(annotation.opinions[0] if annotation.opinions else None),
        "sentiment": annotation.sentiment,
        **_score_to_json(annotation),
    }


def triplet_to_json(annotation: Annotation) -> dict[str, Any]:
    """Write an annotation as the triplet pipeline returns it."""
    return {
        "aspect": _span_to_json(annotation.aspect),
        "sentiment": annotation.sentiment,
        "opinions": [_span_to_json(span) for span in annotation.opinions or ()],
        **_score_to_json(annotation),
    }


def _span_to_json(span: Span | None) -> dict[str, Any] | None:
    if span is None:
        return None
    return span._asdict() if span.placed else {"text": span.text, "start": None, "end": None}


def _score_to_json(annotation: Annotation) -> dict[str, float]:
    return {} if annotation.score is None else {"score": annotation.score}


def annotation_from_json(value: Any, text: str | None = None) -> Annotation:
    """Read one tuple. With `text`, offsets must slice to the stated strings."""
    if not isinstance(value, Mapping) or not {"aspect", "sentiment"} <= value.keys():
        raise ValueError(
            f'each annotation needs "aspect" (null if implicit) and "sentiment", but found {value!r:.200}.'
        )
    sentiment = str(value["sentiment"]).strip().lower()
    if sentiment not in SENTIMENTS:
        raise ValueError(f"unknown sentiment {value['sentiment']!r}. Use one of: {', '.join(SENTIMENTS)}.")
    category = value.get("category")
    if category is not None and not (isinstance(category, str) and category.strip()):
        raise ValueError(f"a category is a name or null, not {category!r}.")

    opinions = value.get("opinions")
    if opinions is None and "opinion" in value:
        opinions = [] if value["opinion"] is None else [value["opinion"]]
    if opinions is not None and not isinstance(opinions, list | tuple):
        raise ValueError(f'"opinions" is a list of spans, not {opinions!r:.200}.')
    return Annotation(
        aspect=None if value["aspect"] is None else _span_from_json(value["aspect"], text),
        opinions=None if opinions is None else tuple(_span_from_json(span, text) for span in opinions),
        category=category and category.strip(),
        sentiment=sentiment,
    )


def record_from_json(row: Any) -> Record:
    """Read a data set row or a line of JSON Lines."""
    if not isinstance(row, Mapping) or not {"text", "annotations"} <= row.keys():
        raise ValueError(f'each row needs "text" and "annotations", but found {row!r:.200}.')
    text, annotations, domain = row["text"], row["annotations"], row.get("domain")
    text = "" if text is None else text
    if not isinstance(text, str):
        raise ValueError(f'"text" is a string, not {text!r:.200}.')
    if not isinstance(annotations, list | tuple):
        raise ValueError(f'"annotations" is a list, not {annotations!r:.200}. Use [] for a text with no tuples.')
    return Record(
        text,
        tuple(annotation_from_json(value, text) for value in annotations),
        domain if isinstance(domain, str) else None,
    )


def _span_from_json(value: Any, text: str | None) -> Span:
    if isinstance(value, str) and value.strip():
        return Span(value)
    if isinstance(value, Mapping):
        stated, start, end = value.get("text"), value.get("start"), value.get("end")
        if isinstance(stated, str) and start is None and end is None:
            return _span_from_json(stated, text)
        if isinstance(stated, str) and isinstance(start, Integral) and isinstance(end, Integral):
            span = Span(stated, int(start), int(end))
            if not stated.strip() or span.start < 0 or span.end - span.start != len(stated):
                raise ValueError(
                    f"the offsets {start}:{end} do not fit the span {stated!r}. Correct them, or give the string alone."
                )
            if text is not None and text[span.start : span.end] != stated:
                raise ValueError(
                    f"the offsets {start}:{end} select {text[span.start : span.end]!r}, not {stated!r}. "
                    "Correct them, or give the string alone."
                )
            return span
    raise ValueError(f'a span is {{"text", "start", "end"}}, a string or null (implicit), not {value!r:.200}.')
