"""Word vectors from a GloVe-format text file: on each line a word and its numbers, most frequent word first."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, models, normalizers
from transformers import PreTrainedTokenizerFast

from absa_extract.core.lines import read_lines
from absa_extract.core.words import split_words

# All 2.2 million words of the largest GloVe would make a model of 2.6 GB.
FREQUENT_WORDS = 100_000
_PAD, _UNKNOWN = "[PAD]", "[UNK]"


def read_vectors(path: Path, texts: Iterable[str], *, lowercase: bool) -> tuple[list[str], np.ndarray]:
    """The file's frequent words and those of `texts`, and their vectors. Padding and unknown words get zeros."""
    fold = str.lower if lowercase else str
    wanted = {fold(word.form) for text in texts for word in split_words(text)}
    vectors: dict[str, np.ndarray] = {}
    for number, word, numbers in _entries(path):
        key = fold(word)
        # "Great" stands in for "great" only until "great" itself turns up.
        if (key == word) if key in vectors else (len(vectors) < FREQUENT_WORDS or key in wanted):
            vectors[key] = _parse(numbers, f"{path}, line {number}")
    if not vectors:
        raise ValueError(f"{path} holds no word vectors.")
    zeros = np.zeros_like(next(iter(vectors.values())))
    vectors = {_PAD: zeros, _UNKNOWN: zeros} | vectors
    return list(vectors), np.stack(list(vectors.values()))


def vector_tokenizer(words: list[str]) -> PreTrainedTokenizerFast:
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token=_UNKNOWN))
    tokenizer.normalizer = normalizers.Strip()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token=_UNKNOWN, pad_token=_PAD)


def _entries(path: Path) -> Iterator[tuple[int, str, str]]:
    """Each line's number, word and unparsed numbers."""
    size = None
    for number, line in enumerate(read_lines(path), start=1):
        if not (line := line.rstrip("\r\n ")):
            continue
        if size is None and line.count(" ") == 1 and line.replace(" ", "").isdecimal():
            size = int(line.split()[1])  # the "count size" header of word2vec and fastText
            continue
        count = line.count(" ")
        size = size or count
        # A few GloVe words hold spaces, such as ". . .", but none ends in a number.
        *parts, numbers = line.split(" ", max(1, count - size + 1))
        if not count or count < size or (count > size and _is_number(parts[-1])):
            expected = f"the lines before have {size}" if size else "a word and its numbers are separated by spaces"
            raise ValueError(f"{path}, line {number}: found {count} numbers, but {expected}.")
        yield number, " ".join(parts), numbers


def _parse(numbers: str, where: str) -> np.ndarray:
    try:
        vector = np.array(numbers.split(" "), dtype=np.float32)
    except ValueError as error:
        raise ValueError(f"{where}: {error}.") from None
    if not np.isfinite(vector).all():
        raise ValueError(f"{where}: a number is not finite.")
    return vector


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
