"""The public corpora that `load_dataset` knows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from absa_extract.core.records import Record
from absa_extract.data.corpora.feedback.reading import labelled_reviews, source_files, written_sentences
from absa_extract.data.corpora.readers import (
    read_acos,
    read_asmote,
    read_asqp,
    read_aste,
    read_memd,
    read_phone,
    read_string_quads,
)
from absa_extract.data.corpora.sources import Source, fetch, pinned_sources


@dataclass(frozen=True)
class Family:
    """Corpora that share a repository and a file format. `task` is what they are scored on."""

    repository: str
    credit: str
    read: Callable[[str], Iterator[Record]]
    task: str
    split_names: tuple[str, str, str] = ("train", "dev", "test")


@dataclass(frozen=True)
class Corpus:
    """`path` is a file's place in the repository, with `{}` for the family's name of the split."""

    family: Family
    path: str
    domain: str

    @property
    def splits(self) -> tuple[str, ...]:
        return "train", "validation", "test"

    @property
    def sources(self) -> dict[str, Source]:
        return {
            split: pinned_sources()[self.family.repository, self.path.format(name)]
            for split, name in zip(self.splits, self.family.split_names, strict=True)
        }

    def records(self, split: str) -> list[Record]:
        content = fetch(self.sources[split]).read_text(encoding="utf-8")
        return [replace(record, domain=self.domain) for record in self.family.read(content)]


class FeedbackCorpus(Corpus):
    """Its labels are in the package and its text is in many pinned files. It has no test split."""

    @property
    def splits(self) -> tuple[str, ...]:
        return "train", "validation"

    @property
    def sources(self) -> dict[str, Source]:
        """By `repository:path`."""
        return {
            file: pinned_sources()[repository, path]
            for file in source_files()
            for repository, path in [file.split(":")]
        }

    def records(self, split: str) -> list[Record]:
        if split not in self.splits:
            return []
        return labelled_reviews(split) + (written_sentences() if split == "train" else [])


_ACOS = Family("NUSTM/ACOS", "Cai et al. (2021)", read_acos, "acos")
_ASMOTE = Family("l294265421/ASMOTE", "Wang et al. (2021), from SemEval and TOWE", read_asmote, "asmote")
_ASTE = Family("xuuuluuu/SemEval-Triplet-data", "Xu et al. (2020), from SemEval and TOWE", read_aste, "aste")
_ASQP = Family("IsakZhang/ABSA-QUAD", "Zhang et al. (2021)", read_asqp, "acos")
_MEMD = Family("NUSTM/MEMD-ABSA", "the MEMD-ABSA authors", read_memd, "acos", ("Train", "Dev", "Test"))
_DMASTE = Family("NJUNLP/DMASTE", "the DMASTE authors", read_aste, "aste")
_PHONE = Family("Datastory-CN/ASQP-Datasets", "the ASQP-Datasets authors", read_phone, "acos")
_FSQP = Family("byinhao/BvSP", "the FSQP authors", read_string_quads, "acos")
_ROAST = Family("RiTUAL-UH/ROAST-ABSA", "the ROAST authors", read_string_quads, "acos")
_SHOES = Family("jpeper/shoes_acosi", "the Shoes-ACOSI authors", read_string_quads, "acos")
_FEEDBACK = Family("", "a language model", lambda _: iter(()), "acos")

_SEMEVAL = {
    "14res": ("SemEval-2014-Task-4-REST", "restaurant"),
    "14lap": ("SemEval-2014-Task-4-LAPT", "laptop"),
    "15res": ("SemEval-2015-Task-12-REST", "restaurant"),
    "16res": ("SemEval-2016-Task-5-REST-SB1", "restaurant"),
}

CORPORA = {
    "acos-restaurant": Corpus(_ACOS, "data/Restaurant-ACOS/rest16_quad_{}.tsv", "restaurant"),
    "acos-laptop": Corpus(_ACOS, "data/Laptop-ACOS/laptop_quad_{}.tsv", "laptop"),
    **{
        f"asmote-{name}": Corpus(_ASMOTE, f"ASMOTE-data/absa/ASMOTE/{folder}/asmote_gold_standard/{{}}.txt", domain)
        for name, (folder, domain) in _SEMEVAL.items()
    },
    **{
        f"aste-{name}": Corpus(_ASTE, f"ASTE-Data-V2-EMNLP2020/{name}/{{}}_triplets.txt", domain)
        for name, (_, domain) in _SEMEVAL.items()
    },
    **{f"asqp-{name}": Corpus(_ASQP, f"data/{name}/{{}}.txt", "restaurant") for name in ("rest15", "rest16")},
    "asqp-phone": Corpus(_PHONE, "en-Phone/{}.txt", "phone"),
    **{
        f"memd-{domain}": Corpus(_MEMD, f"MEMD_ABSA_Dataset/{domain.title()}/{{}}.json", domain)
        for domain in ("restaurant", "hotel", "clothing", "books")
    },
    **{
        f"dmaste-{domain}": Corpus(_DMASTE, f"dataset/{domain}/{{}}.txt", domain)
        for domain in ("electronics", "home", "beauty", "fashion")
    },
    "fsqp": Corpus(_FSQP, "data/FSQP/{}.txt", "services"),
    "roast-phone": Corpus(_ROAST, "ROAST_Data/English/phones_eng/quads/{}.txt", "phone"),
    "acosi-shoes": Corpus(_SHOES, "{}.txt", "shoes"),
    "feedback": FeedbackCorpus(_FEEDBACK, "", "many domains"),
}


def find_corpus(name: str) -> Corpus:
    if name not in CORPORA:
        raise ValueError(f"Unknown data set {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name]
