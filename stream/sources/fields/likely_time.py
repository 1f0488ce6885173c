"""Which field holds the time."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from wordtide.stream.slices import SECOND, iso
from wordtide.stream.sources.fields.columns import Record, as_string
from wordtide.stream.sources.fields.ranking import Values, best_field, name_words
from wordtide.stream.sources.values.times import RELATIVE_TIME, TIME_OF_DAY, read_times

_LOOKED_AT = 24  # values of a field
_MOSTLY = 0.75  # of the values, since a row of units or totals may be among them
_FITTING = r"creat|publi|post|sent|submit|record|^at$|utc|gmt|unix"
_UNFITTING = (
    r"\b(updat|edit|modif|user|author|account|repl|respon|scrap|crawl|collect|retriev|fetch|export"
    r"|index|insert|ingest|join|birth|dob|end|expir|local|parent|quoted|retweeted)"
)
_TIME_NAME = r"date|time|stamp|epoch|unix|year|\b(at|on|when|day|ts|yr|period|decade)\b|" + _FITTING
_DATE = re.compile(r"(?=.*\d{4}|.*\d\W\w+\W\d\d).{6,70}")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_EPOCH = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_NUMERIC_DATE = re.compile(r"(1[5-9]|20)\d\d(\d\d){0,5}|[34]\d{4}(\.\d+)?")  # or Excel's days
_ZONED = re.compile(r"\d:\d\d.*(Z|[+-]\d\d:?\d\d|UTC|GMT|[A-Z]{2,3}T|Time)\b")
_QUARTER_HOUR = 900 * SECOND


def likely_time(
    free: Values, roles: Mapping[str, list[str]], sample: Sequence[Record]
) -> dict[str, str]:
    """A field for the role "time" or "date", if it is better than those with well-known names."""
    named = next((path for path in roles["time"] if _cells(sample, path).count()), None)
    others = {path: some[:_LOOKED_AT] for path, some in free.items() if path != named}
    if not named:
        return _as("time", _best(others, free) or _relative(others))
    cells = _cells(sample, named)
    if cells.str.contains(RELATIVE_TIME).all():
        return _as("time", _best(others, free))
    if cells.str.contains(TIME_OF_DAY).all():
        return {} if roles["date"] or roles["year"] else _as("date", _best(others, free))
    if named in roles["year"] and not roles["month"]:
        finer = (
            p for p in others if _is_time(p, others[p]) and _in_years(_cells(sample, p), cells)
        )
        return _as("time", next(finer, None))
    first = cells.drop_nulls()[0]
    if ":" not in first or _ZONED.search(first):
        return {}
    true = (
        p for p in others if _is_absolute(p, others[p][0]) and _is_same(_cells(sample, p), cells)
    )
    return _as("time", next(true, None))


def _as(role: str, path: str | None) -> dict[str, str]:
    return {role: path} if path else {}


def _cells(sample: Sequence[Record], path: str) -> pl.Series:
    cells = [as_string(record.get(path)) or None for record in sample[:_LOOKED_AT]]
    return pl.Series(cells, dtype=pl.String)


def _best(others: Values, free: Values) -> str | None:
    times = [path for path, some in others.items() if _is_time(path, some)]
    # A number may be an id, so it counts only by its name or for want of anything else.
    sure = [p for p in times if _has_time_name(p) or not _NUMBER.fullmatch(others[p][-1])]
    return best_field("time", {p: len(free[p]) for p in sure or times}, free, _FITTING, _UNFITTING)


def _relative(others: Values) -> str | None:
    """Such a field cannot be read, but choosing it lets the error name the cause."""
    return next((p for p in others if pl.Series(others[p]).str.contains(RELATIVE_TIME).all()), None)


def _has_time_name(path: str) -> bool:
    return bool(re.search(_TIME_NAME, name_words(path)))


def _is_time(path: str, values: Sequence[str]) -> bool:
    if name_words(path).endswith(("id", "id str")):
        return False
    numbers = [value for value in values if _NUMBER.fullmatch(value)]
    if len(numbers) >= _MOSTLY * len(values):
        dated = _has_time_name(path) and all(map(_NUMERIC_DATE.fullmatch, numbers))
        return dated or all(map(_EPOCH.fullmatch, numbers))
    dates = [value for value in values if _DATE.fullmatch(value) and value not in numbers]
    if len(dates) < _MOSTLY * len(values):
        return False
    return _times(pl.Series(dates)).count() >= _MOSTLY * len(values)


def _times(cells: pl.Series) -> pl.Series:
    """Whichever of day and month comes first."""
    cells = cells.fill_null("")
    return read_times(cells, True, None).fill_null(read_times(cells, False, None))


def _in_years(cells: pl.Series, years: pl.Series) -> bool:
    pairs = zip(_times(cells), years, strict=True)
    return all(time is not None and iso(time)[:4] == year for time, year in pairs if year)


def _is_absolute(path: str, value: str) -> bool:
    return bool(
        _EPOCH.fullmatch(value) or _ZONED.search(value[:70]) or re.search("(?i)utc|gmt", path)
    )


def _is_same(cells: pl.Series, local: pl.Series) -> bool:
    """Whether the two differ only by a zone's offset, give or take the seconds that one omits."""
    offsets = (_times(local) - _times(cells)).drop_nulls()
    rest = (offsets + 60 * SECOND) % _QUARTER_HOUR
    fits = (rest <= 61 * SECOND) & (offsets.abs() <= 57 * _QUARTER_HOUR)
    return len(offsets) >= _MOSTLY * local.count() and fits.all()
