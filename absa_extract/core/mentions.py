"""Find a phrase in a text by whole words, whatever its case and spacing."""

from collections.abc import Iterable

from absa_extract.core.records import Span
from absa_extract.core.words import split_words, widen_to_compounds


def find_mentions(text: str, phrases: Iterable[str]) -> list[list[Span]]:
    """The places of each phrase. One inside a compound, as `screen` in `touch-screen`, gives the compound."""
    words = split_words(text)
    forms = [word.form.lower() for word in words]
    places: dict[str, list[int]] = {}
    for index, form in enumerate(forms):
        places.setdefault(form, []).append(index)

    mentions = []
    for phrase in phrases:
        wanted = [word.form.lower() for word in split_words(phrase)]
        spans, covered = [], 0
        for first in places.get(wanted[0], ()) if wanted else ():
            if first >= covered and forms[first : first + len(wanted)] == wanted:
                low, covered = widen_to_compounds(words, first, first + len(wanted))
                spans.append(Span.cut(text, words[low].start, words[covered - 1].end))
        mentions.append(spans)
    return mentions
