"""The public corpora that `load_dataset` knows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from absa_extract.core.records import Record
from absa_extract.data.acos import read_acos
from absa_extract.data.sources import Source, pinned_sources


@dataclass(frozen=True)
class Family:
    """Corpora that share a repository and a file format."""

    repository: str
    credit: str
    read: Callable[[str], Iterator[Record]]
    split_names: tuple[str, str, str] = ("train", "dev", "test")


@dataclass(frozen=True)
class Corpus:
    """`path` is a file's place in the repository, with `{}` for the family's name of the split."""

    family: Family
    path: str
    domain: str

    @property
    def sources(self) -> dict[str, Source]:
        return {
            split: pinned_sources()[self.family.repository, self.path.format(name)]
            for split, name in zip(("train", "validation", "test"), self.family.split_names, strict=True)
        }


_ACOS = Family("NUSTM/ACOS", "Cai, Xia and Yu (2021)", read_acos)

CORPORA = {
    "acos-restaurant": Corpus(_ACOS, "data/Restaurant-ACOS/rest16_quad_{}.tsv", "restaurant"),
    "acos-laptop": Corpus(_ACOS, "data/Laptop-ACOS/laptop_quad_{}.tsv", "laptop"),
}


def find_corpus(name: str) -> Corpus:
    if name not in CORPORA:
        raise ValueError(f"Unknown data set {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name]
