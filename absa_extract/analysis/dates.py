"""The month of each review, from dates as people write them. What could be read two ways is refused."""

import datetime
import logging
import re
from functools import cache

import pandas as pd

logger = logging.getLogger(__name__)

_FIRST_YEAR, _LAST_YEAR = 1900, 2200
_YEAR_FIRST = r"^(?P<year>\d{4})(?:[-/.](?P<month>\d{1,2})(?:$|[-/.]\d{1,2}(?!\d))|(?P<packed>[01]\d)[0-3]\d(?:$|T))"
_YEAR_LAST = r"^(?P<one>\d{1,2})[-/. ]+(?P<other>\d{1,2})[-/., ]+(?P<year>\d{4}|\d{2})(?!\d)"
_MONTHS = "january february march april may june july august september october november december".split()
_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS, start=1) for length in (3, 4, 9)}
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])"
_LONG_YEAR = r"(?<![\d+])(?P<year>(?:19|20)\d\d)(?!\d)"
_SHORT_YEAR = r"(?P<year>\d\d)(?![\d:])"
_DAY, _GAP = r"\d{1,2}(?:st|nd|rd|th)?", r"[-/., ]"
_NAMED_MONTHS = (
    rf"^(?:[a-z]+,? )?{_DAY}{_GAP}*{_MONTH}{_GAP}*{_SHORT_YEAR}",
    rf"^(?:[a-z]+,? )?{_MONTH}{_GAP}*{_DAY}{_GAP}+{_SHORT_YEAR}",
    rf"^(?=.*?{_MONTH}).*?{_LONG_YEAR}",
)
_TIME_OF_DAY = re.compile(r"(?:,? +|T)\d{1,2}:\d\d.*")
_TIME_DIRECTIVE = re.compile("%[HIXc]")


def months(values: pd.Series, column: str, date_format: str | None = None) -> pd.Series:
    """`2027-03` for each value, in the time zone that it was written in, and `None` where there is no date.

    The index of `values` holds the reviews' numbers, for messages.
    """
    strings = values.where(values.notna(), "").map(str).str.strip()
    if date_format:
        date_cells = strings[values.map(lambda value: isinstance(value, datetime.date)).astype(bool)]
        month_of = _recognised(date_cells, column) | _stated(strings, date_format)
    else:
        month_of = _recognised(strings, column)
    result = strings.map(month_of).astype(object)

    unread = strings[result.isna() & (strings != "")]
    # One date that does not match a format shows that the format is wrong, and so the others may be misread.
    if date_format and len(mismatched := unread[unread.str.contains("[1-9]")]):
        raise ValueError(
            f"{len(mismatched)} dates in {column!r} do not match --date-format {date_format}, {_example(mismatched)}. "
            "%d is the day, %m the month, %Y a year of four digits and %y one of two."
        )
    if len(unread) > result.notna().sum() / 9:
        raise ValueError(
            f"{len(unread)} values of {column!r} are not dates, {_example(unread)}. Give their format, such as "
            "--date-format %d.%m.%Y."
        )
    if len(unread):
        logger.warning(
            "%d values of %r are not dates, %s. They count as undated.", len(unread), column, _example(unread)
        )
    return result.where(result.notna(), None)


def _example(strings: pd.Series) -> str:
    return f"such as {strings.iloc[0]!r:.60} in review {strings.index[0]}"


def _stated(strings: pd.Series, date_format: str) -> dict[str, str]:
    """The format must match a whole value, except that it need not describe a time of day after the date."""
    if not re.search("%[Yycx]", date_format) or not re.search("%[mbBjcxUW]", date_format):
        raise ValueError(f"--date-format {date_format} has no year or no month. Write it like %d/%m/%Y.")

    @cache
    def month(string: str) -> str | None:
        try:
            return f"{datetime.datetime.strptime(string, date_format):%Y-%m}"
        except (ValueError, re.error):
            return None

    has_time = _TIME_DIRECTIVE.search(date_format)
    found = {string: month(string if has_time else _TIME_OF_DAY.sub("", string)) for string in strings.unique()}
    return {string: name for string, name in found.items() if name and _FIRST_YEAR <= int(name[:-3]) <= _LAST_YEAR}


def _recognised(strings: pd.Series, column: str) -> dict[str, str]:
    strings = pd.Series([string for string in strings.unique() if string], dtype=object)
    first = strings.str.extract(_YEAR_FIRST).astype(float)
    found = pd.DataFrame({"year": first["year"], "month": first["month"].fillna(first["packed"])}).dropna()
    for read in (lambda rest: _year_last(rest, column), _named, _unix_times, _serial_days):
        found = pd.concat([found, read(strings.drop(found.index)).dropna()])
    found = found[found["month"].between(1, 12) & found["year"].between(_FIRST_YEAR, _LAST_YEAR)].astype(int)
    return {strings[index]: f"{year}-{month:02}" for index, year, month in found[["year", "month"]].itertuples()}


def _year_last(strings: pd.Series, column: str) -> pd.DataFrame:
    parts = strings.str.extract(_YEAR_LAST).astype(float).dropna()
    day_first, month_first = (parts["one"] > 12).any(), (parts["other"] > 12).any()
    short = parts["year"] < 100
    unclear = parts[short | ((parts["one"] != parts["other"]) & (day_first == month_first))]
    # With two digits, the year could also stand first, unless it comes after a day that no month could be.
    if len(unclear) and not (month_first and not day_first):
        year = "%y" if short.any() else "%Y"
        example = strings[unclear.index[0]]
        mark = next(character for character in example if not character.isdigit())
        raise ValueError(
            f"The dates in {column!r} are ambiguous. Does {example!r:.60} start with the day or the month? Pass "
            f"--date-format %d{mark}%m{mark}{year} or --date-format %m{mark}%d{mark}{year}."
        )
    return pd.DataFrame({"year": _with_century(parts["year"]), "month": parts["other" if day_first else "one"]})


def _named(strings: pd.Series) -> pd.DataFrame:
    """Such as `3 March 2027`, `Mar 3, 27` or `03-Mar-27`. A year of two digits counts only after a day and a month."""
    found = pd.DataFrame(index=strings.index, columns=["year", "month"], dtype=object)
    for pattern in _NAMED_MONTHS:
        found.update(strings.str.lower().str.extract(pattern))
    year, month = found["year"].astype(float), found["month"].map(_MONTH_NUMBERS).astype(float)
    return pd.DataFrame({"year": _with_century(year), "month": month})


def _with_century(years: pd.Series) -> pd.Series:
    """Two digits stand for 1969 to 2068, as they do for `%y`."""
    return years + 1900 * (years < 100) + 100 * (years < 69)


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
