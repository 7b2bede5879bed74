"""Turn what a format's reader found into records, and collect every fault on the way."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from absa_extract.core.records import SENTIMENTS, Annotation, Record, annotation_from_json, category_key
from absa_extract.core.windows import MAX_CHARACTERS
from absa_extract.core.words import split_words
from absa_extract.data.labels.evidence import without_stale_evidence
from absa_extract.data.spans import place_counting, trimmed

SKIP = "skip"
SENTIMENT_SPELLINGS = {
    **{spelling: name for name in SENTIMENTS for spelling in (name, name[:3], name[:4])},
    "+": "positive",
    "-": "negative",
}
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_INSIDE_A_WORD = re.compile(r"[A-Za-z]{2}")
_SKIPPED_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class LabelOptions:
    """How to read a file of labels.

    Attributes:
        format: One of `LABEL_FORMATS`. By default the file's ending and content tell.
        sentiments: What your own sentiment values mean, such as `{"1": "positive", "conflict": "skip"}`.
        text_column, sheet, encoding: For tables, where they are not plain.
        offsets: The unit of a doccano export's offsets, `utf-16` or `code-points`. By default, the one that fits.
        skip_faulty: Leave out each text that has a fault, with all its tuples, and go on with the others.
        keep_scores: Read predictions as predictions: with their scores, and Label Studio's too.
        allow_absent: A string that is not in its text is no fault, as befits a generative system's output.
    """

    format: str | None = None
    sentiments: Mapping[Any, str] = field(default_factory=dict)
    text_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    offsets: str | None = None
    skip_faulty: bool = False
    keep_scores: bool = False
    allow_absent: bool = False


class Labels:
    """The records of one source, with its faults, and with notes on all that was left out or decided by rule.

    Attributes:
        left_out: The texts of the source that did not become records.
        has_offsets: False if the source gave an aspect or opinion as a string alone.
        can_skip_faults: Whether `skip_faulty` would leave sound labels.
    """

    def __init__(self, source: str, options: LabelOptions) -> None:
        self.source = source
        self.options = options
        self.records: list[Record] = []
        self.faults: list[str] = []
        self.notes: Counter[str] = Counter()
        self.left_out: set[str] = set()
        self.has_offsets = True
        self.can_skip_faults = not options.allow_absent
        self._first_places: dict[str, str] = {}
        self._faulty_texts: set[str] = set()
        self._skipped_faults: list[str] = []
        self._sentiments = SENTIMENT_SPELLINGS | _checked_mapping(options.sentiments)
        self._unmapped_numbers: dict[str, str] = {}
        self._category_spellings: dict[str, str] = {}
        self._labels_of_texts: dict[tuple[str, Any], set[Annotation]] = {}

    def fault(self, where: str, message: str, text: str | None = None) -> None:
        """Report a fault of one row. `text` is the text that it spoils, where that is known."""
        if text is not None:
            self._faulty_texts.add(text)
        if self.options.skip_faulty:
            self._skipped_faults.append(f"{where}: {message}")
        else:
            self.faults.append(f"{self.source}, {where}: {message}")

    def refuse(self, message: str) -> None:
        """Report a fault of the whole source, which cannot be skipped."""
        self.faults.append(message)
        self.can_skip_faults = False

    def note(self, what: str, count: int = 1, where: str | None = None) -> None:
        if count:
            self.notes[what] += count
            if where:
                self._first_places.setdefault(what, f" (first at {where})")

    def note_lines(self) -> list[str]:
        lines = [f"{count} {what}{self._first_places.get(what, '')}" for what, count in self.notes.items()]
        return lines + [
            f"left out, {fault.removesuffix('.')}" for fault in self._skipped_faults[:_SKIPPED_FAULTS_SHOWN]
        ]

    def is_sentiment(self, value: object) -> bool:
        return _spelling(value) in self._sentiments

    def add(self, where: str, text: Any, tuples: Sequence[tuple[str, Mapping[str, Any]]], domain: Any = None) -> None:
        """Add a text and its tuples, each with its own place in the file and in the shape of our JSON."""
        if not isinstance(text, str):
            return self.fault(where, f"the text is {text!r:.60}, not a string.")
        if len(text) > MAX_CHARACTERS:
            return self.fault(where, f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.", text)
        if tuples and not text.strip():
            return self.fault(where, "there is a tuple but no text. Repeat the text on each of its rows.")
        annotations = self._annotations(where, text, tuples)
        kept = [annotation for annotation in annotations if annotation.sentiment != SKIP]
        if text not in self._faulty_texts:
            self.note("tuples left out, since their sentiment is to be skipped", len(annotations) - len(kept))
        self.note("repeated tuples, kept once", len(kept) - len(set(kept)))
        if tuples and not kept:  # a text that lost all its tuples is not free of opinion
            return self.left_out.add(text)
        record = Record(text, tuple(dict.fromkeys(kept)), domain if domain and isinstance(domain, str) else None)
        self._note_conflicts(where, record)
        return self.records.append(record)

    def add_record(self, where: str, record: Record) -> None:
        """Add a record that a program built. A sound one is kept as it is, with the classes of its annotations."""
        text = record.text
        for annotation in record.annotations:
            if annotation.sentiment not in SENTIMENTS:
                self.fault(where, f"the sentiment {annotation.sentiment!r} is none of {', '.join(SENTIMENTS)}.", text)
            for span in annotation.spans:
                if span.placed and text[span.start : span.end] != span.text:
                    self.fault(where, f"the offsets {span.start}:{span.end} do not select {span.text!r:.200}.", text)
        self.records.append(record)

    def finish(self) -> None:
        """Make the checks that need the whole source."""
        if self._unmapped_numbers:
            example = ",".join(f"{number}=?" for number in sorted(self._unmapped_numbers)[:10])
            self.refuse(
                f"{self.source}, {next(iter(self._unmapped_numbers.values()))}: the sentiments are numbers, and 1 is "
                f"neutral in some corpora and positive in others. Give their mapping: --sentiments={example}, with "
                f"negative, neutral, positive or {SKIP} for each ?."
            )
        sound = [record for record in self.records if record.text not in self._faulty_texts]
        self.can_skip_faults &= bool(sound)
        if self.options.skip_faulty:
            self.note("faults, whose texts are left out", len(self._skipped_faults))
            self.records = sound
            self.left_out |= self._faulty_texts
        if not self.records and not self.faults:
            self.refuse("\n  ".join([f"{self.source} has no labelled rows.", *self.note_lines()]))

    def _annotations(self, where: str, text: str, tuples: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Annotation]:
        parsed = [(place, annotation) for place, value in tuples if (annotation := self._parse(place, text, value))]
        self.has_offsets &= all(span.placed for _, annotation in parsed for span in annotation.spans)
        annotations, repeated = place_counting(text, [annotation for _, annotation in parsed])
        self.note("strings that occur more than once, placed nearest their partner or else first", repeated, where)
        if not self.options.allow_absent:
            for (place, _), annotation in zip(parsed, annotations, strict=True):
                self._check_spans(place, text, annotation)
        absent = sum(not annotation.evidence.placed for annotation in annotations if annotation.evidence)
        self.note("evidence spans that are not in their text, left out", absent, where)
        annotations = without_stale_evidence(text, annotations)
        return annotations if self.options.keep_scores else [replace(scored, score=None) for scored in annotations]

    def _parse(self, where: str, text: str, value: Mapping[str, Any]) -> Annotation | None:
        """A tuple whose sentiment is unknown is parsed all the same, so that one report names its other faults too."""
        sentiment = self._sentiment(where, text, value.get("sentiment"))
        plain = {**value, "category": self._category(value.get("category")), "sentiment": "neutral"}
        try:
            return replace(annotation_from_json(plain, text, keep_score=True).with_spans(trimmed), sentiment=sentiment)
        except ValueError as error:
            self.fault(where, str(error), text)
            return None

    def _check_spans(self, where: str, text: str, annotation: Annotation) -> None:
        for span in annotation.spans:
            role = "aspect" if span is annotation.aspect else "opinion"
            if not span.placed or not split_words(span.text):
                message = (
                    f'{role} "{span.text:.200}" is not in the text "{text:.200}". Use null for an implicit {role}.'
                )
                self.fault(where, message, text)
            elif any(offset and _INSIDE_A_WORD.match(text, offset - 1) for offset in (span.start, span.end)):
                self.note("spans that begin or end inside a word, which may mean that offsets have shifted", 1, where)

    def _note_conflicts(self, where: str, record: Record) -> None:
        distinct = {replace(annotation, score=None) for annotation in record.annotations}
        conflicts = len(distinct) - len({replace(annotation, sentiment="") for annotation in distinct})
        self.note("conflicting tuples, which differ from another only in sentiment; all are kept", conflicts, where)
        differs = self._labels_of_texts.setdefault((record.text, record.domain), distinct) != distinct
        self.note("texts that are repeated with conflicting labels; all are kept", differs, where)

    def _category(self, value: Any) -> Any:
        """A name in its first spelling. Anything else is left for the parser to accept or refuse."""
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        name = str(value).strip()
        first = self._category_spellings.setdefault(category_key(name), name)
        self.note("categories that differ from another only in case or separators, spelt like the first", first != name)
        return first

    def _sentiment(self, where: str, text: str, value: Any) -> str:
        spelling, choices = _spelling(value), ", ".join(SENTIMENTS)
        if spelling in self._sentiments:
            return self._sentiments[spelling]
        if is_number(spelling):
            self._unmapped_numbers.setdefault(spelling, where)
        elif value is None:
            self.fault(where, f"a tuple has no sentiment. Give it one of: {choices}.", text)
        else:
            self.fault(
                where, f"unknown sentiment {value!r:.60}. Use one of: {choices}; or map it with --sentiments.", text
            )
        return SKIP


def is_number(string: str) -> bool:
    return bool(_NUMBER.fullmatch(string))


def _spelling(value: object) -> str:
    spelling = str(value).strip().casefold()
    return spelling.removesuffix(".0") if is_number(spelling) else spelling


def _checked_mapping(mapping: Mapping[Any, str]) -> dict[str, str]:
    meanings = SENTIMENT_SPELLINGS | {SKIP: SKIP}
    for value, meaning in mapping.items():
        if _spelling(meaning) not in meanings:
            raise ValueError(f"The sentiment {value!r} can mean {', '.join(SENTIMENTS)} or {SKIP}, not {meaning!r}.")
    return {_spelling(value): meanings[_spelling(meaning)] for value, meaning in mapping.items()}
