"""What the report shows: one view of all reviews and one of each group, within a bounded size."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from absa_extract.analysis.aspects import IMPLICIT
from absa_extract.analysis.frames import BLANK, NO_CATEGORY, Frames
from absa_extract.analysis.quotes import Mark, locate, quote
from absa_extract.analysis.summary import counts, top_opinions
from absa_extract.core.records import Span

_LEVELS = ("aspect", "category")
_MOST_GROUPS = 30  # This is shared between all the columns to group by.
_TOP = 15  # Topics kept from each ranking: by reviews, by complaints and by praise.
_MOST_PERIODS = 48
_LONGEST_NAME = 120
_NUMBERS = ("reviews", "mentions", "negative", "neutral", "positive", "share_negative_low", "share_negative_high")


def report_data(frames: Frames, by: Sequence[str], *, quotes_each: tuple[int, int]) -> dict[str, Any]:
    """`quotes_each` is the quotes per topic and sentiment: in the view of all reviews, and in a group's."""
    reviews, mentions = frames
    mentions = mentions.assign(everything=0)
    periods, unit = _periods(reviews["month"]) if "month" in reviews else ({}, None)
    if periods:
        mentions["period"] = mentions["month"].astype(object).map(periods).astype("category")
    quotes = _Quotes(reviews, mentions)
    labels = _all_periods(sorted(periods), unit)

    views = [_view(mentions, reviews, labels, quotes, quotes_each[0])]
    groupings = []
    for index, column in enumerate(by):
        key = f"by_{index}"
        sizes = reviews[key].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        shown = sizes.head(max(1, _MOST_GROUPS // len(by)))
        in_shown = mentions[mentions[key].isin(shown.index)]
        groups = []
        for name in shown.index:
            groups.append({"name": _short(name), "view": len(views)})
            group_mentions, group_reviews = in_shown[in_shown[key] == name], reviews[reviews[key] == name]
            views.append(_view(group_mentions, group_reviews, labels, quotes, quotes_each[1]))
        across = _across(in_shown, key, shown, views)
        groupings.append({"column": _short(column), "groups": groups, "total": len(sizes), "counts": across})
    undated = int((reviews["readable"] & (reviews["month"] == BLANK)).sum()) if "month" in reviews else 0
    return {
        "views": views,
        "groupings": groupings,
        "periods": labels,
        "unit": unit,
        "undated": undated,
        "quotes": quotes.cut,
    }


def _view(
    mentions: pd.DataFrame, reviews: pd.DataFrame, periods: list[str], quotes: "_Quotes", quotes_each: int
) -> dict[str, Any]:
    [overall] = _numbers(counts(mentions, ["everything"])) or [[0] * len(_NUMBERS)]
    view = {
        "reviews": len(reviews),
        "unreadable": int((~reviews["readable"]).sum()),
        "overall": overall,
        "trend": _trends(mentions, "everything", periods).get(0),
    }
    for level in _LEVELS:
        key = f"{level}_name"
        table = counts(mentions, [key])
        ranked = (table.nlargest(_TOP + 1, column).index for column in ("reviews", "negative", "positive"))
        table, total = table[table.index.isin({IMPLICIT, NO_CATEGORY}.union(*ranked))], len(table)
        shown = mentions[mentions[key].isin(table.index)]
        opinions = top_opinions(shown, [key, "sentiment"]).to_dict()
        trends, examples = _trends(shown, key, periods), quotes.of(shown, key, quotes_each)
        view[f"{level}_count"] = total
        view[level] = [
            {
                "key": name,
                "name": _short(name),
                "placeholder": name in (IMPLICIT, NO_CATEGORY),
                "counts": numbers,
                "trend": trends.get(name),
                "opinions": {
                    kind: list(map(_short, opinions.get((name, kind), []))) for kind in examples.get(name, ())
                },
                "quotes": examples.get(name, {}),
            }
            for name, numbers in zip(table.index, _numbers(table), strict=True)
        ]
    return view


def _across(mentions: pd.DataFrame, key: str, groups: pd.Series, views: list[dict[str, Any]]) -> dict[str, Any]:
    """Each group's numbers for the topics that the view of all reviews shows."""
    across = {}
    for level in _LEVELS:
        names = [topic["key"] for topic in views[0][level]]
        table = counts(mentions[mentions[f"{level}_name"].isin(names)], [f"{level}_name", key])
        numbers = dict(zip(table.index, _numbers(table), strict=True))
        across[level] = [[numbers.get((name, group)) for group in groups.index] for name in names]
    return across


def _numbers(table: pd.DataFrame) -> list[list[float]]:
    return [
        [*map(int, row[:5]), *(round(share, 3) for share in row[5:])]
        for row in table[list(_NUMBERS)].to_numpy().tolist()
    ]


def _trends(mentions: pd.DataFrame, key: str, periods: list[str]) -> dict[Any, list[list[int]]]:
    """Per period: the reviews, the negative ones and the positive ones."""
    if not periods:
        return {}
    places = {period: index for index, period in enumerate(periods)}
    trends: dict[Any, list[list[int]]] = {}
    table = counts(mentions, [key, "period"])
    for (name, period), row in zip(
        table.index, table[["reviews", "negative", "positive"]].to_numpy().tolist(), strict=True
    ):
        if name not in trends:
            trends[name] = [[0] * len(periods) for _ in row]
        for series, value in zip(trends[name], row, strict=True):
            series[places[period]] = value
    return trends


def _periods(months: pd.Series) -> tuple[dict[str, str], str | None]:
    """Each month's period: itself, or its quarter or year if there would be too many."""
    known = sorted(set(months) - {BLANK})
    for unit in ("month", "quarter", "year") if known else ():
        if len(_all_periods(known, unit)) <= _MOST_PERIODS or unit == "year":
            return {month: str(pd.Period(month, unit[0].upper())) for month in known}, unit
    return {}, None


def _all_periods(months: list[str], unit: str | None) -> list[str]:
    return list(map(str, pd.period_range(months[0], months[-1], freq=unit[0].upper()))) if unit else []


def _short(name: Any) -> str:
    return name if len(name := " ".join(str(name).split())) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"


class _Quotes:
    """Quotes are cut once, into `cut`, and referred to by their index there."""

    def __init__(self, reviews: pd.DataFrame, mentions: pd.DataFrame) -> None:
        self.cut: list[Any] = []
        self._texts, self._review_numbers = reviews["text"].to_numpy(), reviews["number"].tolist()
        self._indices: dict[Any, int] = {}
        # The better half of the scores come first, in random order, because the very top ones all read alike.
        scores = mentions["score"].fillna(1)
        confidence = scores.clip(upper=scores.median())
        # A long review with nothing to highlight comes last, because its quote may not show what was meant.
        lengths = reviews["text"].map(lambda text: len(str(text))).to_numpy()[mentions["review"]]
        unclear = (mentions["aspect"].isna() & mentions["evidence"].isna() & (lengths > 200)).to_numpy()
        shuffle = np.random.default_rng(0).random(len(mentions)) * 1e-5
        self._rank = pd.Series(unclear - confidence + shuffle, mentions.index)

    def of(self, mentions: pd.DataFrame, key: str, most: int) -> dict[Any, dict[str, list[int]]]:
        """For each topic and sentiment, up to `most` quotes from different texts."""
        order = self._rank[mentions.index].sort_values().index
        group_keys = [key, "negative", "positive"]
        groups = mentions[group_keys].loc[order].groupby(group_keys, observed=True)
        found: dict[Any, dict[str, dict[str, int]]] = {}
        for mention in mentions.loc[groups.head(3 * most).index].itertuples():
            by_text = found.setdefault(getattr(mention, key), {}).setdefault(mention.sentiment, {})
            text = self._texts[mention.review]
            if len(by_text) < most and text is not None and str(text) not in by_text:
                by_text[str(text)] = self._index(mention, str(text))
        return {
            name: {sentiment: list(by_text.values()) for sentiment, by_text in by_sentiment.items()}
            for name, by_sentiment in found.items()
        }

    def _index(self, mention: Any, text: str) -> int:
        if mention.Index not in self._indices:
            self._indices[mention.Index] = len(self.cut)
            parts = quote(text, list(_marks(mention, text)))
            self.cut.append([self._review_numbers[mention.review], *chain.from_iterable(parts)])
        return self._indices[mention.Index]


def _marks(mention: Any, text: str) -> Iterator[Mark]:
    """The page knows each mark by its initial: opinion, evidence or aspect."""
    for name, string, start in (
        ("o" if mention.opinion else "e", mention.evidence, mention.evidence_start),
        ("a", mention.aspect, mention.aspect_start),
    ):
        if string and (span := locate(text, Span(string, start))):
            yield span.start, span.end, name
