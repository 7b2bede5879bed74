"""How well a model hears complaints, and files them under names that it was not trained on."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from ruamel.yaml import YAML

from absa_extract.core.records import Record, annotation_from_json
from absa_extract.data.corpora.catalogue import CORPORA
from absa_extract.data.corpora.fabsa import fabsa_reviews
from absa_extract.scoring.scorer import rates

Tuples = list[dict[str, Any]]
FABSA_PHRASES: dict[str, list[str]] = YAML(typ="safe").load(Path(__file__).with_name("fabsa_phrases.yaml"))


def complaint_rates(found: Sequence[Tuples], complains: Sequence[bool]) -> dict[str, float]:
    """The shares of the complaining texts, and of the others, that get a negative tuple."""
    flagged = [any(each["sentiment"] == "negative" for each in tuples) for tuples in found]
    return {
        name: mean(flag for flag, truth in zip(flagged, complains, strict=True) if truth == wanted)
        for name, wanted in (("complaints_found", True), ("others_flagged", False))
    }


def category_f1(predicted: Iterable[Collection[str | None]], gold: Iterable[Collection[str | None]]) -> float:
    """Micro F1 over each text's set of names."""
    gold_items, predicted_items = (
        {(row, name) for row, names in enumerate(side) for name in names if name} for side in (gold, predicted)
    )
    return rates(gold_items, predicted_items)["f1"]


def filed(extract: Any, texts: Sequence[str], categories: Sequence[str] | Mapping[str, Any]) -> list[set[str | None]]:
    return [{each["category"] for each in tuples} for tuples in extract(texts, categories=categories)]


def share_with_category(found: Sequence[Tuples]) -> float:
    return mean(bool(each["category"]) for tuples in found for each in tuples)


def annotations(found: Sequence[Tuples]) -> list[list[Any]]:
    return [[annotation_from_json(each, keep_score=True) for each in tuples] for tuples in found]


def fabsa_scores(extract: Any, split: str) -> dict[str, float]:
    """`f1` is that of the categories by their names alone."""
    reviews = fabsa_reviews(split)
    texts, gold = [review.text for review in reviews], [review.categories for review in reviews]
    found = extract(texts)
    return complaint_rates(found, [review.complains for review in reviews]) | {
        "with_category": share_with_category(found),
        "f1": category_f1(filed(extract, texts, list(FABSA_PHRASES)), gold),
        "f1_with_phrases": category_f1(filed(extract, texts, FABSA_PHRASES), gold),
    }


def feedback_scores(extract: Any) -> dict[str, float]:
    """On the three kinds of review in `validation`, which were not trained on. `f1` is of aspect and sentiment."""
    records = CORPORA["feedback"].records("validation")
    found = extract([record.text for record in records])
    complains = [any(each.sentiment == "negative" for each in record.annotations) for record in records]
    return complaint_rates(found, complains) | {"f1": aspect_sentiment_f1(records, found)}


def aspect_sentiment_f1(records: Sequence[Record], found: Sequence[Tuples]) -> float:
    """The implicit aspect counts as one more aspect of each sentence."""
    gold, predicted = (
        {(row, each.aspect, each.sentiment) for row, tuples in enumerate(side) for each in tuples}
        for side in ([record.annotations for record in records], annotations(found))
    )
    return rates(gold, predicted)["f1"]


def fsqp_scores(extract: Any, split: str) -> dict[str, float]:
    """No category of FSQP is in two splits. Its labels also mark mentions that pass no judgement, as neutral."""
    records = CORPORA["fsqp"].records(split)
    gold = [{each.category for each in record.annotations} for record in records]
    names = sorted(name for name in set().union(*gold) if name)
    return {"f1": category_f1(filed(extract, [record.text for record in records], names), gold)}
