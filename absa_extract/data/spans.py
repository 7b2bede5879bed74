"""Give character offsets to spans that a file states as word indices or as strings."""

from dataclasses import replace

from absa_extract.core.records import Record, Span
from absa_extract.core.words import comparable, split_words


def word_span(text: str, first: int, stop: int) -> Span:
    """The span of the space-separated words `[first, stop)`."""
    words = text.split(" ")
    start = sum(len(word) + 1 for word in words[:first])
    return Span.cut(text, start, start + len(" ".join(words[first:stop])))


def place_spans(record: Record) -> Record:
    """Find the spans that came as bare strings. Each must occur exactly once, as whole words."""

    def place(span: Span, role: str) -> Span:
        if span.placed:
            return span
        found = occurrences(record.text, span.text)
        if not found:
            raise ValueError(
                f'{role} "{span.text}" is not in the text "{record.text:.200}". Use null for an implicit {role}.'
            )
        if len(found) > 1:
            choices = " or ".join(f"{match.start}:{match.end}" for match in found[:5])
            raise ValueError(f'{role} "{span.text}" occurs {len(found)} times. Give its "start" and "end": {choices}.')
        return found[0]

    annotations = tuple(
        replace(
            annotation,
            aspect=annotation.aspect and place(annotation.aspect, "aspect"),
            opinions=annotation.opinions and tuple(place(span, "opinion") for span in annotation.opinions),
        )
        for annotation in record.annotations
    )
    return replace(record, annotations=annotations)


def occurrences(text: str, phrase: str) -> list[Span]:
    words, wanted = split_words(text), comparable(phrase).split(" ")
    forms = [word.form.lower() for word in words]
    return [
        Span.cut(text, words[first].start, words[first + len(wanted) - 1].end)
        for first in range(len(words))
        if forms[first : first + len(wanted)] == wanted
    ]
