"""`pipeline("acos-extraction")`: a thin adapter over the inference loop."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import fields
from numbers import Real
from typing import Any

from transformers import Pipeline

from absa_extract.backends.pytorch import torch_extractor
from absa_extract.core.inference import Options
from absa_extract.core.records import Annotation, quad_to_json
from absa_extract.core.windows import check_length
from absa_extract.models.base import AbsaModel

# Texts are sorted by length within a chunk. Its size bounds memory, whatever the size of the input.
_CHUNK_CHARACTERS = 200_000
_CHUNK_TEXTS = 2048


class AcosPipeline(Pipeline):
    """Extracts (aspect, category, opinion, sentiment) quadruples from raw text."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, tokenizer: Any = None, **kwargs: Any) -> None:
        if not isinstance(model, AbsaModel):
            raise ValueError(
                f"{type(model).__name__} is not an absa_extract model. Leave model= out to use the bundled one, "
                "or train one with `absa-extract train`."
            )
        if tokenizer is None:
            raise ValueError('A model object needs its tokenizer: pipeline("acos-extraction", model=m, tokenizer=t).')
        kwargs.pop("local_files_only", None)  # `pipeline()` uses it, and then passes it on
        super().__init__(model, tokenizer, **kwargs)
        self.extractor = torch_extractor(model, tokenizer)
        if self._batch_size is not None:
            self._forward_params["batch_size"] = self._batch_size
        self.options()

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """Extract from one text, or from each of many.

        Args:
            inputs: A `str` gives a list of tuples. A list, tuple, Series or dataset column gives one such
                list per text. A generator gives a generator. A missing value gives `[]`.
            options: `threshold`, `batch_size` and `domain`; see `Options`.
        """
        chosen = self.options(**options)
        if isinstance(inputs, str):
            check_length(inputs)
            return next(self._stream([inputs], chosen))
        is_table = hasattr(inputs, "columns") or hasattr(inputs, "column_names")
        if is_table or isinstance(inputs, bytes | bytearray | Mapping | Set) or not isinstance(inputs, Iterable):
            raise TypeError(
                f"Expected a text or a sequence of texts, not {type(inputs).__name__}. "
                'From a table, pass one column: extract(table["text"]).'
            )
        texts = (_as_text(value, index) for index, value in enumerate(inputs))
        if isinstance(inputs, Iterator):
            return self._stream(texts, chosen)
        return list(self._stream(list(texts), chosen))  # a bad value is refused before any work is done

    def options(self, **options: Any) -> Options:
        """The options given to `pipeline()`, overridden by `options` and checked against the model."""
        chosen = Options(**(self._forward_params | self._sanitize_parameters(**options)[1]))
        self.extractor.check(chosen)
        return chosen

    def _stream(self, texts: Iterable[str], options: Options) -> Iterator[list[dict[str, Any]]]:
        for chunk in _chunks(texts):
            yield from map(self.postprocess, self._forward(self.preprocess(chunk), options=options))

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        known = [field.name for field in fields(Options)]
        if unknown := options.keys() - known:
            raise TypeError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(known)}.")
        if "batch_size" in options and options["batch_size"] is None:
            del options["batch_size"]
        return {}, options, {}

    def preprocess(self, texts: list[str]) -> list[str]:  # type: ignore[override]
        return texts

    def _forward(self, texts: list[str], options: Options) -> list[list[Annotation]]:  # type: ignore[override]
        return self.extractor(texts, options)

    def postprocess(self, annotations: list[Annotation]) -> list[dict[str, Any]]:  # type: ignore[override]
        return [quad_to_json(annotation) for annotation in annotations]


def _as_text(value: Any, index: int) -> str:
    if isinstance(value, str):
        check_length(value, f"The text at index {index}")
        return str(value)
    pandas = sys.modules.get("pandas")  # its missing values can only exist if it is loaded
    if value is None or (isinstance(value, Real) and math.isnan(value)) or (pandas and value is pandas.NA):
        return ""
    raise TypeError(f"The value at index {index} is {type(value).__name__} ({value!r:.60}), not a text or None.")


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    characters = 0
    for text in texts:
        chunk.append(text)
        characters += len(text)
        if characters >= _CHUNK_CHARACTERS or len(chunk) >= _CHUNK_TEXTS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
