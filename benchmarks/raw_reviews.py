"""The unlabelled sentences that the teachers label for the bundled model."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pooch
from mixture import OTHER, corpus, sample, semeval, written

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.data.reviews import valid_reviews
from absa_extract.data.splits import fingerprint, sentences_without
from absa_extract.data.tables.files import TableFile

# Extracts of megagonlabs/SubjQA (the CSV files) and hsqmlzno1/HATN. They are not files of those repositories, so
# they cannot be downloaded, only checked.
RAW_REVIEWS = {
    "electronics.csv": "58332e98c4924884578c1f445de54dc46c048a4f6539b272f40b19f52e7cf20e",
    "electronics_2.txt": "7c9a1d7dfab8b8a8b969ea2c41edd29ebbbd012a83c5bd06581fd4bee546add1",
    "hotels.csv": "8ccd1c617dab96958eb009047369b8aa8de045f8533c415b42e9ad7092611992",
    "restaurants.csv": "ee70060f4d3a8f3d595d79b9938fd2bf9a9569b1b1a03b7ca10f9b7a895e4bb6",
}
_ABOUT_COMPUTERS = re.compile(r"(?i)laptop|notebook|chromebook|macbook|netbook|tablet|keyboard|computer")
_ABOUT_PHONES = re.compile(r"(?i)\b(smart|i|cell)?phone")
_LONGEST_SENTENCE = 200  # characters; longer ones cost more than they teach


class Pool(NamedTuple):
    """`scheme` is the domain that the teacher labels in. The student is told `domain`, if the texts surely have one."""

    teacher: str
    scheme: str
    domain: str | None
    texts: list[str]
    repeats: int = 1


def pools(hidden: list[Record]) -> list[Pool]:
    """Distinct sentences, none of which is among `hidden`."""
    seen: set[str] = set()

    def sentences(records: list[Record], most: int) -> list[str]:
        split = (own for record in records for own in split_record(Record(record.text)))
        fresh = {fingerprint(own.text): own for own in split if len(own.text) <= _LONGEST_SENTENCE}
        kept = sample(sentences_without((fresh[key] for key in fresh if key not in seen), hidden), most)
        seen.update(fingerprint(own.text) for own in kept)
        return [own.text for own in kept]

    def from_semeval(*names: str) -> list[Record]:
        return [Record(own.findtext("text", "")) for name in names for own in semeval(name)]

    electronics = raw("electronics.csv") + raw("electronics_2.txt")
    computers = [own for own in electronics if _ABOUT_COMPUTERS.search(own.text)]
    gadgets = [
        own for own in electronics if not _ABOUT_COMPUTERS.search(own.text) and not _ABOUT_PHONES.search(own.text)
    ]
    tidy = from_semeval("14res", "16res") + corpus("memd-restaurant", "train")
    return [
        Pool(
            "restaurant", "restaurant", "restaurant", sentences(tidy, 7000) + sentences(raw("restaurants.csv"), 11_000)
        ),
        Pool("laptop", "laptop", "laptop", sentences(from_semeval("14lap", "16lap"), 6000)),
        Pool("laptop", "laptop", None, sentences(computers, 5000)),
        Pool("general", "hotel", "hotel", sentences(raw("hotels.csv"), 4000)),
        Pool("general", "phone", "phone", sentences(corpus("asqp-phone", "train"), 2000)),
        Pool("general", OTHER, OTHER, sentences(gadgets, 2500)),
        Pool("general", OTHER, OTHER, sentences(written("other_domains.txt"), 1000), repeats=5),
    ]


def raw(name: str) -> list[Record]:
    path = Path(os.environ.get("ABSA_DATA_DIR", ".")) / "reviews" / name
    if not path.is_file() or pooch.file_hash(str(path)) != RAW_REVIEWS[name]:
        raise ValueError(f"{path} is missing or does not have the pinned SHA-256. See docs/bundled.md.")
    return [Record(review.text) for review in valid_reviews(TableFile(path))]
