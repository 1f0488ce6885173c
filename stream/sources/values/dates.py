"""Reads one date as people write it."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

_LONGEST = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "BST": 1, "JST": 9, "AEST": 10, "AEDT": 11},
}
# dateutil reads GMT+1 as POSIX does, an hour behind; JavaScript and people mean an hour ahead.
_NOISE = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|\([A-Za-z ]+\)$|\[[\w/]+\]$| Uhr\b")
_LANGUAGES = "de fr es it pt nl sv da nb fi pl cs ru uk tr id"
_NAMED_MONTH = re.compile(r"\b\d\d?\W{1,2}(?:de )?[^\W\d]{3,}\W{1,2}(?:de )?\d{4}\b")
_PERIOD = re.compile(
    r"(?i)(\d{4})[-/ .]?([qhmw])(\d\d?)|([qhw])(\d\d?)[-/ .,]{0,2}(\d{4})|(\d{3}0)s"
)
_MONTHS_IN = {"h": 6, "q": 3, "m": 1}
_EAST_ASIAN = re.compile(r"(\d{4})[\u5e74\ub144] ?(\d\d?)[\u6708\uc6d4] ?(\d\d?)[\u65e5\uc77c]")


@lru_cache(maxsize=1 << 16)
def midnight(date: str, day_first: bool | None) -> int | None:
    """Microseconds since 1970 for a date, which may have a time and a zone; None if unreadable."""
    if len(date) > _LONGEST or re.fullmatch(r"[-+]?\d*([.,]\d*)?", date):
        return None
    date = _EAST_ASIAN.sub(r"\1-\2-\3 ", _NOISE.sub("", date))
    try:
        moment = _period(date) or _in_english(date, bool(day_first)) or _in_other_languages(date)
        if moment is None:
            return None
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    except (ValueError, ArithmeticError, LookupError):
        return None


def _period(date: str) -> datetime | None:
    """The start of a decade, half, quarter, month or ISO week: 1850s, 2024Q1, Q1 2024, 2024-W05."""
    if not (found := _PERIOD.fullmatch(date.strip())):
        return None
    if found[7]:
        return datetime(int(found[7]), 1, 1)
    year, unit, number = found.group(1, 2, 3) if found[1] else found.group(6, 4, 5)
    if unit.lower() == "w":
        return datetime.fromisocalendar(int(year), int(number), 1)
    return datetime(int(year), (int(number) - 1) * _MONTHS_IN[unit.lower()] + 1, 1)


def _in_english(date: str, day_first: bool) -> datetime | None:
    from dateutil import parser

    # After a year comes the month, whatever comes first otherwise.
    day_first = day_first and not re.match(r"\D*\d{4}", date)
    try:
        moment = parser.parse(date, default=datetime(1, 1, 1), dayfirst=day_first, tzinfos=_zone)
    except parser.ParserError:
        return None
    if f"{moment.year:04}" in date:
        return moment
    if moment.year < 1900:  # the default, or a day taken for a year
        return None
    # A year of two digits lies in the past.
    return moment.replace(moment.year - 100) if moment.year > datetime.now().year + 1 else moment


def _in_other_languages(date: str) -> datetime | None:
    if not _NAMED_MONTH.search(date):
        return None
    moment: datetime | None = _local_parser().get_date_data(date).date_obj
    return moment


@cache
def _local_parser() -> "DateDataParser":
    from dateparser.date import DateDataParser

    return DateDataParser(
        languages=_LANGUAGES.split(),
        settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "DATE_ORDER": "DMY"},
    )


def _zone(name: str | None, offset: int | None) -> int:
    """Seconds ahead of UTC. dateutil would ignore a zone that it does not know."""
    if offset is None and name and name not in _ZONE_HOURS:
        raise KeyError(name)
    return _ZONE_HOURS.get(name or "", 0) * 3600 if offset is None else offset
