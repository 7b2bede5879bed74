"""The one way from text to model input: words, their pieces, and windows that fit the encoder."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from absa_extract.core.records import Annotation, Record, Span
from absa_extract.core.sentences import untied_starts
from absa_extract.core.words import LONGEST_FORM, Word, split_words, widen_to_compounds

MAX_CHARACTERS = 1_000_000
_MAX_WORD_PIECES = 16
_MAX_CACHED_FORMS = 200_000
_PAUSES = frozenset(".!?,;:")

Pieces = tuple[int, ...]
WordRange = tuple[int, int]


def check_length(text: str, name: str = "The text") -> None:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"{name} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Pass each review as its own text."
        )


@dataclass(frozen=True, slots=True)
class Window:
    """A sentence, or a part of one that is too long, with the token ids of each word.

    Attributes:
        sentence: The start and the end, in `text`, of the whole sentence.
        aspects: The aspects to judge, where the caller names them. `None` leaves them to the model.
    """

    text: str
    words: list[Word]
    pieces: tuple[Pieces, ...]
    sentence: tuple[int, int]
    aspects: tuple[WordRange, ...] | None = None

    @property
    def key(self) -> Hashable:
        """Equal for windows that a model would treat alike."""
        return self.pieces, self.aspects

    @property
    def piece_count(self) -> int:
        return sum(map(len, self.pieces))

    @property
    def span(self) -> Span:
        return Span.cut(self.text, self.words[0].start, self.words[-1].end)

    def to_span(self, word_range: WordRange) -> Span:
        first, stop = widen_to_compounds(self.words, *word_range)
        return Span.cut(self.text, self.words[first].start, self.words[stop - 1].end)

    def to_word_range(self, span: Span) -> WordRange | None:
        """The words that `span` touches, or `None` if it touches none or runs past this window."""
        first = bisect_right(self.words, span.start, key=lambda word: word.end)
        stop = bisect_left(self.words, span.end, key=lambda word: word.start)
        if first >= stop:
            return None
        before, after = self.text[span.start : self.words[0].start], self.text[self.words[-1].end : span.end]
        return None if split_words(before) or split_words(after) else (first, stop)


def locate(windows: Sequence[Window], span: Span) -> tuple[int, WordRange] | None:
    """The index of the window that holds all of `span`, and its words there."""
    index = bisect_right(windows, span.start, key=lambda window: window.words[-1].end)
    word_range = windows[index].to_word_range(span) if index < len(windows) else None
    return word_range and (index, word_range)


class WindowCutter:
    """Cuts texts into windows of at most `max_pieces` pieces. Every word lands in exactly one window.

    Args:
        tokenize: Gives the token ids, at least one, of each word form.
    """

    def __init__(self, tokenize: Callable[[list[str]], list[list[int]]], *, max_pieces: int, lowercase: bool) -> None:
        self._tokenize = tokenize
        self.max_pieces = max_pieces
        self._lowercase = lowercase
        self._cache: dict[str, Pieces] = {}

    def cut(self, texts: Sequence[str]) -> list[list[Window]]:
        return self.cut_records([Record(text) for text in texts])

    def cut_around(self, texts: Sequence[str], aspects: Sequence[Sequence[Span]]) -> list[list[Window]]:
        """Only the windows that hold one of their text's `aspects`, each with those that it holds."""
        records = [
            Record(text, tuple(Annotation(span, (), None, "neutral") for span in spans))
            for text, spans in zip(texts, aspects, strict=True)
        ]
        kept = []
        for spans, windows in zip(aspects, self.cut_records(records), strict=True):
            by_window: dict[int, set[WordRange]] = {}
            for index, word_range in filter(None, (locate(windows, span) for span in spans)):
                by_window.setdefault(index, set()).add(word_range)
            kept.append([replace(windows[index], aspects=tuple(sorted(ranges))) for index, ranges in by_window.items()])
        return kept

    def cut_records(self, records: Sequence[Record]) -> list[list[Window]]:
        """As `cut`, but sentences that one gold tuple ties together share a window if they fit."""
        for record in records:
            check_length(record.text)
        split = [split_words(record.text) for record in records]
        pieces_of = self._look_up({word.form for words in split for word in words})
        return [
            list(self._windows(record, words, tuple([pieces_of[word.form] for word in words])))
            for record, words in zip(records, split, strict=True)
        ]

    def _look_up(self, forms: set[str]) -> dict[str, Pieces]:
        # A full cache is replaced, not cleared, since another thread may be reading it.
        cache = self._cache = self._cache if len(self._cache) < _MAX_CACHED_FORMS else {}
        if new := [form for form in forms if form not in cache]:
            ids = self._tokenize([form.lower() for form in new] if self._lowercase else new)
            limit = min(_MAX_WORD_PIECES, self.max_pieces)
            # The pieces of a pasted key or link would drown the sentence around it.
            cache.update(
                {
                    form: tuple(pieces[: limit if len(form) < LONGEST_FORM else 1])
                    for form, pieces in zip(new, ids, strict=True)
                }
            )
        return cache

    def _windows(self, record: Record, words: list[Word], pieces: tuple[Pieces, ...]) -> Iterator[Window]:
        starts = untied_starts(record, words)
        pieces_before = list(accumulate(map(len, pieces), initial=0))
        sentences = pairwise([0, *(words[start].start for start in starts), len(record.text)])
        for (first, sentence_stop), sentence in zip(pairwise([0, *starts, len(words)]), sentences, strict=True):
            while first < sentence_stop:
                stop = bisect_right(pieces_before, pieces_before[first] + self.max_pieces) - 1
                stop = sentence_stop if stop >= sentence_stop else _cut_point(words, first, stop)
                yield Window(record.text, words[first:stop], pieces[first:stop], sentence)
                first = stop


def _cut_point(words: list[Word], first: int, limit: int) -> int:
    """Where to end a window in a long sentence: after a pause if one is near, else at a space."""
    spaces = [stop for stop in range(limit, (first + limit) // 2, -1) if words[stop - 1].end < words[stop].start]
    return next((stop for stop in spaces if words[stop - 1].form in _PAUSES), spaces[0] if spaces else limit)
