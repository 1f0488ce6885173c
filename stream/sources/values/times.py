"""Reads times in any common spelling as microseconds since 1970. A time with no zone is UTC.

Each value is read on its own merits, so its result does not depend on its neighbours.
"""

import re
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from wordtide.stream.slices import DAY, SECOND
from wordtide.stream.sources.values.dates import midnight
from wordtide.stream.sources.values.zones import ZONE_NAME, in_zones

TIME_OF_DAY = r"^\s*[0-9]{1,2}:[0-9]{2}[0-9:.]*\s*(?:[AaPp]\.?[Mm]\.?)?\s*$"
RELATIVE_TIME = (
    r"(?i)^.{0,30}\bago\b.{0,12}$"
    r"|^(?:yesterday|today|just now|last \w+|vor|hace|il y a|há)\b.{0,20}$"
    r"|^[0-9]{1,2} ?(?:[smhdwy]|mo|min|hr|wk|yr)s?$|^[0-9]+.{1,4}[前전]$"
)

_EARLIEST, _LATEST = -62_135_596_800 * SECOND, 253_402_300_799 * SECOND  # years 1 to 9999
_POSSIBLE = pl.when(pl.first().is_between(_EARLIEST, _LATEST)).then(pl.first())
_ISO_FORMATS = {
    re.compile(r"\d{4}-\d\d-\d\d"): "%Y-%m-%d",
    re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}Z"): "%Y-%m-%dT%H:%M:%SZ",
    re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}(\.\d+)?"): "%Y-%m-%dT%H:%M:%S%.f",
    re.compile(r"\d{4}-\d\d-\d\d [\d:]{8}(\.\d+)?"): "%Y-%m-%d %H:%M:%S%.f",
    re.compile(r"\d{4}-\d\d-\d\d[T ][\d:]{8}(\.\d+)?(Z|[+-]\d\d:?\d\d)"): "%+",
}
# Numbers in these ranges are dates, such as 20240131, and not moments in the 1970s.
_COMPACT = {
    (1500_00, 2100_00): "%Y%m",
    (1500_00_00, 2100_00_00): "%Y%m%d",
    (2000_00_00_0000, 2100_00_00_0000): "%Y%m%d%H%M",
    (1500_00_00_000000, 2100_00_00_000000): "%Y%m%d%H%M%S",
}
_YEARS = (1000, 3000)
_EPOCH_UNITS = {(0, 1e10): "s", (1e10, 3e13): "ms", (3e13, 1e17): "us", (1e17, 1e19): "ns"}
_CLOCK = (
    r"(?P<lead>^|[ T,_@])(?P<hour>[0-9]{1,2})[:h](?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?(?: ?(?P<half>[AaPp])\.? ?[Mm]\.?)?"
)
_NUMERIC_DATE = (
    r"^\s*(?:[0-9]{1,2}:[0-9:]+,? *)?(?:[A-Za-z.]{2,9},? +){0,2}"  # a time or a weekday may lead
    r"([0-9]{1,2})[/. -] ?([0-9]{1,2})[/. -] ?[0-9]{2}"
)
_EXCEL_1970 = 25_569
_PER_UNIT = {"s": SECOND, "ms": 1000, "us": 1}


def read_times(values: pl.Series, day_first: bool | None, unit: str | None) -> pl.Series:
    """Null where a value is unreadable, or could be day or month first and `day_first` is None."""
    times = _iso(values)
    for read in (partial(_numbers, unit=unit), partial(_spelled, day_first=day_first)):
        if times.null_count() == values.null_count():
            break
        if times.null_count() == len(values) and not values.has_nulls():
            times = read(values)
        else:
            unread = (times.is_null() & values.is_not_null()).arg_true()
            times.scatter(unread, read(values.gather(unread)))
    ends: list[Any] = [times.min(), times.max()]
    is_possible = None in ends or _EARLIEST <= ends[0] <= ends[1] <= _LATEST
    return times if is_possible else _evaluate(times, _POSSIBLE)


def date_orders(values: pl.Series) -> pl.Series:
    """Says "day" or "month" where only that can be first, and "either" where both can."""
    if _share_a_year(values) or not values.str.contains(_NUMERIC_DATE).any():
        return pl.Series(dtype=pl.String).clear(len(values))
    first, second = (pl.first().str.extract(_NUMERIC_DATE, group).cast(int) for group in (1, 2))
    order = pl.when(first.is_between(13, 31) & (second <= 12)).then(pl.lit("day"))
    month = order.when(second.is_between(13, 31) & (first <= 12)).then(pl.lit("month"))
    either = (first != second) & (first <= 12) & (second <= 12)
    return _evaluate(values, month.when(either).then(pl.lit("either")))


def _share_a_year(values: pl.Series) -> bool:
    """Whether all start with the same four digits, which is quicker to see than any pattern."""
    year = str(values.min())[:4]
    return len(year) == 4 and year.isdecimal() and str(values.max()).startswith(year)


