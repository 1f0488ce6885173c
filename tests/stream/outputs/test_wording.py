from datetime import UTC, datetime

import pytest

from wordtide.stream.outputs.wording import Calendar, excerpt, signed
from wordtide.stream.slices import SliceWidth
from wordtide.stream.store.views import Example

MOMENT = int(datetime(1863, 11, 19, 14, 20, tzinfo=UTC).timestamp()) * 10**6


@pytest.mark.parametrize(
    ("width", "name", "stamp"),
    [
        ("10y", "1860s", "1863-11-19"),
        ("1y", "1863", "1863-11-19"),
        ("5y", "1860\N{EN DASH}1864", "1863-11-19"),
        ("6mo", "Jul 1863\N{EN DASH}Dec 1863", "1863-11-19"),
        ("3mo", "Q4 1863", "1863-11-19"),
        ("1mo", "Nov 1863", "1863-11-19"),
        ("1d", "19 Nov 1863", "1863-11-19"),
        ("15min", "19 Nov 1863 14:15", "1863-11-19 14:20"),
    ],
)
def test_times_are_no_finer_than_the_slice_calls_for(width, name, stamp):
    width = SliceWidth.parse(width)
    assert Calendar(width).slice(width.number(MOMENT)) == name
    assert Calendar(width).stamp(MOMENT) == stamp


def test_a_bare_year_is_not_given_a_day():
    width = SliceWidth.parse("1y")
    assert Calendar(width).stamp(width.start(width.number(MOMENT))) == "1863"


def test_a_long_message_is_cut_between_words_around_the_use():
    text = "alpha " * 1000 + "crane" + " omega" * 1000
    use = Example("id", 0, text, 6000, 6005, 0.0)
    assert excerpt(use, reach=15) == ("…alpha alpha ", "crane", " omega omega…")


def test_text_with_no_spaces_is_still_cut():
    use = Example("id", 0, "鶴" * 1000, 500, 501, 0.0)
    assert excerpt(use, reach=30) == ("…" + "鶴" * 30, "鶴", "鶴" * 30 + "…")


def test_a_tiny_negative_polarity_is_not_minus_zero():
    assert signed(-0.001) == "+0.00"
