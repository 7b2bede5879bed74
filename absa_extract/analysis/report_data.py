"""What the report shows: one view of all reviews and one of each group, within a bounded size."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from absa_extract.analysis.aspects import IMPLICIT
from absa_extract.analysis.quotes import quote
from absa_extract.analysis.results import Results
from absa_extract.analysis.summary import BLANK, NO_CATEGORY, counts, top_opinions

_LEVELS = ("aspect", "category")
_MOST_GROUPS = 30  # over all the columns together
_TOP = 15  # of each ranking: by reviews, by complaints and by praise
_MOST_PERIODS = 48
_LONGEST_NAME = 120
_NUMBERS = ("reviews", "mentions", "negative", "neutral", "positive", "share_negative_low", "share_negative_high")


def report_data(results: Results, by: Sequence[str], *, quotes_each: tuple[int, int]) -> dict[str, Any]:
    """`quotes_each` is the quotes per topic and sentiment: in the view of all reviews, and in a group's."""
    reviews, mentions = results
    mentions = mentions.assign(everything=0)
    periods, unit = _periods(reviews["month"]) if "month" in reviews else ({}, None)
    if periods:
        mentions["period"] = mentions["month"].astype(object).map(periods).astype("category")
    quotes = _Quotes(reviews["text"], mentions)
    labels = _all_periods(sorted(periods), unit)

    views = [_view(mentions, len(reviews), labels, quotes, quotes_each[0])]
    groupings = []
    for index, column in enumerate(by):
        key = f"by_{index}"
        sizes = reviews[key].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        shown = sizes.head(max(1, _MOST_GROUPS // len(by)))
        own = mentions[mentions[key].isin(shown.index)]
        groups = []
        for name, size in shown.items():
            groups.append({"name": _short(name), "view": len(views)})
            views.append(_view(own[own[key] == name], size, labels, quotes, quotes_each[1]))
        groupings.append(
            {"column": _short(column), "groups": groups, "total": len(sizes), "counts": _across(own, key, shown, views)}
        )
    undated = int((reviews["month"] == BLANK).sum()) if "month" in reviews else 0
    return {
        "views": views,
        "groupings": groupings,
        "periods": labels,
        "unit": unit,
        "undated": undated,
        "quotes": quotes.cut,
    }


def _view(
    mentions: pd.DataFrame, n_reviews: int, periods: list[str], quotes: "_Quotes", quotes_each: int
) -> dict[str, Any]:
    [overall] = _numbers(counts(mentions, ["everything"])) or [[0] * len(_NUMBERS)]
    view = {"reviews": int(n_reviews), "overall": overall, "trend": _trends(mentions, "everything", periods).get(0)}
    for level in _LEVELS:
        key = f"{level}_name"
        table = counts(mentions, [key])
        ranked = (table.nlargest(_TOP + 1, own).index for own in ("reviews", "negative", "positive"))
        table, total = table[table.index.isin({IMPLICIT, NO_CATEGORY}.union(*ranked))], len(table)
        own = mentions[mentions[key].isin(table.index)]
        opinions = top_opinions(own, [key, "sentiment"]).to_dict()
        trends, examples = _trends(own, key, periods), quotes.of(own, key, quotes_each)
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
        [*map(int, row[:5]), *(round(own, 3) for own in row[5:])] for row in table[list(_NUMBERS)].to_numpy().tolist()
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
    """Quotes are cut once, and referred to by their number."""

    def __init__(self, texts: pd.Series, mentions: pd.DataFrame) -> None:
        self.texts = texts.to_numpy()
        self.cut: list[Any] = []
        self._numbers: dict[Any, int] = {}
        # The surest come first, though in no order among themselves: the very top scores are all alike.
        sure = mentions["score"].fillna(1).clip(upper=mentions["score"].fillna(1).median())
        unmarked = mentions["aspect"].isna() & mentions["opinion"].isna()
        length = texts.map(lambda text: len(str(text))).to_numpy()[mentions["review"]]
        # With nothing to highlight, only a short review shows what was meant.
        hidden = (unmarked & (length > 200)).to_numpy()
        self._rank = pd.Series(hidden - sure + np.random.default_rng(0).random(len(mentions)) * 1e-5, mentions.index)

    def of(self, mentions: pd.DataFrame, key: str, most: int) -> dict[Any, dict[str, list[int]]]:
        order = self._rank[mentions.index].sort_values().index
        groups = (
            mentions[[key, "negative", "positive"]].loc[order].groupby([key, "negative", "positive"], observed=True)
        )
        found: dict[Any, dict[str, dict[str, int]]] = {}
        for row in mentions.loc[groups.head(3 * most).index].itertuples():
            own = found.setdefault(getattr(row, key), {}).setdefault(row.sentiment, {})
            if len(own) < most and (text := self.texts[row.review]) is not None and str(text) not in own:
                own[str(text)] = self._number(row, str(text))
        return {name: {kind: list(own.values()) for kind, own in kinds.items()} for name, kinds in found.items()}

    def _number(self, row: Any, text: str) -> int:
        if row.Index not in self._numbers:
            self._numbers[row.Index] = len(self.cut)
            self.cut.append([row.review + 1, *(part for pair in quote(text, list(_marks(row, text))) for part in pair)])
        return self._numbers[row.Index]


def _marks(row: Any, text: str) -> Iterator[tuple[int, int, str]]:
    """Offsets can be missing or moved, as after a spreadsheet changed the line ends. The words then tell."""
    for role in ("opinion", "aspect"):
        string, start = getattr(row, role), getattr(row, f"{role}_start")
        if string:
            start = int(start) if start is not None and text.startswith(string, int(start)) else text.find(string)
            if start >= 0:
                yield start, start + len(string), role[0]
