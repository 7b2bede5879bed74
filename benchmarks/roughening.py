"""Make tidy sentences look as people type them: typos, emoji, no punctuation, and run together."""

import random
from collections.abc import Sequence
from dataclasses import replace

from absa_extract.core.records import Record, Span
from absa_extract.core.sentences import shifted
from absa_extract.core.words import split_words

_EMOJI = ("😀", "👍", "😡", "🙂 🙂", "❤️", ":)", ":(", "!!!", "...", "lol")
_TYPO_RATE = 0.08


def roughened(records: Sequence[Record], share: float) -> list[Record]:
    """`records`, with about `share` of them changed. The labels move with their words."""
    generator = random.Random(0)
    last: dict[str | None, Record] = {}
    result = []
    for record in generator.sample(records, len(records)):
        if generator.random() < share:
            record = _retyped(record, generator)
            if record.domain in last and generator.random() < 0.25:
                record = _joined(record, last[record.domain], generator)
            if len(record.text) < 100:
                last[record.domain] = record
        result.append(record)
    return result


def _retyped(record: Record, generator: random.Random) -> Record:
    spans = [span for annotation in record.annotations for span in annotation.spans]
    dropped = generator.choice([".!", ".!,;-"])
    typo_rate = generator.choice([0, _TYPO_RATE])
    text = f"{generator.choice(_EMOJI)} " * (generator.random() < 0.1)
    moved, previous_end = {}, 0
    for word in split_words(record.text):
        string = record.text[word.start : word.end]
        if string in dropped and not any(span.start <= word.start < span.end for span in spans):
            string = " "
        elif len(string) > 4 and string.isalpha() and generator.random() < typo_rate:
            string = _mistyped(string, generator)
        text += record.text[previous_end : word.start]
        moved["start", word.start], moved["end", word.end] = len(text), len(text) + len(string)
        text, previous_end = text + string, word.end
    if not text.strip() or any(("start", own.start) not in moved or ("end", own.end) not in moved for own in spans):
        return record
    text = text.rstrip() + f" {generator.choice(_EMOJI)}" * (generator.random() < 0.25)

    def move(span: Span) -> Span:
        return Span.cut(text, moved["start", span.start], moved["end", span.end])

    annotations = (
        replace(own, aspect=own.aspect and move(own.aspect), opinions=own.opinions and tuple(map(move, own.opinions)))
        for own in record.annotations
    )
    return Record(text, tuple(annotations), record.domain)


def _mistyped(word: str, generator: random.Random) -> str:
    place = generator.randrange(1, len(word) - 1)
    one, other = word[place], word[place + 1]
    return word[:place] + generator.choice([other + one, other, one + one + other]) + word[place + 2 :]


def _joined(first: Record, second: Record, generator: random.Random) -> Record:
    start = first.text + generator.choice([" ", " ", ", "])
    annotations = first.annotations + tuple(shifted(own, len(start)) for own in second.annotations)
    return Record(start + second.text, annotations, first.domain)
