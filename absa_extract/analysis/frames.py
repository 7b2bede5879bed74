"""Results as two DataFrames, ready to be counted: one of reviews and one of mentions."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from absa_extract.analysis.aspects import aspect_names
from absa_extract.analysis.dates import months
from absa_extract.analysis.results import normalized, read_results
from absa_extract.core.records import SENTIMENTS, Annotation
from absa_extract.data.tables.rows import is_filled

logger = logging.getLogger(__name__)

NO_CATEGORY, BLANK = "(no category)", "(blank)"
_MENTION_COLUMNS = (
    *("review", "category", "sentiment", "score"),
    *("aspect", "aspect_start", "evidence", "evidence_start", "opinion"),
)


class Frames(NamedTuple):
    """Both frames have a column for each grouping, `by_0`, `by_1` and so on, and `month` if there are dates.

    Attributes:
        reviews: Each review's `number`, `text`, and whether it is `readable`.
        mentions: An aspect with one opinion, or with the evidence that stands in for it. `review` is its index in
            `reviews`, and `aspect_name` and `category_name` are what it is counted under. An unreadable review has
            no mentions.
    """

    reviews: pd.DataFrame
    mentions: pd.DataFrame


def load_frames(source: Any, by: Sequence[str], date: str | None, date_format: str | None, topics: Any) -> Frames:
    """The arguments are those of `summarize`."""
    group_keys = [f"by_{index}" for index in range(len(by))] + ["month"] * bool(date)
    review_rows, mention_rows = [], []
    for index, review in enumerate(read_results(source, [*by, *([date] if date else [])])):
        review_rows.append((review.number, review.text, review.readable, *review.values))
        if review.readable:
            mention_rows += [(index, *row) for annotation in review.annotations for row in _mentions(annotation)]

    reviews = pd.DataFrame(review_rows, columns=["number", "text", "readable", *group_keys], dtype=object)
    reviews = reviews.astype({"number": int, "readable": bool})
    if date:
        reviews["month"] = months(reviews.set_index("number")["month"], date, date_format).to_numpy()
    for key in group_keys:
        reviews[key] = reviews[key].map(_group_name)
    if unreadable := (~reviews["readable"]).sum():
        logger.warning(
            "%d of %d reviews are in a language that the model does not read. They count in no share.",
            unreadable,
            len(reviews),
        )

    mentions = pd.DataFrame(mention_rows, columns=_MENTION_COLUMNS, dtype=object)
    mentions = mentions.astype({"review": int, "score": float})
    mentions = mentions.join(reviews[group_keys].astype("category"), on="review").assign(
        aspect_name=aspect_names(mentions, topics).astype("category"),
        category_name=mentions["category"].fillna(NO_CATEGORY).astype("category"),
        opinion_name=mentions["opinion"].str.lower().astype("category"),
        **{name: mentions["sentiment"] == name for name in SENTIMENTS},
    )
    return Frames(reviews, mentions)


def _mentions(annotation: Annotation) -> Iterator[tuple[Any, ...]]:
    aspect = annotation.aspect[:2] if annotation.aspect else (None, None)
    for span in annotation.opinions or [annotation.evidence]:
        evidence = span[:2] if span else (None, None)
        opinion = evidence[0] if annotation.opinions else None
        yield annotation.category, annotation.sentiment, annotation.score, *aspect, *evidence, opinion


def _group_name(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return normalized(str(value)) if is_filled(value) else BLANK
