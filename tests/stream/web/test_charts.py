import pytest

from wordtide.stream.records import Interval
from wordtide.stream.web.charts import MOST_TICKS, Timeline, axis_limit


def test_a_line_breaks_at_a_missing_slice_and_a_lone_slice_still_shows():
    line = Timeline(-2, 1).line({-2: 0.1, -1: 0.2, 1: -0.5})
    assert line == "M0 100 1 100 3 200 4 200M6 -500 7 -500 8 -500"


def test_each_layer_rests_on_the_one_below():
    lower, upper = Timeline(0, 0).stack({7: {0: 0.3}, 2: {0: 0.7}})
    assert (lower.sense, lower.area) == (2, "M0 700 1 700 2 700 2 0 1 0 0 0Z")
    assert (upper.sense, upper.area) == (7, "M0 1000 1 1000 2 1000 2 700 1 700 0 700Z")
    assert upper.label_at == (50, 15)


def test_a_thin_layer_has_no_label():
    assert Timeline(0, 1).stack({1: {0: 0.02, 1: 0.03}})[0].label_at is None


def test_a_single_use_beside_a_million_still_has_a_bar():
    assert Timeline(0, 2).bars({0: 1, 1: 0, 2: 10**6}) == "M0.15 0v1h1.7V0M4.15 0v1000h1.7V0"


@pytest.mark.parametrize("count", [1, 2, 3, 6, 7, 13, 24, 500, 10**9])
def test_ticks_are_few_and_inside_the_chart(count):
    timeline = Timeline(-5, count - 6)
    ticks = timeline.ticks()
    assert 1 <= len(ticks) <= MOST_TICKS
    assert all(5 < timeline.percent(number) < 95 for number in ticks)


@pytest.mark.parametrize(("value", "limit"), [(0.05, 20), (-0.3, 50), (0.45, 100), (-1, 100)])
def test_an_axis_leaves_room_for_its_values(value, limit):
    assert axis_limit([Timeline(0, 0).curve({0: Interval(value, -1, 1)})]) == limit
