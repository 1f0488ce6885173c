import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordtide.stream.slices import iso
from wordtide.stream.sources.values.times import read_times

MOMENT = "2018-10-10T20:19:24Z"
SPELLINGS = {
    MOMENT: MOMENT,
    "2018-10-10 20:19:24": MOMENT,
    "2018-10-10T22:19:24+02:00": MOMENT,
    "2018-10-10 22:19:24+02": MOMENT,
    "2018-10-10 20:19:24 UTC": MOMENT,
    "2018-10-10T20:19:24.1234567+00:00": "2018-10-10T20:19:24.123456Z",
    "2018-10-10T20:19:24.5Z": "2018-10-10T20:19:24.500000Z",
    "20181010T201924Z": MOMENT,
    "20181010201924": MOMENT,
    " 1539202764 ": MOMENT,
    "1539202764000": MOMENT,
    "1539202764000000": MOMENT,
    "1539202764000000000": MOMENT,
    "1539202764.000011": "2018-10-10T20:19:24.000011Z",
    "Wed Oct 10 20:19:24 +0000 2018": MOMENT,
    "Wed, 10 Oct 2018 16:19:24 EDT": MOMENT,
    "Wed Oct 10 2018 22:19:24 GMT+0200 (Central European Summer Time)": MOMENT,
    "10/10/2018 8:19:24\u202fPM": MOMENT,
    "October 10th, 2018 at 12:05 a.m.": "2018-10-10T00:05:00Z",
    "2018年10月10日 20:19:24": MOMENT,
    "31.01.2024": "2024-01-31T00:00:00Z",
    "1/31/99": "1999-01-31T00:00:00Z",
    "2024/02/01": "2024-02-01T00:00:00Z",
    "3. März 2024": "2024-03-03T00:00:00Z",
    "3 de enero de 2024": "2024-01-03T00:00:00Z",
    "3 janvier 2024 à 14h30": "2024-01-03T14:30:00Z",
    "20240131": "2024-01-31T00:00:00Z",
    "202402": "2024-02-01T00:00:00Z",
    "2024-02": "2024-02-01T00:00:00Z",
    "1790": "1790-01-01T00:00:00Z",
    "1790-01-08": "1790-01-08T00:00:00Z",
    "July 4, 1776": "1776-07-04T00:00:00Z",
    "-86400": "1969-12-31T00:00:00Z",
    "-3155673600000": "1870-01-01T00:00:00Z",
    "0": "1970-01-01T00:00:00Z",
}
UNREADABLE = [
    *["", "yesterday", "12:30", "March", "true", "nan", "inf", "1e300", "1.7E+12", "1,990"],
    *["2024-02-30", "2024-13-01", "2024-01-01 25:00", "2024-01-01 10:00 XYZ", "9" * 5000],
    *["01/02/2024", "9:30 PM 01/02/2024", "01-02-03"],  # the day or the month could be first
]


def read(values, day_first=None, unit=None):
    times = read_times(pl.Series(values, dtype=pl.String), day_first, unit)
    return [time if time is None else iso(time) for time in times]


@pytest.mark.parametrize(
    ("value", "expected"),
    [*SPELLINGS.items(), *((v, None) for v in UNREADABLE)],
    ids=lambda v: str(v)[:40],
)
def test_each_spelling_is_read_or_refused(value, expected):
    assert read([value]) == [expected]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*SPELLINGS, *UNREADABLE, None]), max_size=12))
def test_a_time_is_read_alike_among_any_others(values):
    assert read(values) == [SPELLINGS.get(value) for value in values]


@pytest.mark.parametrize(
    ("day_first", "expected"),
    [
        (True, ["2024-02-01", None, "2024-01-02"]),
        (False, ["2024-01-02", "2024-01-13", "2024-01-02"]),
    ],
)
def test_the_order_of_day_and_month_binds_every_date_but_iso(day_first, expected):
    times = read(["01/02/2024", "01/13/2024", "2024-01-02 10:00"], day_first)
    assert [time and time[:10] for time in times] == expected


@pytest.mark.parametrize(
    ("value", "unit", "expected"),
    [
        ("45293.5", "excel", "2024-01-02T12:00:00Z"),
        ("2000", "s", "1970-01-01T00:33:20Z"),
        ("2000", "ms", "1970-01-01T00:00:02Z"),
        ("950", "year", "0950-01-01T00:00:00Z"),
    ],
)
def test_a_given_unit_overrides_the_size_of_a_number(value, unit, expected):
    assert read([value], unit=unit) == [expected]


def test_zone_names_and_periods_are_read():
    expected = {
        "2024-03-13 09:00:00 Central European Standard Time": "2024-03-13T08:00:00Z",
        "2024-03-31 09:00:00 Central European Summer Time": "2024-03-31T07:00:00Z",
        "11/3/2024 1:30 AM Pacific Daylight Time": "2024-11-03T08:30:00Z",
        "11/3/2024 1:30 AM Pacific Standard Time": "2024-11-03T09:30:00Z",
        "2024-03-13 09:00 Asia/Tokyo": "2024-03-13T00:00:00Z",
        "2024-03-13 09:00 Middle Earth Time": None,
        "2024Q2": "2024-04-01T00:00:00Z",
        "Q4 2024": "2024-10-01T00:00:00Z",
        "2024Q5": None,
        "2024-W05": "2024-01-29T00:00:00Z",
        "1850s": "1850-01-01T00:00:00Z",
    }
    times = read_times(pl.Series(list(expected)), False, None)
    assert [time and iso(time) for time in times] == list(expected.values())
