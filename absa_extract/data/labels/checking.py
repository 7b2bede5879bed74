"""Turn what a format's reader found into records, and collect every fault on the way."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from absa_extract.core.records import SENTIMENTS, Annotation, Record, annotation_from_json
from absa_extract.core.windows import MAX_CHARACTERS
from absa_extract.core.words import split_words
from absa_extract.data.spans import place_counting, trimmed

SKIP = "skip"
SENTIMENT_SPELLINGS = {
    **{spelling: name for name in SENTIMENTS for spelling in (name, name[:3], name[:4])},
    "+": "positive",
    "-": "negative",
}
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


@dataclass(frozen=True)
class LabelOptions:
    """How to read a file of labels.

    Attributes:
        format: One of `LABEL_FORMATS`. By default the file's ending and content tell.
        sentiments: What your own sentiment values mean, such as `{"1": "positive", "conflict": "skip"}`.
        text_column, sheet, encoding: For tables, where they are not plain.
        offsets: The unit of a doccano export's offsets, `utf-16` or `code-points`. By default, the one that fits.
        keep_scores: Read predictions as predictions: with their scores, and Label Studio's too.
        allow_absent: A string that is not in its text is no fault, as befits a generative system's output.
    """

    format: str | None = None
    sentiments: Mapping[Any, str] = field(default_factory=dict)
    text_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    offsets: str | None = None
    keep_scores: bool = False
    allow_absent: bool = False


class Labels:
    """The records of one source, with its faults, and with notes on all that was left out or decided by rule."""

    def __init__(self, source: str, options: LabelOptions) -> None:
        self.source = source
        self.options = options
        self.records: list[Record] = []
        self.faults: list[str] = []
        self.notes: Counter[str] = Counter()
        self._sentiments = SENTIMENT_SPELLINGS | _checked_mapping(options.sentiments)
        self._numbers: dict[str, str] = {}
        self._categories: dict[str, str] = {}

    def fault(self, where: str, message: str) -> None:
        self.faults.append(f"{self.source}, {where}: {message}")

    def note(self, what: str, count: int = 1) -> None:
        if count:
            self.notes[what] += count

    def is_sentiment(self, value: object) -> bool:
        return _spelling(value) in self._sentiments

    def add(self, where: str, text: Any, tuples: Sequence[tuple[str, Mapping[str, Any]]], domain: Any = None) -> None:
        """Add a text and its tuples, each with its own place in the file and in the shape of our JSON."""
        if not isinstance(text, str):
            return self.fault(where, f"the text is {text!r:.60}, not a string.")
        if len(text) > MAX_CHARACTERS:
            return self.fault(where, f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
        if tuples and not text.strip():
            return self.fault(where, "there is a tuple but no text. Repeat the text on each of its rows.")
        read = [(place, parsed) for place, value in tuples if (parsed := self._annotation(place, text, value))]
        annotations, repeated = place_counting(text, [annotation for _, annotation in read])
        self.note("strings that occur more than once, placed nearest their partner or else first", repeated)
        for (place, _), annotation in zip(read, annotations, strict=True):
            self._check_spans(place, text, annotation)
        annotations = self._without_stale_evidence(annotations)

        kept = [annotation for annotation in annotations if annotation.sentiment != SKIP]
        self.note("tuples left out, since their sentiment is to be skipped", len(annotations) - len(kept))
        self.note("repeated tuples, kept once", len(kept) - len(set(kept)))
        if kept or not tuples:  # a text that lost all its tuples is not free of opinion
            self.records.append(Record(text, tuple(dict.fromkeys(kept)), domain if isinstance(domain, str) else None))
        return None

    def add_record(self, where: str, record: Record) -> None:
        """Add a record that a program built. A sound one is kept as it is, with the classes of its annotations."""
        for annotation in record.annotations:
            if annotation.sentiment not in SENTIMENTS:
                self.fault(where, f"unknown sentiment {annotation.sentiment!r}. Use one of: {', '.join(SENTIMENTS)}.")
            for span in annotation.spans:
                if span.placed and record.text[span.start : span.end] != span.text:
                    self.fault(where, f"the offsets {span.start}:{span.end} do not select {span.text!r:.200}.")
        self.records.append(record)

    def finish(self) -> None:
        if self._numbers:
            example = ",".join(f"{number}=?" for number in sorted(self._numbers)[:10])
            self.fault(
                next(iter(self._numbers.values())),
                f"the sentiments are numbers, and 1 is neutral in some corpora and positive in others. Give their "
                f"mapping: --sentiments={example}, with negative, neutral, positive or {SKIP} for each ?.",
            )
        if not self.records and not self.faults:
            reasons = "".join(f" It has {count} {what}." for what, count in self.notes.items())
            self.faults.append(f"{self.source} has no labelled rows.{reasons}")

    def _annotation(self, where: str, text: str, value: Mapping[str, Any]) -> Annotation | None:
        """A tuple whose sentiment is unknown is parsed all the same, so that one report names its other faults too."""
        category = self._category(where, value.get("category"))
        sentiment = self._sentiment(where, value.get("sentiment"))
        try:
            annotation = annotation_from_json(
                {**value, "category": category, "sentiment": "neutral"}, text, keep_score=self.options.keep_scores
            )
        except ValueError as error:
            self.fault(where, str(error))
            return None
        return replace(annotation.with_spans(trimmed), sentiment=sentiment)

    def _without_stale_evidence(self, annotations: list[Annotation]) -> list[Annotation]:
        """Evidence stands in for an implicit opinion. Any other is left over from before a tuple was corrected."""
        opinions = {span for annotation in annotations for span in annotation.opinions or ()}
        checked = []
        for annotation in annotations:
            evidence = annotation.evidence
            is_stale = evidence and (annotation.opinions or not evidence.placed or evidence in opinions)
            self.note("evidence spans that are not in their text, left out", bool(evidence and not evidence.placed))
            checked.append(replace(annotation, evidence=None) if is_stale else annotation)
        return checked

    def _check_spans(self, where: str, text: str, annotation: Annotation) -> None:
        for span in () if self.options.allow_absent else annotation.spans:
            role = "aspect" if span is annotation.aspect else "opinion"
            if not span.placed or not split_words(span.text):
                self.fault(
                    where,
                    f'{role} "{span.text:.200}" is not in the text "{text:.200}". Use null for an implicit {role}.',
                )

    def _category(self, where: str, value: Any) -> str | None:
        if value is None:
            return None
        if isinstance(value, bool) or not isinstance(value, str | int) or not (name := str(value).strip()):
            self.fault(where, f"a category is a name or null, not {value!r:.60}.")
            return None
        first = self._categories.setdefault(name.casefold(), name)
        self.note("categories that differ from another only in case, spelt like the first", first != name)
        return first

    def _sentiment(self, where: str, value: Any) -> str:
        spelling = _spelling(value)
        if spelling in self._sentiments:
            return self._sentiments[spelling]
        if _NUMBER.fullmatch(spelling):
            self._numbers.setdefault(spelling, where)
        elif value is None:
            self.fault(where, f"a tuple has no sentiment. Give it one of: {', '.join(SENTIMENTS)}.")
        else:
            self.fault(
                where,
                f"unknown sentiment {value!r:.60}. Use one of: {', '.join(SENTIMENTS)}; or map it with --sentiments.",
            )
        return SKIP


def _spelling(value: object) -> str:
    spelling = str(value).strip().casefold()
    return spelling.removesuffix(".0") if _NUMBER.fullmatch(spelling) else spelling


def _checked_mapping(mapping: Mapping[Any, str]) -> dict[str, str]:
    meanings = SENTIMENT_SPELLINGS | {SKIP: SKIP}
    for value, meaning in mapping.items():
        if _spelling(meaning) not in meanings:
            raise ValueError(f"The sentiment {value!r} can mean {', '.join(SENTIMENTS)} or {SKIP}, not {meaning!r}.")
    return {_spelling(value): meanings[_spelling(meaning)] for value, meaning in mapping.items()}
