"""Cut text into words, so that raw reviews and pre-tokenised corpora reach the encoder alike."""

import unicodedata
from functools import partial
from typing import NamedTuple

import regex

# Bounds the cost of normalising and tokenising one "word", such as a pasted key or link.
LONGEST_FORM = 100

_LINE_BREAK_TAG = r"<(?i:br\ ?/?|/?p)>"  # which exported reviews are full of
_APOSTROPHE = r"['’‘ʼ`´]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}--ʼ]"
_VISIBLE = r"[^\s\p{C}]"
_AUXILIARY = "do|does|did|is|are|was|were|has|have|had|ca|wo|sha|ai|would|could|should|must|might|need"
_WORD = regex.compile(
    rf"""
      (?P<negated>(?i:{_AUXILIARY}))\ ?[nN]\ ?{_APOSTROPHE}\ ?[tT](?!{_LETTER})
    | {_LETTER}++(?:[\xad\u200c\u200d\u2060]{_LETTER}++)*+
    | (?<={_LETTER}\ ?){_APOSTROPHE}\ ?(?P<clitic>(?i:s|m|d|re|ve|ll))(?!{_LETTER})
    | (?P<line_break>{_LINE_BREAK_TAG})
    | (?P<quote>`\ ?`|'\ ?'|[“”„])
    | {_VISIBLE}(?:[\p{{M}}\p{{Emoji_Modifier}}]|\u200d\p{{Extended_Pictographic}})*+
    """,
    regex.VERBOSE | regex.VERSION1,
)
_PLAIN_FORMS = str.maketrans("’‘ʼ`´‐‑", "'''''--", "\xad\u200c\u200d\u2060\ufe0f")


class Word(NamedTuple):
    """`form` is what the encoder reads; the offsets point into the unchanged text."""

    form: str
    start: int
    end: int


_as_word = partial(tuple.__new__, Word)  # twice as quick as calling the class


def split_words(text: str) -> list[Word]:
    """Split `text` into words and single marks.

    `doesn't`, `doesn’t`, `does n't` and `does n ' t` are one word with one form. Brackets are words of
    their own, so `[SEP]` in a review never reaches a tokenizer in one piece. In scripts written
    without spaces, each character is a word.
    """
    words = []
    for match in _WORD.finditer(text, concurrent=False):  # or each match would hand over Python's lock
        kind = match.lastgroup
        if kind is None:
            form = match[0][:LONGEST_FORM]
            if not form.isascii() or form == "`":
                form = unicodedata.normalize("NFKC", form.translate(_PLAIN_FORMS))
        elif kind == "negated":
            form = match[kind] + ("N'T" if match[0].isupper() else "n't")
        elif kind == "clitic":
            form = "'" + match[kind]
        elif kind == "quote":
            form = '"'
        else:
            continue
        words.append(_as_word((form, match.start(), match.end())))
    return words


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
