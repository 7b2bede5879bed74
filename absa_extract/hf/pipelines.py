"""The two pipelines: thin adapters over the inference loop."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import chain
from typing import Any, NamedTuple

from transformers import Pipeline

from absa_extract.backends.choice import choose_backend
from absa_extract.backends.devices import place_model
from absa_extract.backends.pytorch import torch_backend
from absa_extract.core.categories import Categories
from absa_extract.core.chunks import in_chunks
from absa_extract.core.extractions import Extraction
from absa_extract.core.inference import Chunk, Extractor, Options
from absa_extract.core.languages import is_readable, trained_languages
from absa_extract.core.mentions import find_mentions
from absa_extract.core.readings import Reading
from absa_extract.core.records import Annotation, Span, quad_to_json, triplet_to_json
from absa_extract.core.triplets import group_by_aspect
from absa_extract.core.windows import check_length
from absa_extract.core.words import split_words
from absa_extract.hf.texts import checked_texts
from absa_extract.models.base import AbsaModel

logger = logging.getLogger(__name__)

Tuples = list[dict[str, Any]]
_OPTION_NAMES = (*(field.name for field in fields(Options)), "aspects")


class _Chunk(NamedTuple):
    texts: list[str]
    mentions: list[list[list[Span]]] | None  # per text and named aspect


class ExtractionPipeline(Pipeline):
    """Extracts sentiment tuples from raw text. Subclasses choose their shape."""

    _load_tokenizer = True  # type: ignore[assignment]
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]

    def __init__(
        self,
        model: Any,
        tokenizer: Any = None,
        *,
        backend: str | None = None,
        precision: str | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(model, AbsaModel):
            raise ValueError(
                f"{type(model).__name__} is not an absa_extract model. Leave model= out to use the bundled one, "
                "or train one with `absa-extract train`."
            )
        if tokenizer is None:
            raise ValueError("A model object needs its tokenizer: pipeline(task, model=model, tokenizer=tokenizer).")
        kwargs.pop("local_files_only", None)  # `pipeline()` uses it, and then passes it on
        kwargs["device"] = place_model(model, kwargs.get("device"), backend=backend, precision=precision)
        given = {name: kwargs.pop(name) for name in _OPTION_NAMES if name in kwargs}
        super().__init__(model, tokenizer, **kwargs)
        named, self._default_options, _ = self._sanitize_parameters(**given)
        self.aspects: list[str] | None = named.get("aspects")
        self._extractor = Extractor(model.make_processor(tokenizer), choose_backend(self.model, backend, precision))
        self._warned_of_language = False
        self.options()

    @property
    def extractor(self) -> Extractor:
        """Once the model's weights have changed, as by training, PyTorch takes over from the exported graphs."""
        if not self._extractor.backend.is_current():
            model: Any = self.model
            self._extractor = Extractor(model.make_processor(self.tokenizer), torch_backend(model))
        return self._extractor

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_extractor": self.extractor}

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """Extract from one text, or from each of many.

        Args:
            inputs: A `str` gives a list of tuples. A list, tuple, Series or dataset column gives one such
                list per text. A generator gives a generator. A missing value gives `[]`.
            options: Those of `Options`, such as `threshold`, `domain` and `categories`, and `aspects`: names of
                aspects, which turns each text's list into one answer per name.
        """
        if isinstance(inputs, str):
            check_length(inputs)
            [extraction] = self.extractions([inputs], **options)
            return extraction.annotations
        results = (extraction.annotations for extraction in self.extractions(inputs, **options))
        return results if isinstance(inputs, Iterator) else list(results)

    def extractions(self, texts: Iterable[Any], **options: Any) -> Iterator[Extraction]:
        """Each text's tuples, with its sentences and whether the model reads its language."""
        named, others, _ = self._sanitize_parameters(**options)
        aspects, chosen, checked = named.get("aspects", self.aspects), self.options(**others), checked_texts(texts)
        # Unless the texts are a stream, a bad value is refused before any work is done.
        return self._stream(checked if isinstance(texts, Iterator) else list(checked), aspects, chosen)

    def options(self, **options: Any) -> Options:
        """The options given to `pipeline()`, overridden by `options` and checked against the model."""
        chosen = Options(**(self._default_options | self._sanitize_parameters(**options)[1]))
        self._extractor.check(chosen)
        return chosen

    def tuple_shape(self) -> dict[str, Any]:
        """A made-up result in which every field is filled, to take a table's column types from."""
        span = Span("a", 0, 1)
        annotations = [Annotation(span, (span,), "A#B", "neutral", 0.5)]
        if self.aspects is None:
            return self.postprocess(annotations)[0]
        return self._answer("a", {span}, annotations)

    def save_pretrained(self, save_directory: Any, **options: Any) -> None:
        """Save the model and its tokenizer. The stock method would add this file, and then demand remote code."""
        parts: list[Any] = [self.model, self.tokenizer]
        for part in parts:
            part.save_pretrained(save_directory, **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the model with its tokenizer and card. `options` are those of the model's `push_to_hub`."""
        model: Any = self.model
        return model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown := options.keys() - _OPTION_NAMES:
            raise TypeError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(_OPTION_NAMES)}.")
        if "batch_size" in options and options["batch_size"] is None:
            del options["batch_size"]
        if options.get("categories") is not None:  # An iterator of names can be read only once.
            options["categories"] = Categories.of(options["categories"])
        return ({"aspects": _checked_names(options.pop("aspects"))} if "aspects" in options else {}), options, {}

    def _stream(self, texts: Iterable[str], aspects: list[str] | None, options: Options) -> Iterator[Extraction]:
        waiting: deque[_Chunk] = deque()
        languages = trained_languages(self.model.config.provenance)

        def chunks() -> Iterator[Chunk]:
            for some_texts in in_chunks(texts, len):
                waiting.append(chunk := self.preprocess(some_texts, aspects))
                spans = [list(chain.from_iterable(by_name)) for by_name in chunk.mentions or ()]
                yield Chunk(chunk.texts, spans or None)

        for readings in self._forward(chunks(), options):
            mentions = waiting.popleft().mentions
            for index, reading in enumerate(readings):
                annotations = reading.annotations()
                if mentions is None or aspects is None:
                    found = self.postprocess(annotations)
                else:
                    named = zip(aspects, mentions[index], strict=True)
                    found = [self._answer(name, set(spans), annotations) for name, spans in named]
                sentences = list(dict.fromkeys(window.sentence for window in reading.windows))
                yield Extraction(found, sentences, self._check_language(reading.text, languages))

    def _check_language(self, text: str, languages: list[str]) -> bool:
        readable = is_readable(text, languages)
        if not readable and not self._warned_of_language:
            self._warned_of_language = True
            logger.warning(
                "%r is not in a language that this model was trained on (%s), so its opinions will be missed or "
                "misread. Translate such texts, or train a model on their language. This is said only once.",
                *(text[:60], ", ".join(languages)),
            )
        return readable

    def preprocess(self, texts: list[str], aspects: list[str] | None) -> _Chunk:  # type: ignore[override]
        return _Chunk(texts, None if aspects is None else [find_mentions(text, aspects) for text in texts])

    def _forward(self, chunks: Iterable[Chunk], options: Options) -> Iterator[list[Reading]]:  # type: ignore[override]
        return self.extractor.stream(chunks, options)

    def postprocess(self, annotations: Sequence[Annotation]) -> Tuples:  # type: ignore[override]
        raise NotImplementedError

    def _answer(self, name: str, mentions: set[Span], annotations: list[Annotation]) -> dict[str, Any]:
        """The best tuple about a named aspect, with all of them under `tuples`."""
        tuples = self.postprocess([annotation for annotation in annotations if annotation.aspect in mentions])
        nothing = self.postprocess([Annotation(None, (), None, "", 0.0)])[0] | {"sentiment": None}
        best = max(tuples, key=lambda found: found["score"], default=nothing)
        return {"query": name, "mentioned": bool(mentions), **best, "tuples": tuples}


