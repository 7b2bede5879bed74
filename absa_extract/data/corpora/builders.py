"""The `datasets` builder of the public corpora."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from datasets import DatasetDict, List, Value

from absa_extract.core.records import quad_to_json, triplet_to_json
from absa_extract.data.corpora.catalogue import CORPORA, FeedbackCorpus, find_corpus

_SPAN = {"text": Value("string"), "start": Value("int32"), "end": Value("int32")}
_QUAD = {"aspect": _SPAN, "category": Value("string"), "opinion": _SPAN, "sentiment": Value("string")}
_TRIPLET = {"aspect": _SPAN, "sentiment": Value("string"), "opinions": List(_SPAN)}
_FEEDBACK_QUAD = _QUAD | {"evidence": _SPAN, "theme": Value("string"), "request": Value("bool")}


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Builds the corpus that `config_name` names, with the columns `text` and `annotations`."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name) for name in CORPORA]  # noqa: RUF012

    def __init__(self, config_name: str, **kwargs: Any) -> None:
        self.corpus = find_corpus(config_name)
        grouped = self.corpus.family.task == "asmote"
        self._tuple_features, self._to_json = (_TRIPLET, triplet_to_json) if grouped else (_QUAD, quad_to_json)
        self._has_many_domains = isinstance(self.corpus, FeedbackCorpus)
        if self._has_many_domains:
            self._tuple_features, self._to_json = _FEEDBACK_QUAD, _feedback_to_json
        super().__init__(config_name=config_name, hash=self._digest(), **kwargs)

    def _digest(self) -> str:
        """The cache of `datasets` notices neither other files nor other parsing code, unless told."""
        digest = hashlib.sha256(repr(self.corpus.sources).encode())
        for path in sorted(Path(__file__).parents[1].rglob("*")):
            if path.suffix in (".py", ".jsonl"):
                digest.update(path.read_bytes())
        return digest.hexdigest()[:16]

    def _info(self) -> datasets.DatasetInfo:
        repository = self.corpus.family.repository
        columns = {"text": Value("string"), "annotations": List(self._tuple_features)}
        return datasets.DatasetInfo(
            description=f"Reviews ({self.corpus.domain}) labelled by {self.corpus.family.credit}.",
            homepage=repository and f"https://github.com/{repository}",
            features=datasets.Features(columns | ({"about": Value("string")} if self._has_many_domains else {})),
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # Read here, since `datasets` would wrap an error of `_generate_examples` in one that says nothing.
        self._records = {split: self.corpus.records(split) for split in self.corpus.splits}
        return [datasets.SplitGenerator(name=split, gen_kwargs={"split": split}) for split in self._records]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        for index, record in enumerate(self._records[split]):
            row = {"text": record.text, "annotations": list(map(self._to_json, record.annotations))}
            yield index, row | ({"about": record.domain} if self._has_many_domains else {})


def _feedback_to_json(annotation: Any) -> dict[str, Any]:
    return {"evidence": None} | quad_to_json(annotation) | {"theme": annotation.theme, "request": annotation.request}


def load_dataset(name: str) -> DatasetDict:
    """Load a public corpus, such as `"acos-restaurant"`, with the splits `train`, `validation` and `test`.

    `"feedback"` has no `test`.
    """
    builder = CorpusBuilder(name)
    builder.download_and_prepare()
    return builder.as_dataset()
