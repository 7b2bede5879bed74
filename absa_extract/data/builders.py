"""The `datasets` builder of the public corpora."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import datasets
from datasets import DatasetDict, List, Value

from absa_extract.core.records import Record, quad_to_json
from absa_extract.data.catalogue import CORPORA, find_corpus
from absa_extract.data.sources import fetch

_SPAN = {"text": Value("string"), "start": Value("int32"), "end": Value("int32")}
_QUAD = {"aspect": _SPAN, "category": Value("string"), "opinion": _SPAN, "sentiment": Value("string")}


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Builds the corpus that `config_name` names, with the columns `text` and `annotations`."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name) for name in CORPORA]  # noqa: RUF012

    def __init__(self, config_name: str, **kwargs: Any) -> None:
        self.corpus = find_corpus(config_name)
        super().__init__(config_name=config_name, hash=self._digest(), **kwargs)

    def _digest(self) -> str:
        """The cache of `datasets` notices neither other files nor other parsing code, unless told."""
        digest = hashlib.sha256(repr(self.corpus.sources).encode())
        for module in sorted(Path(__file__).parent.glob("*.py")):
            digest.update(module.read_bytes())
        return digest.hexdigest()[:16]

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description=f"Reviews ({self.corpus.domain}) labelled by {self.corpus.family.credit}.",
            homepage=f"https://github.com/{self.corpus.family.repository}",
            features=datasets.Features({"text": Value("string"), "annotations": List(_QUAD)}),
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [
            datasets.SplitGenerator(name=split, gen_kwargs={"path": fetch(source)})
            for split, source in self.corpus.sources.items()
        ]

    def _generate_examples(self, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
        for index, record in enumerate(self.corpus.family.read(path.read_text(encoding="utf-8"))):
            yield index, {"text": record.text, "annotations": [quad_to_json(quad) for quad in record.annotations]}


def load_dataset(name: str) -> DatasetDict:
    """Load a public corpus, such as `"acos-restaurant"`, with `train`, `validation` and `test` splits."""
    builder = CorpusBuilder(name)
    builder.download_and_prepare()
    return builder.as_dataset()


def load_records(name: str, split: str) -> list[Record]:
    """One split of a public corpus as records that know their domain."""
    corpus = find_corpus(name)
    content = fetch(corpus.sources[split]).read_text(encoding="utf-8")
    return [replace(record, domain=corpus.domain) for record in corpus.family.read(content)]