class AcosPipeline(ExtractionPipeline):
    """(aspect, category, opinion, sentiment) quadruples, from an iACOS model."""

    def __init__(self, model: Any, tokenizer: Any = None, **kwargs: Any) -> None:
        if isinstance(model, AbsaModel) and model.task != "acos":
            raise ValueError(
                'An AGF model extracts triplets, not quadruples. Use pipeline("asmote-extraction", model=...).'
            )
        super().__init__(model, tokenizer, **kwargs)

    def postprocess(self, annotations: Sequence[Annotation]) -> Tuples:  # type: ignore[override]
        return [quad_to_json(annotation) for annotation in annotations]


class AsmotePipeline(ExtractionPipeline):
    """(aspect, sentiment, opinions) triplets, from an AGF model or from an iACOS model's quadruples."""

    def __init__(self, model: Any, tokenizer: Any = None, **kwargs: Any) -> None:
        kwargs.setdefault("pool_categories", True)  # a triplet has no category
        super().__init__(model, tokenizer, **kwargs)

    def options(self, **options: Any) -> Options:
        if (self._default_options | options).get("categories") is not None:
            raise ValueError('A triplet has no category. For categories, use pipeline("acos-extraction").')
        return super().options(**options)

    def postprocess(self, annotations: Sequence[Annotation]) -> Tuples:  # type: ignore[override]
        return [triplet_to_json(triplet) for triplet in group_by_aspect(annotations)]


def _checked_names(aspects: Any) -> list[str] | None:
    if aspects is None:
        return None
    if isinstance(aspects, str) or not isinstance(aspects, Iterable):
        raise TypeError(f"aspects is a list of names: aspects=[{aspects!r}].")
    names = list(aspects)
    for name in names:
        if not isinstance(name, str) or not split_words(name):
            raise ValueError(f"Each of aspects is a word or phrase, not {name!r}.")
    return names
