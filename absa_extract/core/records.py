"""The one record type for gold data, predictions and scoring, and its JSON form."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple, Self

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
        aspect: `None` when implicit, or when `aspect_labelled` is false.
        opinions: Empty when implicit; `None` when the source does not annotate opinions.
        category: `None` when the source does not annotate categories.
        score: `None` for gold labels.
        evidence: The words that the tuple rests on, where they are not its first opinion: the phrase that states a
            fact, or else the sentence. `None` when the source does not label that phrase.
        aspect_labelled: False when the source does not annotate aspects, so the text may well name one.
    """

    aspect: Span | None
    opinions: tuple[Span, ...] | None
    category: str | None
    sentiment: str
    score: float | None = None
    evidence: Span | None = None
    aspect_labelled: bool = field(default=True, kw_only=True)

    @property
    def spans(self) -> tuple[Span, ...]:
        """The explicit elements, aspect first."""
        return (*([self.aspect] if self.aspect else []), *(self.opinions or ()))

    @property
    def grounds(self) -> Span | None:
        """What the JSON form calls `evidence`: the opinion, or the words that stand in for it."""
        return self.evidence or (self.opinions[0] if self.opinions else None)

    def with_spans(self, change: Callable[[Span], Span]) -> Self:
        """A copy in which `change` has been applied to every span."""
        return replace(
            self,
            aspect=self.aspect and change(self.aspect),
            opinions=self.opinions and tuple(map(change, self.opinions)),
            evidence=self.evidence and change(self.evidence),
        )


@dataclass(frozen=True, slots=True)
class Record:
    """A text and its tuples. `domain` names the category scheme, where it is known."""

    text: str
    annotations: tuple[Annotation, ...] = ()
    domain: str | None = None


def category_name(name: str) -> str:
    """`name` in the spelling of the ACOS corpora: `Audio/Sound#Tone quality` is `AUDIO_SOUND#TONE_QUALITY`."""
    return re.sub(r"[\s/-]+", "_", name.strip()).upper()


def category_key(name: str) -> str:
    """Equal for spellings of one category that differ in case or separators, as `food quality` and `FOOD#QUALITY`."""
    return re.sub(r"[\s#/_-]+", "_", unicodedata.normalize("NFKC", name).strip()).casefold()


def quad_to_json(annotation: Annotation) -> dict[str, Any]:
    """Write an annotation with at most one opinion as the quadruple pipeline returns it."""
    return {
        "aspect": _span_to_json(annotation.aspect),
        "category": annotation.category,
        "opinion": _span_to_json(annotation.opinions[0] if annotation.opinions else None),
        "sentiment": annotation.sentiment,
        **_score_and_evidence(annotation),
    }


def triplet_to_json(annotation: Annotation) -> dict[str, Any]:
    """Write an annotation as the triplet pipeline returns it."""
    return {
        "aspect": _span_to_json(annotation.aspect),
        "sentiment": annotation.sentiment,
        "opinions": [_span_to_json(span) for span in annotation.opinions or ()],
        **_score_and_evidence(annotation),
    }


def annotation_to_json(annotation: Annotation) -> dict[str, Any]:
    """A tuple of our JSON Lines. An aspect or opinion that is not labelled has no key."""
    value = quad_to_json(annotation)
    if not annotation.aspect_labelled:
        del value["aspect"]
    if annotation.opinions is None or len(annotation.opinions) > 1:
        del value["opinion"]
    if annotation.opinions and len(annotation.opinions) > 1:
        value["opinions"] = list(map(_span_to_json, annotation.opinions))
    return value


def record_to_json(record: Record) -> dict[str, Any]:
    """A line of our JSON Lines."""
    domain = {"domain": record.domain} if record.domain else {}
    return {"text": record.text, **domain, "annotations": list(map(annotation_to_json, record.annotations))}


def _span_to_json(span: Span | None) -> dict[str, Any] | None:
    if span is None:
        return None
    return span._asdict() if span.placed else {"text": span.text, "start": None, "end": None}


def _score_and_evidence(annotation: Annotation) -> dict[str, Any]:
    """A prediction has both. A gold label has no score, and evidence only where it names a stated fact."""
    if annotation.score is not None:
        return {"score": annotation.score, "evidence": _span_to_json(annotation.grounds)}
    return {"evidence": _span_to_json(annotation.evidence)} if annotation.evidence else {}


def annotation_from_json(value: Any, text: str | None = None, *, keep_score: bool = False) -> Annotation:
    """Read one tuple, as a pipeline, a corpus or a label file gives it.

    Args:
        text: The tuple's text. If it is given, the offsets of the aspect and the opinions must select their strings.
        keep_score: Keep a `score` from 0 to 1. By default the tuple is read as a gold label, which has none.
    """
    if not isinstance(value, Mapping) or "sentiment" not in value:
        raise ValueError(f'each annotation is an object with a "sentiment", but found {value!r:.200}.')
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
    opinions = None if opinions is None else tuple(span_from_json(span, text) for span in opinions)
    evidence, score = _evidence_from_json(value.get("evidence"), text), value.get("score")
    return Annotation(
        aspect=None if value.get("aspect") is None else span_from_json(value["aspect"], text),
        opinions=opinions,
        category=category and category.strip(),
        sentiment=sentiment,
        score=float(score) if keep_score and isinstance(score, Real) and 0 <= float(score) <= 1 else None,
        evidence=None if opinions and evidence == opinions[0] else evidence,
        aspect_labelled="aspect" in value,
    )


def _evidence_from_json(value: Any, text: str | None) -> Span | None:
    """Evidence is never a fault, since people who correct a tuple leave it behind. Wrong offsets leave the string."""
    if value is None:
        return None
    try:
        return span_from_json(value, text)
    except ValueError:
        stated = value.get("text") if isinstance(value, Mapping) else None
        return Span(stated) if isinstance(stated, str) and stated.strip() else None


def as_offset(value: Any) -> Any:
    """Spreadsheets and DataFrames turn 4 into "4" or 4.0. Anything that is no whole number stays as it is."""
    if type(value) is int or not re.fullmatch(r"\s*-?\d{1,9}(\.0*)?\s*", str(value)):
        return value
    return int(float(value))


def span_from_json(value: Any, text: str | None = None) -> Span:
    """With `text`, the offsets must slice to the stated string."""
    if isinstance(value, str) and value.strip():
        return Span(value)
    if isinstance(value, Mapping):
        stated, start, end = value.get("text"), as_offset(value.get("start")), as_offset(value.get("end"))
        if isinstance(stated, str) and start is None and end is None:
            return span_from_json(stated, text)
        if isinstance(stated, str) and isinstance(start, int) and isinstance(end, int):
            span = Span(stated, start, end)
            fix = "Correct them, or give the string alone."
            if text is not None and (selected := text[span.start : span.end]) != stated:
                raise ValueError(f"the offsets {start}:{end} select {selected!r:.200}, not {stated!r:.200}. {fix}")
            if not stated.strip() or span.start < 0 or span.end - span.start != len(stated):
                raise ValueError(f"the offsets {start}:{end} do not fit the span {stated!r:.200}. {fix}")
            return span
    raise ValueError(f'a span is {{"text", "start", "end"}}, a string or null (implicit), not {value!r:.200}.')
