"""The `datasets` builder of the public corpora."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from datasets import DatasetDict, List, Value

from absa_extract.core.records import quad_to_json, triplet_to_json
from absa_extract.data.corpora.catalogue import CORPORA, find_corpus

_SPAN = {"text": Value("string"), "start": Value("int32"), "end": Value("int32")}
_QUAD = {"aspect": _SPAN, "category": Value("string"), "opinion": _SPAN, "sentiment": Value("string")}
_TRIPLET = {"aspect": _SPAN, "sentiment": Value("string"), "opinions": List(_SPAN)}


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Builds the corpus that `config_name` names, with the columns `text` and `annotations`."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name) for name in CORPORA]  # noqa: RUF012

    def __init__(self, config_name: str, **kwargs: Any) -> None:
        self.corpus = find_corpus(config_name)
        grouped = self.corpus.family.task == "asmote"
        self._tuple_features, self._to_json = (_TRIPLET, triplet_to_json) if grouped else (_QUAD, quad_to_json)
        super().__init__(config_name=config_name, hash=self._digest(), **kwargs)

    def _digest(self) -> str:
        """The cache of `datasets` notices neither other files nor other parsing code, unless told."""
        digest = hashlib.sha256(repr(self.corpus.sources).encode())
        for module in sorted(Path(__file__).parents[1].rglob("*.py")):
            digest.update(module.read_bytes())
        return digest.hexdigest()[:16]

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description=f"Reviews ({self.corpus.domain}) labelled by {self.corpus.family.credit}.",
            homepage=f"https://github.com/{self.corpus.family.repository}",
            features=datasets.Features({"text": Value("string"), "annotations": List(self._tuple_features)}),
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # Read here, since `datasets` would wrap an error of `_generate_examples` in one that says nothing.
        self._records = {split: self.corpus.records(split) for split in self.corpus.sources}
        return [datasets.SplitGenerator(name=split, gen_kwargs={"split": split}) for split in self._records]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        for index, record in enumerate(self._records[split]):
            yield index, {"text": record.text, "annotations": list(map(self._to_json, record.annotations))}


def load_dataset(name: str) -> DatasetDict:
    """Load a public corpus, such as `"acos-restaurant"`, with `train`, `validation` and `test` splits."""
    builder = CorpusBuilder(name)
    builder.download_and_prepare()
    return builder.as_dataset()
