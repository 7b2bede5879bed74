"""Count what reviews say, by aspect or by category."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from absa_extract.analysis.frames import load_frames
from absa_extract.core.records import SENTIMENTS

_Z = 1.959964  # The normal quantile of a 95% interval.
_TOP_OPINIONS = 5


def summarize(
    results: Any,
    by: str | Sequence[str] | None = None,
    *,
    date: str | None = None,
    date_format: str | None = None,
    topics: Any = None,
    level: str = "aspect",
) -> pd.DataFrame:
    """One row per aspect, within each group and month, with the most complained about first.

    Args:
        results: A file that `extract` wrote, a DataFrame or rows with its columns, or a pipeline's lists of tuples.
        by: Columns to group by.
        date: A column of dates, to group by `month`. `date_format`, such as `%d/%m/%Y`, settles ambiguous ones.
        topics: Your own topics, as a file or mapping of topic → terms. They take the place of their aspects.
        level: `aspect` or `category`.

    Returns:
        `reviews` that mention the aspect and their `mentions`; of the reviews, how many are `negative`, `neutral` and
        `positive` about it at least once; `share_negative`, with its 95% Wilson interval from `share_negative_low`
        to `share_negative_high`; and `top_opinions`. Reviews in a language that the model does not read are left
        out, and counted in `attrs["unreadable"]`.
    """
    if level not in ("aspect", "category"):
        raise ValueError(f'level is "aspect" or "category", not {level!r}.')
    by = list(dict.fromkeys([by] if isinstance(by, str) else by or []))
    reviews, mentions = load_frames(results, by, date, date_format, topics)
    groups = list(reviews.columns.drop(["number", "text", "readable"]))
    keys = [*groups, f"{level}_name"]
    table = counts(mentions, keys).join(top_opinions(mentions, keys)).reset_index()
    table["top_opinions"] = [words if isinstance(words, list) else [] for words in table["top_opinions"]]
    table = table.sort_values([*groups, "negative", "reviews"], ascending=[*[True] * len(groups), False, False])
    names = {f"by_{index}": name for index, name in enumerate(by)}
    names = {key: f"input_{name}" if name in (level, *table) else name for key, name in names.items()}
    table = table.rename(columns=names | {f"{level}_name": level}).reset_index(drop=True)
    table.attrs["unreadable"] = int((~reviews["readable"]).sum())
    return table


def counts(mentions: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """The numeric columns of `summarize`. The share is over reviews, as one review's mentions are not independent."""
    by_review = mentions.groupby([*keys, "review"], observed=True, sort=False)
    flags = by_review[list(SENTIMENTS)].any().astype(int).assign(reviews=1, mentions=by_review.size())
    table = flags.groupby(level=list(keys), observed=True).sum()[["reviews", "mentions", *SENTIMENTS]]
    total, share = table["reviews"], table["negative"] / table["reviews"]
    centre = (share + _Z**2 / (2 * total)) / (1 + _Z**2 / total)
    margin = _Z * np.sqrt(share * (1 - share) / total + _Z**2 / (4 * total**2)) / (1 + _Z**2 / total)
    low, high = (centre - margin).clip(0, share), (centre + margin).clip(share, 1)
    return table.assign(share_negative=share, share_negative_low=low, share_negative_high=high)


def top_opinions(mentions: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """The commonest opinion words of each group that has any."""
    sizes = mentions.groupby([*keys, "opinion_name"], observed=True).size().sort_values(ascending=False, kind="stable")
    top = sizes.groupby(level=list(keys), observed=True).head(_TOP_OPINIONS).index.to_frame(index=False)
    top["top_opinions"] = top["opinion_name"].astype(object)
    return top.groupby(list(keys), observed=True)["top_opinions"].agg(list)
