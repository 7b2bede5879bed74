"""Score a model, or the predictions of any system, against gold labels."""

import logging
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any, NamedTuple, Self

from absa_extract.core.records import Record, Span, category_key
from absa_extract.data.labels.checking import LabelOptions, Labels
from absa_extract.data.labels.reading import read_sound
from absa_extract.data.splits import fingerprint
from absa_extract.hf.pipelines import AsmotePipeline
from absa_extract.jobs.loading import load_pipeline
from absa_extract.scoring.error_analysis import Mistake, analyse
from absa_extract.scoring.scorer import Annotations
from absa_extract.scoring.tasks import (
    as_task,
    pools_categories,
    score_on_gold_aspects,
    score_predictions,
    task_for,
    task_of,
)

logger = logging.getLogger(__name__)

_CATEGORIES_SHOWN = 5


@dataclass(frozen=True)
class Gold:
    """Labelled texts, the task that they are scored on by default, and the texts of their source that were left out."""

    records: Sequence[Record]
    task: str
    left_out: Set[str] = frozenset()

    @classmethod
    def from_labels(cls, source: Any, options: LabelOptions | None = None) -> Self:
        labels = read_sound(source, options, "the gold")
        return cls(labels.records, task_of(labels.records), labels.left_out)

    @classmethod
    def from_corpus(cls, name: str, split: str = "test") -> Self:
        # Imported here, so that scoring a file does not wait for the download libraries.
        from absa_extract.data.corpora.catalogue import find_corpus

        corpus = find_corpus(name)
        if split not in corpus.splits:
            raise ValueError(f"{name} has no {split} split. Pass --split {corpus.splits[-1]}.")
        return cls(corpus.records(split), corpus.family.task)


class Evaluation(NamedTuple):
    scores: dict[str, Any]
    mistakes: list[Mistake]


def evaluate_model(
    model: str | PathLike[str] | None, gold: Gold, task: str | None = None, *, use_domains: bool = True, **options: Any
) -> Evaluation:
    """Run a model on the gold's texts and score it.

    Args:
        use_domains: Tell the model each text's domain.
        options: Those of the pipeline. Its `domain` replaces those of the texts.
    """
    records = gold.records
    if options.get("domain") or not use_domains:
        records = [replace(record, domain=None) for record in records]
    pipeline = load_pipeline(model, **options)
    if task is None:
        needs_triplets = gold.task == "acos" and isinstance(pipeline, AsmotePipeline)
        task = task_for("asmote", records) if needs_triplets else gold.task
    decoding = pipeline.options(pool_categories=True) if pools_categories(records, task) else pipeline.options()
    predict = partial(pipeline.extractor.predict_records, records, decoding)
    predicted = as_task(predict(), task)
    if mismatch := _category_mismatch(gold, predicted, task):
        logger.warning("The model and the gold %s", mismatch)
    scores, mistakes = _evaluate(gold, predicted, task)
    if task == "asmote":
        scores |= score_on_gold_aspects(records, predict(gold_aspects=True))
    return Evaluation(scores, mistakes)


def evaluate_predictions(
    source: Any, gold: Gold, task: str | None = None, *, sentiments: Mapping[Any, str] | None = None
) -> Evaluation:
    """Score tuples in any label format. They have the gold's texts, in order."""
    options = LabelOptions(sentiments=sentiments or {}, keep_scores=True, allow_absent=True)
    labels, task = read_sound(source, options, "the predictions"), task or gold.task
    predicted = _paired(labels, gold)
    if mismatch := _category_mismatch(gold, predicted, task):
        raise ValueError(f"{labels.source} and the gold {mismatch}")
    return _evaluate(gold, predicted, task)


def _evaluate(gold: Gold, predicted: Annotations, task: str) -> Evaluation:
    expected = [record.annotations for record in gold.records]
    scores = score_predictions(gold.records, predicted, task)
    if any(expected) and not scores["gold"]:
        raise ValueError(
            f"The task {task} judges none of the gold's tuples, since they lack an explicit aspect or an opinion. "
            "Score quadruples with --task acos, which leaves out what is not labelled."
        )
    analysis, mistakes = analyse(expected, predicted, task)
    return Evaluation(scores | analysis, mistakes)


def _paired(labels: Labels, gold: Gold) -> Annotations:
    """The tuples for each gold text. Their offsets are kept only if the file gave them, and for the very same text."""
    unscored = set(map(fingerprint, gold.left_out)) - {fingerprint(record.text) for record in gold.records}
    records = [record for record in labels.records if fingerprint(record.text) not in unscored]
    if len(records) != len(gold.records):
        raise ValueError(
            f"{labels.source} has {len(records)} rows and the gold has {len(gold.records)}. They must pair up, so keep "
            "the texts without tuples and the repeated ones."
        )
    has_offsets = labels.has_offsets
    for number, (predicted, expected) in enumerate(zip(records, gold.records, strict=True), start=1):
        if fingerprint(predicted.text) != fingerprint(expected.text):
            raise ValueError(
                f"{labels.source}, row {number}: the text is {predicted.text!r:.80}, but the gold's is "
                f"{expected.text!r:.80}. Keep the texts unchanged and in order."
            )
        has_offsets &= predicted.text.rstrip() == expected.text.rstrip()
    if has_offsets:
        return [record.annotations for record in records]
    return [[found.with_spans(lambda span: Span(span.text)) for found in record.annotations] for record in records]


def _category_mismatch(gold: Gold, predicted: Annotations, task: str) -> str | None:
    """Why no categorised tuple can be right, if the two sides use different schemes."""
    expected, found = _categories([record.annotations for record in gold.records]), _categories(predicted)
    if task != "acos" or not expected or not any(predicted) or expected.keys() & found.keys():
        return None
    ours, theirs = (", ".join(sorted(names.values())[:_CATEGORIES_SHOWN]) or "none" for names in (found, expected))
    return (
        f"share no category, so no quadruple can match. Predicted: {ours:.200}. Gold: {theirs:.200}. "
        "Use the gold's names, or leave categories out with --task aste or --task atsa."
    )


def _categories(rows: Annotations) -> dict[str, str]:
    names = {annotation.category for row in rows for annotation in row if annotation.category}
    return {category_key(name): name for name in sorted(names)}
