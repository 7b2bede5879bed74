"""Write a spaCy model's word vectors in GloVe's text format: python spacy_vectors.py MODEL OUT.txt.

Needs spacy and wordfreq. GloVe lists frequent words first, and spaCy keeps no such order.
"""

import sys
from pathlib import Path

import spacy
from wordfreq import get_frequency_dict


def main(model: str, output: str) -> None:
    vocabulary, frequency = spacy.load(model).vocab, get_frequency_dict("en")
    rows = [" ".join(f"{number:.5g}" for number in row) for row in vocabulary.vectors.data.tolist()]
    row_of = {vocabulary.strings[key]: row for key, row in vocabulary.vectors.key2row.items()}
    words = [word for word in row_of if word.split() == [word] and word.isprintable()]
    with Path(output).open("w", encoding="utf-8") as file:
        for word in sorted(words, key=lambda word: (-frequency.get(word.lower(), 0), word)):
            file.write(f"{word} {rows[row_of[word]]}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