def _unread(values: pl.Series) -> pl.Series:
    return pl.Series(dtype=pl.Int64).clear(len(values))


def _evaluate(values: pl.Series, expression: pl.Expr) -> pl.Series:
    return values.to_frame().select(expression).to_series()


def _iso(values: pl.Series) -> pl.Series:
    """A short cut for the values that share the first one's ISO form."""
    first = str(values.drop_nulls().first())
    for shape, form in _ISO_FORMATS.items():
        if shape.fullmatch(first):
            time = pl.first().str.to_datetime(form, time_unit="us", strict=False, cache=False)
            if not _share_a_year(values):  # Polars would take the 01 of 01-02-03 for a year
                time = pl.when(pl.first().str.contains("^[0-9]{4}-")).then(time)
            return _evaluate(values, time.dt.epoch("us"))
    return _unread(values)


def _numbers(values: pl.Series, unit: str | None) -> pl.Series:
    """Years, dates such as 20240131, and epoch times, whose unit shows in their size."""
    text = values.str.strip_chars()
    if text.str.contains("[,E]").any():
        # Allow a decimal comma, but not the 1.7E+12 to which Excel rounds a long number.
        text = text.str.replace(r"^(\d{5,}),", "${1}.").str.replace(r"^.{1,8}E\+.*", "")
    numbers = text.cast(pl.Float64, strict=False)
    frame = pl.DataFrame({"number": numbers, "whole": text.cast(pl.Int64, strict=False)})
    if unit:
        return frame.select(_in_unit(unit)).to_series()
    sizes = np.abs(numbers.to_numpy())
    # Only a reading that some value needs is worked out.
    times = [time for low, high, time in _readings() if ((sizes >= low) & (sizes < high)).any()]
    return frame.select(pl.coalesce(times)).to_series() if times else _unread(values)


@cache
def _readings() -> list[tuple[float, float, pl.Expr]]:
    """For each range of sizes, the time that a number in it means. The first that fits wins."""
    number = pl.col("number")
    dates = [(*_YEARS, _in_unit("year"))]
    dates += [(low, high, _compact(form)) for (low, high), form in _COMPACT.items()]
    counts = [(low, high, _in_unit(unit)) for (low, high), unit in _EPOCH_UNITS.items()]
    return [
        (low, high, pl.when(number.abs().is_between(low, high, closed="left")).then(time))
        for low, high, time in dates + counts
    ]


def _in_unit(unit: str) -> pl.Expr:
    number, whole = pl.col("number"), pl.col("whole")
    if unit == "year":
        year = pl.when(number.is_between(1, 9999) & (number % 1 == 0)).then(number)
        return pl.datetime(year.cast(pl.Int32), 1, 1, time_unit="us").dt.epoch("us")
    if unit == "excel":
        return ((number - _EXCEL_1970) * DAY / SECOND).round().mul(SECOND).cast(int, strict=False)
    if unit == "ns":
        return pl.coalesce(whole // 1000, (number / 1000).cast(pl.Int64, strict=False))
    # A float holds every microsecond until the year 2255.
    return (number * _PER_UNIT[unit]).round().cast(pl.Int64, strict=False)


def _compact(form: str) -> pl.Expr:
    text = pl.when(pl.col("whole") > 0).then("whole").cast(pl.String)
    return text.str.to_datetime(form, time_unit="us", strict=False).dt.epoch()


def _spelled(values: pl.Series, day_first: bool | None) -> pl.Series:
    values = values.str.normalize("NFKC").str.strip_chars()
    if not values.str.contains(ZONE_NAME).any():
        return _date_and_clock(values, day_first)
    clocks = _date_and_clock(values.str.replace(ZONE_NAME, ""), day_first)
    return in_zones(clocks, values.str.extract(ZONE_NAME))


def _date_and_clock(values: pl.Series, day_first: bool | None) -> pl.Series:
    """Polars reads the time of day, so that the slow reader sees each date only once."""
    clock = values.str.extract_groups(_CLOCK).struct.unnest()
    days = values.str.replace(_CLOCK, "${lead}00:00")
    distinct = days.unique()
    starts = pl.Series([midnight(day, day_first) for day in distinct], dtype=pl.Int64)
    hour, minute, second = (pl.col(n).cast(int).fill_null(0) for n in ("hour", "minute", "second"))
    afternoon = (pl.col("half").str.to_lowercase() == "p").cast(int)
    hour = pl.when(hour <= 12).then(hour % 12 + 12 * afternoon).fill_null(hour)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(int).fill_null(0)
    since = ((hour * 60 + minute) * 60 + second) * SECOND + fraction
    valid = (since <= DAY) & (minute < 60) & (second <= 60)
    times = days.replace_strict(distinct, starts) + clock.select(pl.when(valid).then(since))[:, 0]
    orders = date_orders(values)
    wrong = {None: "either", True: "month", False: "day"}[day_first]
    return times.set(orders.eq_missing(wrong), None)
