"""Cut text into words, so that raw reviews and pre-tokenised corpora reach the encoder alike."""

import unicodedata
from itertools import accumulate

import regex
from msgspec import Struct

# Bounds the cost of normalising and tokenising one "word", such as a pasted key or link.
LONGEST_FORM = 100

_MOST_CACHED_FORMS = 200_000

_APOSTROPHE = r"['’‘ʼ`´]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}--ʼ]"
_VISIBLE = r"[^\s\p{C}]"
_AUXILIARY = "do|does|did|is|are|was|were|has|have|had|ca|wo|sha|ai|would|could|should|must|might|need"
_NEGATED = rf"(?i:{_AUXILIARY})\ ?[nN]\ ?{_APOSTROPHE}\ ?[tT]"
_CLITIC = rf"{_APOSTROPHE}\ ?(?i:s|m|d|re|ve|ll)"
_QUOTE = r"`\ ?`|'\ ?'|[“”„]"
_LINE_BREAK = r"<(?i:br\ ?/?|/?p)>"  # which exported reviews are full of
_WORD = regex.compile(
    rf"""(?={_VISIBLE})(
      (?=[a-zA-Z]++\ ?[nN]?\ ?{_APOSTROPHE}){_NEGATED}(?!{_LETTER})  # the look-ahead only saves time
    | {_LETTER}++(?:[\xad\u200c\u200d\u2060]{_LETTER}++)*+
    | (?<={_LETTER}\ ?){_CLITIC}(?!{_LETTER})
    | {_LINE_BREAK}
    | {_QUOTE}
    | {_VISIBLE}(?:[\p{{M}}\p{{Emoji_Modifier}}]|\u200d\p{{Extended_Pictographic}})*+
    )""",
    regex.VERBOSE | regex.VERSION1,
)
_KINDS = regex.compile(
    rf"(?P<negated>{_NEGATED})|(?P<clitic>{_CLITIC})|(?P<quote>{_QUOTE})|(?P<tag>{_LINE_BREAK})", regex.VERSION1
)
_PLAIN_FORMS = str.maketrans("’‘ʼ`´‐‑", "'''''--", "\xad\u200c\u200d\u2060\ufe0f")


class Word(Struct, frozen=True, gc=False):  # millions are made, and the garbage collector need not visit them
    """`form` is what the encoder reads; the offsets point into the unchanged text."""

    form: str
    start: int
    end: int


class _Forms(dict[str, str]):
    """The form of each word as it was typed, worked out once. A line-break tag has the empty form."""

    def __missing__(self, typed: str) -> str:
        match = _KINDS.fullmatch(typed)
        kind, packed = match and match.lastgroup, typed.replace(" ", "")
        if kind == "negated":
            form = packed[:-3] + ("N'T" if typed.isupper() else "n't")
        elif kind:
            form = {"clitic": f"'{packed[1:]}", "quote": '"', "tag": ""}[kind]
        else:
            form = unicodedata.normalize("NFKC", typed[:LONGEST_FORM].translate(_PLAIN_FORMS)) or " "
        if len(self) >= _MOST_CACHED_FORMS:
            self.clear()
        if len(typed) < LONGEST_FORM:
            self[typed] = form
        return form


_form_of = _Forms().__getitem__


def split_words(text: str) -> list[Word]:
    """Split `text` into words and single marks.

    `doesn't`, `doesn’t`, `does n't` and `does n ' t` are one word with one form. Brackets are words of
    their own, so `[SEP]` in a review never reaches a tokenizer in one piece. In scripts written
    without spaces, each character is a word.
    """
    parts = _WORD.split(
        text, concurrent=False
    )  # gaps and words in turn; concurrently, each would release Python's lock
    ends = list(accumulate(map(len, parts)))
    words = list(map(Word, map(_form_of, parts[1::2]), ends[::2], ends[1::2]))
    return [word for word in words if word.form] if "<" in text else words


def widen_to_compounds(words: list[Word], first: int, stop: int) -> tuple[int, int]:
    """Grow the word range `[first, stop)` until it cuts no compound such as `Wi-Fi`, `2.5` or `O'Neil`."""
    while first > 0 and (_inside_compound(words, first) or _is_attached_clitic(words, first)):
        first -= 1
    while stop < len(words) and _inside_compound(words, stop):
        stop += 1
    return first, stop


def _inside_compound(words: list[Word], gap: int) -> bool:
    return words[gap - 1].end == words[gap].start and (_is_joiner(words, gap - 1) or _is_joiner(words, gap))


def _is_joiner(words: list[Word], index: int) -> bool:
    if not 0 < index < len(words) - 1 or words[index].form not in ("-", "'", ".", ","):
        return False
    before, mark, after = words[index - 1 : index + 2]
    if before.end != mark.start or mark.end != after.start:
        return False
    if mark.form in ".,":
        return before.form[-1:].isdigit() and after.form[:1].isdigit()
    return before.form[-1:].isalnum() and after.form[:1].isalnum()


def _is_attached_clitic(words: list[Word], index: int) -> bool:
    word = words[index]
    return len(word.form) > 1 and word.form[0] == "'" and words[index - 1].end == word.start


def comparable(text: str) -> str:
    """`text` without the differences of case, spacing and quote style that tokenised corpora have."""
    return " ".join(word.form for word in split_words(text)).lower()
