"""The labelled sentences that the models are built from, and those that no training may see."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.fabsa import fabsa_reviews
from absa_extract.data.corpora.feedback.reading import labelled_reviews, written_sentences
from absa_extract.data.corpora.opinion_free import opinion_free
from absa_extract.data.splits import sentences_without
from model_building.convention import converted, converted_phone
from model_building.lessons import Source
from model_building.written_sets import laptop_sentences, written

Item = TypeVar("Item")

OTHER = "other"
ACOS_SETS = ("acos-restaurant", "acos-laptop")
# The bundled model has the categories of the first corpora. Of the second, it learns only how people use names.
SCHEME_SETS = (*ACOS_SETS, "memd-hotel", "asqp-phone", "memd-clothing", "memd-books")
NAMING_SETS = ("fsqp", "roast-phone", "acosi-shoes")
MEASURED_SETS = (*SCHEME_SETS, *NAMING_SETS, "dmaste-beauty")
TRIPLET_SETS = ("asmote-14res", "asmote-14lap", "asmote-15res", "asmote-16res", "aste-14res", "aste-14lap")

# The model's domain for what a text is about. Reviews of electronics may or may not be about laptops or phones.
_DOMAINS = {name: name for name in ("restaurant", "hotel", "books", "clothing")} | {
    "laptops": "laptop",
    "phones": "phone",
    "hotel chain": "hotel",
    **dict.fromkeys(["electronics", "fast food chain", "coffee chain", "coffee shop", "shops and services"]),
}


def domain_of(about: str | None) -> str | None:
    return _DOMAINS.get(about or "", OTHER)


@cache
def held_out(names: Sequence[str] = MEASURED_SETS) -> list[Record]:
    """The dev and test texts of `names`, and of every other set that the bundled model is measured on."""
    splits = ("validation", "test")
    records = [record for name in names for split in splits for record in CORPORA[name].records(split)]
    records += [record for split in splits for record in opinion_free(split)]
    records += [Record(review.text) for split in splits for review in fabsa_reviews(split)]
    return records + labelled_reviews("validation")


def feedback(hidden: list[Record]) -> list[Source]:
    """The feedback corpus has one convention for all domains. It is the one that applies when none is named."""
    records = sentences_without(labelled_reviews("train") + written_sentences(), hidden)
    return [Source(replace(record, domain=domain_of(record.domain)), record.domain) for record in records]


def sentences_of(name: str, split: str = "train") -> list[Record]:
    """A split sentence by sentence, in ACOS's convention."""
    sentences = [sentence for record in CORPORA[name].records(split) for sentence in split_record(record)]
    if name == "asqp-phone":
        return list(filter(None, map(converted_phone, sentences)))
    return sentences if name.startswith(("acos-", "aste-")) else list(map(converted, sentences))


def benchmark(name: str, hidden: list[Record]) -> list[Source]:
    """A corpus that people labelled, whose convention applies when its domain is named."""
    return [Source(record, name, told=True) for record in sentences_without(sentences_of(name), hidden)]


def written_laptops(hidden: list[Record]) -> list[Source]:
    """Laptop-ACOS is small for its 114 categories, so a language model wrote and labelled more in its convention."""
    return [Source(record, "acos-laptop", told=True) for record in sentences_without(laptop_sentences(), hidden)]


def silence(hidden: list[Record]) -> list[Source]:
    """Every sentence of the benchmarks has a tuple. These have none."""
    records = sentences_without(opinion_free("train") + written("facts.txt"), hidden)
    return [Source(record, told=True) for record in records]


def sample(items: Sequence[Item], most: int) -> list[Item]:
    return random.Random(0).sample(items, min(most, len(items)))
