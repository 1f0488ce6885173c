"""Times that end in a zone's name, as Windows or the tz database spells it."""

import re
from functools import cache
from zoneinfo import available_timezones

import polars as pl

_WORD = r"[A-Z](?:[A-LN-Za-z.][A-Za-z.-]*|MT)"  # not AM or PM
ZONE_NAME = rf" ((?:{_WORD} )+Time(?: \([A-Za-z]+\))?|[A-Z][A-Za-z]+/[A-Za-z_/-]+)$"

_SUMMER = re.compile("Daylight|Summer")
# What other systems call the zones that Windows names otherwise.
_OTHER_NAMES = {
    "British Standard Time": "Europe/London",
    "Coordinated Universal Time": "UTC",
    "Eastern European Standard Time": "Europe/Athens",
    "Greenwich Mean Time": "UTC",
    "Japan Standard Time": "Asia/Tokyo",
    "Western European Standard Time": "Europe/Lisbon",
}


def in_zones(clocks: pl.Series, names: pl.Series) -> pl.Series:
    """The true times of those read as if in UTC. Null where a name is given but unknown."""
    clock = pl.col("clock").cast(pl.Datetime("us"))
    time = pl.when(pl.col("name").is_null()).then("clock")
    times = [time]
    for name in names.drop_nulls().unique():
        if zone := _zone(name):
            local = clock.dt.replace_time_zone(
                zone,
                ambiguous="earliest" if _SUMMER.search(name) else "latest",
                non_existent="null",
            )
            times.append(pl.when(pl.col("name") == name).then(local.dt.epoch("us")))
    return pl.DataFrame({"clock": clocks, "name": names}).select(pl.coalesce(times)).to_series()


def _zone(name: str) -> str | None:
    from tzlocal.windows_tz import win_tz

    if "/" in name:
        return name if name in _database() else None
    standard = _SUMMER.sub("Standard", name)
    known = win_tz | _OTHER_NAMES
    return known.get(standard) or known.get(standard.replace(" Time", " Standard Time"))


_database = cache(available_timezones)
