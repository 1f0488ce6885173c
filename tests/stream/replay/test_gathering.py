import numpy as np
import polars as pl
import pytest

from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.replay.gathering import gather
from wordtide.stream.settings import Settings


def days(first, count, step=1, each=4):
    return [str(day) for day in np.datetime64(first) + step * np.arange(count)] * each


def years(*spans, each=20):
    return [f"{year}-01-01" for span in spans for year in span] * each


def gathered(dates, folder, watch=("sick",), **settings):
    times = np.array(dates, "datetime64[us]").astype(np.int64)
    texts = [f"{'sick' if n % 2 else 'well'} {n}" for n in range(len(dates))]
    messages = pl.DataFrame({"id": texts, "time": times, "text": texts, "author": texts})
    return gather([messages], {}, Matcher(watch), Settings(watch=watch, **settings), folder)


@pytest.mark.parametrize("settings", [{}, {"slice": "1d"}, {"watch": ()}])
@pytest.mark.parametrize(
    ("dates", "strays"),
    [
        (days("2024-03-13", 3), ["1970-01-01"]),
        (days("2024-03-13", 3), ["2099-12-31", "1970-01-01", "0001-01-01"]),
        (days("2024-03-13", 3), ["2014-03-14"]),
        (days("2024-01-01", 366), ["1969-12-31"] * 300),
        (days("2006-01-01", 240, step=30), ["1970-01-01", "9999-12-31"]),
        (years(range(1790, 2020, 5)), ["9999-01-01"]),
    ],
    ids=range(6),
)
def test_stray_dates_are_counted_named_and_change_nothing_else(tmp_path, dates, strays, settings):
    clean, found = (gathered(some, tmp_path, **settings) for some in (dates, dates + strays))
    assert found.counts.skipped == {"stray_date": len(strays)}
    assert strays[0] in found.notes[0]
    assert (found.counts.used, found.counts.unmatched) == (
        clean.counts.used,
        clean.counts.unmatched,
    )
    assert (found.volumes, sum(found.volumes.values())) == (clean.volumes, len(dates))
    assert (found.width, len(found.order)) == (clean.width, len(clean.order))
    assert pl.concat(found.order.chunks()).equals(pl.concat(clean.order.chunks()))


@pytest.mark.parametrize(
    ("dates", "settings"),
    [
        (years(range(1790, 2021)), {}),
        (years([1810, 1970]), {}),
        (years([1970], range(2015, 2020)), {}),
        (["1650-01-01", *years(range(1990, 2000))], {}),
        (days("1850-05-01", 5) + days("2010-05-01", 100), {}),
        (["1701-02-03", "1788-06-01", *days("1850-01-05", 60, step=400)], {}),
        (days("1970-01-01", 50), {}),
        (days("2098-01-01", 50), {}),
        (["2024-01-02", *days("2024-03-13", 3)], {}),
        (["1850-06-01", *days("1900-02-01", 300)], {"slice": "10y"}),
        (["2024-01-02"], {}),
    ],
    ids=range(11),
)
def test_a_sparse_or_two_period_corpus_keeps_every_row(tmp_path, dates, settings):
    found = gathered(dates, tmp_path, **settings)
    assert (found.counts.skipped, found.notes, found.counts.read) == ({}, [], len(dates))
