"""The labelled data of the general model, and the sentences that no training may see."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from convention import converted, converted_phone

from absa_extract.core.records import Record
from absa_extract.core.sentences import split_record
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.sources import fetch, pinned_sources
from absa_extract.data.splits import sentences_without
from absa_extract.training.training_data import TrainingData, credits_of

OTHER = "other"
UNSEEN = "dmaste-beauty"  # stands for the domains that no model has met
BUNDLED_SETS = ["acos-restaurant", "acos-laptop", "memd-hotel", "asqp-phone", "memd-clothing", "memd-books"]
TRIPLET_SETS = ["asmote-14res", "asmote-14lap", "asmote-15res", "asmote-16res", "aste-14res", "aste-14lap"]

# The most sentences that the general model takes from each corpus.
GENERAL_SETS = {
    "acos-restaurant": 3000,
    "acos-laptop": 3000,
    "aste-14res": 3000,
    "aste-14lap": 3000,
    "memd-restaurant": 2000,
    "memd-hotel": 3000,
    "memd-clothing": 3000,
    "memd-books": 3000,
    "asqp-phone": 3000,
    "dmaste-home": 2500,
    "dmaste-electronics": 2000,
    "dmaste-fashion": 800,
}
_DOMAINS = {"home": OTHER, "electronics": OTHER, "beauty": OTHER, "fashion": "clothing"}
_SEMEVAL = {
    "14res": "ABSA-SemEval2014/Restaurants_Train_v2.xml",
    "14lap": "ABSA-SemEval2014/Laptop_Train_v2.xml",
    "16res": "ABSA-SemEval2016/Training_Data/ABSA16_Restaurants_Train_SB1_v2.xml",
    "16lap": "ABSA-SemEval2016/Training_Data/ABSA16_Laptops_Train_SB1_v2.xml",
}


def corpus(name: str, split: str) -> list[Record]:
    """A split as it is, with the domain names of the bundled model."""
    return [replace(own, domain=_DOMAINS.get(own.domain or "", own.domain)) for own in CORPORA[name].records(split)]


def labelled_sentences(name: str, split: str = "train") -> list[Record]:
    """A split sentence by sentence, in ACOS's convention."""
    sentences = [sentence for record in corpus(name, split) for sentence in split_record(record)]
    if name == "asqp-phone":
        return list(filter(None, map(converted_phone, sentences)))
    return sentences if name.startswith(("acos", "aste")) else list(map(converted, sentences))


def semeval(name: str) -> list[ElementTree.Element]:
    source = pinned_sources()["davidsbatista/Aspect-Based-Sentiment-Analysis", f"datasets/{_SEMEVAL[name]}"]
    return list(ElementTree.parse(fetch(source)).iter("sentence"))


def opinion_free(split: str) -> list[Record]:
    """Sentences in which SemEval's annotators found no opinion. All those of 2016's restaurants are the test set."""

    def unannotated(name: str, domain: str) -> list[Record]:
        kept = (own for own in semeval(name) if own.find("*/Opinion") is None and "OutOfScope" not in own.attrib)
        return [Record(sentence.findtext("text", ""), (), domain) for sentence in kept]

    if split == "test":
        return unannotated("16res", "restaurant")
    records = unannotated("16lap", "laptop") + [
        Record(sentence.findtext("text", ""), (), "restaurant")
        for sentence in semeval("14res")
        if sentence.find("*/aspectTerm") is None
        and all(category.get("polarity") == "neutral" for category in sentence.iter("aspectCategory"))
    ]
    records = sentences_without(records, opinion_free("test"))
    dev = records[::5]
    return dev if split == "validation" else sentences_without(records, dev) + written("facts.txt")


def written(name: str, domain: str | None = None) -> list[Record]:
    """Sentences that a language model wrote for this project."""
    lines = (Path(__file__).with_name("written") / name).read_text(encoding="utf-8").splitlines()
    return [Record(line, (), domain) for line in lines]


def held_out(names: Iterable[str], splits: Sequence[str] = ("validation", "test")) -> list[Record]:
    """Those splits of `names` and of the opinion-free sentences, and every text of the unseen domain."""
    records = [record for name in names for split in splits for record in corpus(name, split)]
    records += [record for split in ("train", "validation", "test") for record in corpus(UNSEEN, split)]
    return records + [record for split in splits for record in opinion_free(split)]


def sample(records: list[Record], most: int) -> list[Record]:
    return random.Random(0).sample(records, min(most, len(records)))


def general_data() -> TrainingData:
    """`best` starts from the general model on every benchmark, so it sees the dev and test sets of none."""
    hidden = held_out(BUNDLED_SETS + TRIPLET_SETS)
    train = sentences_without(opinion_free("train"), hidden)
    for name, most in GENERAL_SETS.items():
        train += sample(sentences_without(labelled_sentences(name), hidden), most)
    dev = [record for name in BUNDLED_SETS[:2] for record in corpus(name, "validation")]
    return TrainingData(train, dev, credits_of(list(GENERAL_SETS)))
