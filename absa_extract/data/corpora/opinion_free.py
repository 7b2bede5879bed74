"""SemEval's raw sentences, and those in which its annotators found no opinion."""

from xml.etree import ElementTree

from absa_extract.core.records import Record
from absa_extract.data.corpora.sources import fetch, pinned_sources
from absa_extract.data.splits import sentences_without

SEMEVAL_REPOSITORY = "davidsbatista/Aspect-Based-Sentiment-Analysis"
_FILES = {
    "14res": "ABSA-SemEval2014/Restaurants_Train_v2.xml",
    "14lap": "ABSA-SemEval2014/Laptop_Train_v2.xml",
    "16res": "ABSA-SemEval2016/Training_Data/ABSA16_Restaurants_Train_SB1_v2.xml",
    "16lap": "ABSA-SemEval2016/Training_Data/ABSA16_Laptops_Train_SB1_v2.xml",
}


def semeval_sentences(name: str) -> list[ElementTree.Element]:
    source = pinned_sources()[SEMEVAL_REPOSITORY, f"datasets/{_FILES[name]}"]
    return list(ElementTree.parse(fetch(source)).iter("sentence"))


def opinion_free(split: str) -> list[Record]:
    """All those of 2016's restaurants are the test set. A fifth of the others is `validation`."""

    def unannotated(name: str, domain: str) -> list[Record]:
        return [
            Record(sentence.findtext("text", ""), (), domain)
            for sentence in semeval_sentences(name)
            if sentence.find("*/Opinion") is None and "OutOfScope" not in sentence.attrib
        ]

    if split == "test":
        return unannotated("16res", "restaurant")
    records = unannotated("16lap", "laptop") + [
        Record(sentence.findtext("text", ""), (), "restaurant")
        for sentence in semeval_sentences("14res")
        if sentence.find("*/aspectTerm") is None
        and all(category.get("polarity") == "neutral" for category in sentence.iter("aspectCategory"))
    ]
    records = sentences_without(records, opinion_free("test"))
    dev = records[::5]
    return dev if split == "validation" else sentences_without(records, dev)
