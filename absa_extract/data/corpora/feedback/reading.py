"""Join the labels that are kept here with the text that their sources hold.

`train.jsonl` and `validation.jsonl` have no text. A line is `[source, domain, tuples]`, where `source` is
`["repository:path", field, row, start, end]` and a tuple is `[aspect offsets, phrase offsets, fact, request,
sentiment, category, theme]`. `written.jsonl` has its own text, which a language model wrote.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from absa_extract.core.records import Annotation, Record, Span
from absa_extract.data.corpora.raw_texts import raw_texts

_FOLDER = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class FeedbackTuple(Annotation):
    """`theme` is what exactly is said, as a report would title it. `request` marks a wish, which counts as negative."""

    theme: str = ""
    request: bool = False


def labelled_reviews(split: str) -> list[Record]:
    """The real sentences of `train` or `validation`. Each record's domain says what its review is about."""
    texts_of, records = cache(raw_texts), []
    for (file, field, row, start, end), domain, tuples in _lines(split):
        text = texts_of(*file.split(":"), field)[row][start:end]
        records.append(Record(text, tuple(_tuple(text, *values) for values in tuples), domain))
    return records


def source_files() -> list[str]:
    """Each file that holds some of the text, as `repository:path`."""
    return sorted({source[0] for split in ("train", "validation") for source, *_ in _lines(split)})


def written_sentences() -> list[Record]:
    def from_json(text: str, value: dict[str, Any]) -> FeedbackTuple:
        offsets = (value[role] and (value[role]["start"], value[role]["end"]) for role in ("aspect", "opinion"))
        return _tuple(text, *offsets, *(value[key] for key in ("fact", "request", "sentiment", "category", "theme")))

    return [
        Record(line["text"], tuple(from_json(line["text"], value) for value in line["annotations"]), line["about"])
        for line in _lines("written")
    ]


def category_schemes() -> list[tuple[str, dict[str, list[str]]]]:
    """Each scheme's domain, and for each of its names the corpus's categories that belong under it."""
    return [(line["about"], line["scheme"]) for line in _lines("schemes")]


def _tuple(text: str, *values: Any) -> FeedbackTuple:
    aspect, phrase = (offsets and Span.cut(text, *offsets) for offsets in values[:2])
    fact, request, sentiment, category, theme = values[2:]
    opinions, evidence = ((phrase,), None) if phrase and not fact else ((), phrase)
    return FeedbackTuple(aspect, opinions, category, sentiment, None, evidence, theme, request)


def _lines(name: str) -> Iterator[Any]:
    return map(json.loads, (_FOLDER / f"{name}.jsonl").read_bytes().splitlines())
