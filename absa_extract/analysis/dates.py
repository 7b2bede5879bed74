"""The month of each review, from dates as people write them. What could be read two ways is refused."""

import logging

import pandas as pd

logger = logging.getLogger(__name__)

_YEAR_FIRST = r"^(?P<year>\d{4})(?:[-/.](?P<month>\d{1,2})(?:$|[-/.]\d{1,2}(?!\d))|(?P<packed>[01]\d)[0-3]\d(?:$|T))"
_YEAR_LAST = r"^(?P<one>\d{1,2})[-/. ]+(?P<other>\d{1,2})[-/., ]+(?P<year>\d{4}|\d{2})(?!\d)"
_MONTHS = {
    name: number for number, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), start=1)
}
_MONTH_NAME = rf"(?i)(?<![a-z])({'|'.join(_MONTHS)})"


def months(values: pd.Series, column: str, date_format: str | None = None) -> pd.Series:
    """`2027-03` for each value, as written and in whatever time zone; `None` where there is no date."""
    strings = values.where(values.notna(), "").map(str).str.strip()
    distinct = pd.Series([own for own in strings.unique() if own], dtype=object)
    found = _stated(distinct, date_format) if date_format else _recognised(distinct, column)
    found = found[found["month"].between(1, 12) & found["year"].between(1900, 2200)].astype(int)
    names = [f"{year}-{month:02}" for year, month in zip(found["year"], found["month"], strict=True)]
    result = strings.map(dict(zip(distinct[found.index], names, strict=True))).astype(object)

    unread = strings[result.isna() & (strings != "")]
    if len(unread):
        example = f"such as {unread.iloc[0]!r:.60} in review {unread.index[0] + 1}"
        if len(unread) > result.notna().sum() / 9:
            raise ValueError(
                f"{len(unread)} values of {column!r} are not dates, {example}. Give their format, such as "
                "--date-format %d.%m.%Y."
            )
        logger.warning("%d values of %r are not dates, %s. They count as undated.", len(unread), column, example)
    return result.where(result.notna(), None)


def _stated(strings: pd.Series, date_format: str) -> pd.DataFrame:
    return _parts(pd.to_datetime(strings, format=date_format.replace("%z", ""), exact=False, errors="coerce"))


def _recognised(strings: pd.Series, column: str) -> pd.DataFrame:
    first = strings.str.extract(_YEAR_FIRST).astype(float)
    found = pd.DataFrame({"year": first["year"], "month": first["month"].fillna(first["packed"])}).dropna()
    for read in (lambda rest: _year_last(rest, column), _named, _unix_times, _serial_days):
        found = pd.concat([found, read(strings.drop(found.index)).dropna()])
    return found


def _year_last(strings: pd.Series, column: str) -> pd.DataFrame:
    parts = strings.str.extract(_YEAR_LAST).astype(float).dropna()
    day_first, month_first = (parts["one"] > 12).any(), (parts["other"] > 12).any()
    short = parts["year"] < 100
    unclear = parts[short | ((parts["one"] != parts["other"]) & (day_first == month_first))]
    # With two digits, the year could also stand first, unless it comes after a day that no month could be.
    if len(unclear) and not (month_first and not day_first):
        year = "%y" if short.any() else "%Y"
        example = strings[unclear.index[0]]
        mark = next(own for own in example if not own.isdigit())
        raise ValueError(
            f"The dates in {column!r} are ambiguous. Does {example!r:.60} start with the day or the month? Pass "
            f"--date-format %d{mark}%m{mark}{year} or --date-format %m{mark}%d{mark}{year}."
        )
    return pd.DataFrame({"year": parts["year"] + 2000 * short, "month": parts["other" if day_first else "one"]})


def _named(strings: pd.Series) -> pd.DataFrame:
    """Such as `3 March 2027` or `Mar 3, 2027`. Only the month's name and the year are needed."""
    month = strings.str.extract(_MONTH_NAME)[0].str.lower().map(_MONTHS)
    year = strings.str.extract(r"(?<![\d+])((?:19|20)\d\d)(?!\d)")[0].astype(float)
    return pd.DataFrame({"year": year, "month": month.astype(float)})


def _unix_times(strings: pd.Series) -> pd.DataFrame:
    """Seconds or milliseconds since 1970."""
    numbers = strings[strings.str.fullmatch(r"(\d{9,10}|\d{12,13})(\.\d*)?").astype(bool)].astype(float)
    return _parts(pd.to_datetime(numbers.where(numbers < 1e11, numbers / 1000), unit="s", errors="coerce"))


def _serial_days(strings: pd.Series) -> pd.DataFrame:
    """What is left of a date when a spreadsheet's cell loses its format."""
    numbers = strings[strings.str.fullmatch(r"[3-5]\d{4}(\.\d*)?").astype(bool)].astype(float)
    return _parts(pd.to_datetime(numbers, unit="D", origin="1899-12-30"))


def _parts(times: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"year": times.dt.year, "month": times.dt.month}, dtype=float)
