import json

import numpy as np
import pytest

from wordtide.stream.slices import SliceWidth
from wordtide.stream.sources.polls import UNDATED
from wordtide.stream.tracking.clock import Clock

SECOND = 10**6
HOUR = 3600 * SECOND
GRACE, IDLE, WINDOW = 60 * SECOND, 20 * SECOND, 4
BASE = 480_000  # an hour in 2024
LONG_AFTER = (BASE + 100_000) * HOUR
YEAR_2099 = 1_131_000 - BASE


def new_clock(partitions="a", state=None):
    clock = Clock(SliceWidth.parse("1h"), WINDOW, GRACE, IDLE, state)
    clock.expect(partitions)
    return clock


def at(*hours):
    return np.array([round((BASE + hour) * HOUR) for hour in hours])


def steady(first, last, each=10):
    return np.arange(first, last, 1 / each) + 0.5 / each


def read(clock, hours, partition="a", now=LONG_AFTER):
    """Returns how many messages were too old."""
    times, start, old = at(*hours), 0, 0
    for step in clock.read([(partition, len(times))], times, now):
        old += int((times[start : step.stop] < step.oldest).sum())
        start = step.stop
    return old


def fall_silent(clock, partitions, since=LONG_AFTER):
    clock.settle(dict.fromkeys(partitions, since))
    clock.settle(dict.fromkeys(partitions, since + IDLE))


def test_a_slice_stays_open_through_the_grace_period_and_closes_after_it():
    clock = new_clock()
    read(clock, [*steady(0, 1), *[1.01] * 50])
    assert (clock.first, clock.open) == (BASE, BASE)
    read(clock, [1.02] * 3)
    assert clock.open == BASE + 1


@pytest.mark.parametrize("stray", [-BASE, YEAR_2099, 2.5])
@pytest.mark.parametrize("place", [0, 1, 2, 7])
def test_one_stray_date_moves_nothing_even_if_it_comes_first(stray, place):
    clock = new_clock()
    old = read(clock, np.insert(steady(0, 1, each=30), place, stray))
    assert (clock.first, clock.open) == (BASE, BASE)
    assert old == (stray < 0)


def test_strays_scattered_through_a_busy_stream_move_nothing():
    hours = steady(0, 2, each=50_000)
    strays = np.random.default_rng(0).random(len(hours)) < 0.05
    strays[:1000] = False
    hours[strays] += 9
    hours[70_000:70_200] += 9  # a burst from one sender in the wrong time zone
    clock = new_clock()
    read(clock, hours)
    assert clock.open == BASE + 1


def test_a_real_gap_is_crossed_and_makes_nothing_too_old_until_a_window_has_passed():
    clock = new_clock()
    assert read(clock, [*steady(0, 2), *steady(5000, 5003)]) == 0
    assert clock.open == BASE + 5002
    assert read(clock, [1.5, 2500, -WINDOW - 0.1]) == 1
    read(clock, steady(5003, 5010))
    assert read(clock, [1.5, 5009 - WINDOW - 0.1, 5009 - WINDOW]) == 2


@pytest.mark.parametrize("wrong", [3, 10])
@pytest.mark.parametrize("place", [0, 1, 4, 40, 59, 60])
@pytest.mark.parametrize("pause", [False, True])
def test_a_few_messages_dated_now_never_outvote_a_month_old_backlog(wrong, place, pause):
    clock, now, hours = new_clock(), at(720.5)[0], steady(0, 5, each=30)
    old = read(clock, hours[:place], now=now) if place else 0
    old += read(clock, [720.5] * wrong, now=now)
    if pause:
        fall_silent(clock, "a", now + (HOUR if place > 2 else 0))
    assert old + read(clock, hours[place:], now=now) == 0
    assert (clock.first, clock.open) == (BASE, BASE + 4)


def test_in_a_busy_stream_even_a_short_jump_needs_half_a_slice_of_messages():
    clock = new_clock()
    read(clock, [*steady(0, 1.5, each=1000), *[3.5] * 400, *steady(1.5, 2, each=1000)])
    assert clock.open == BASE + 1
    read(clock, [3.5] * 600)
    assert clock.open == BASE + 3


def test_wrong_dates_in_an_otherwise_empty_partition_move_nothing():
    for order in ("ab", "ba"):
        clock = new_clock("ab")
        for partition in order:
            read(clock, steady(0, 2) if partition == "a" else [720.5] * 3, partition)
            fall_silent(clock, "ab" if partition == "a" else "b")
        fall_silent(clock, "ab", LONG_AFTER + HOUR)
        assert (clock.first, clock.open) == (BASE, BASE + 1)


def test_a_short_backlog_starts_the_clock_once_it_is_idle():
    clock = new_clock()
    read(clock, steady(0, 1, each=4))
    fall_silent(clock, "a")
    assert (clock.first, clock.open) == (BASE, BASE)


def test_a_sparse_live_stream_after_a_backlog_is_believed_in_its_third_slice():
    clock = new_clock()
    read(clock, steady(0, 2))
    for hour in (720.1, 720.2, 720.3, 720.5, 721.5, 722.5):
        assert clock.open == BASE + 1
        read(clock, [hour], now=at(hour)[0])
        clock.settle({"a": at(hour)[0]})
    assert clock.open == BASE + 722


def run_beside(clock, hours, other, read_to_end):
    """Partition a is live. `other` gives what b sends meanwhile. Returns when b was stuck."""
    stuck = []
    for hour in hours:
        now = int(at(hour)[0])
        read(clock, [hour], "a", now)
        if other:
            read(clock, [other(hour)] * 7, "b", now)
        clock.settle(dict.fromkeys(read_to_end, now))
        stuck += [hour] * (clock.stuck() == ["b"])
    return stuck


@pytest.mark.parametrize(
    ("other", "read_to_end", "noticed"), [(None, "a", 2.0), (lambda hour: 1.5, "ab", 3.0)]
)
def test_a_stuck_partition_is_named_and_after_an_hour_left_behind(other, read_to_end, noticed):
    clock = new_clock("ab")
    assert not run_beside(clock, steady(0, 2, each=360), lambda hour: hour, "ab")
    stuck = run_beside(clock, steady(2, noticed + 1, each=360), other, read_to_end)
    assert stuck[0] == pytest.approx(noticed, abs=0.06)
    assert clock.open == BASE + 1
    run_beside(clock, steady(noticed + 1, 5.5, each=360), other, read_to_end)
    assert (clock.open, clock.stuck()) == (BASE + 5, ["b"])
    run_beside(clock, steady(5.5, 5.6, each=360), lambda hour: hour, "ab")
    assert not clock.stuck()


def test_a_partition_that_repeats_an_old_date_beside_a_finished_backlog_is_stuck():
    clock = new_clock("ab")
    read(clock, steady(0, 10), "a")
    for second in range(0, 200, 5):
        read(clock, [0.5] * 3, "b", now := LONG_AFTER + second * SECOND)
        clock.settle(dict.fromkeys("ab", now))
    assert (clock.open, clock.stuck()) == (BASE, ["b"])


def test_a_feed_that_runs_hours_late_or_has_a_long_backlog_is_not_stuck():
    assert not run_beside(new_clock("ab"), steady(4, 9, each=360), lambda hour: hour - 3.5, "ab")
    assert not run_beside(new_clock("ab"), steady(4, 9, each=360), lambda hour: 3.5, "a")


def test_overtaking_stops_at_the_leading_partition():
    clock = new_clock("ab")
    read(clock, steady(0, 2), "b")
    read(clock, steady(0, 50), "a")
    while clock.overtake():
        pass
    assert BASE + 48 <= clock.open <= BASE + 49


def test_a_clock_stored_in_format_1_carries_on():
    tally = [BASE + 1, 2, BASE + 2, 10, 10, 0]
    state = {"first": BASE, "open": BASE + 1, "live": None, "punctuality": -3}
    clock = new_clock(state=state | {"partitions": {"a": [[BASE] * 3, tally]}})
    read(clock, [2.5])
    assert clock.open == BASE + 2


def test_one_message_in_each_slice_keeps_the_clock_close_behind():
    clock = new_clock()
    read(clock, steady(0, 200, each=1))
    assert clock.first == BASE
    assert clock.open >= BASE + 195


def test_a_majority_of_missing_dates_does_not_hold_the_clock_back():
    clock = new_clock()
    read(clock, steady(0, 1))
    read(clock, [hour for real in steady(1, 3) for hour in (real, -BASE, -BASE)])
    assert clock.open == BASE + 2


@pytest.mark.parametrize("seed", range(5))
def test_closes_fall_on_the_same_messages_whatever_the_batches_and_restarts(seed):
    rng = np.random.default_rng(seed)
    hours = np.sort(rng.uniform(0, 12, 3000)) + rng.normal(0, 0.02, 3000)
    hours[rng.integers(0, 3000, 60)] = rng.choice([-BASE, YEAR_2099, 6], 60)
    hours[2000:] += 100
    times = at(*hours)
    times[rng.integers(0, 3000, 30)] = UNDATED

    def open_slices(cuts):
        state, seen = None, []
        for part in np.split(times, cuts):
            clock, start = new_clock(state=state), 0
            current = clock.open
            for step in clock.read([("a", len(part))], part, LONG_AFTER):
                seen += [current] * (step.stop - start)
                current, start = clock.open, step.stop
            state = json.loads(json.dumps(clock.state()))
        return seen

    whole = open_slices([])
    assert len(set(whole)) > 12
    assert open_slices(np.sort(rng.integers(0, 3000, 200))) == whole
    assert open_slices(range(1, 3000)) == whole


def test_a_partition_read_far_ahead_closes_nothing_and_is_worth_pausing():
    clock = new_clock("ab")
    assert read(clock, steady(0, 50), "a") == 0
    assert (clock.open, clock.ahead()) == (None, {"a"})
    assert read(clock, steady(0, 10), "b") == 0
    assert (clock.first, clock.open, clock.ahead()) == (BASE, BASE + 9, {"a"})


def test_a_partition_led_ahead_by_a_run_of_wrong_dates_comes_back():
    clock = new_clock("ab")
    read(clock, steady(0, 1, each=30), "b")
    read(clock, [*steady(0, 1, each=30), *[900.5] * 1100], "a")
    assert clock.ahead() == {"a"}
    read(clock, steady(1, 2), "a")
    read(clock, steady(1, 5), "b")
    assert (clock.open, clock.ahead()) == (BASE + 1, {"b"})


def test_an_empty_partition_holds_the_clock_only_until_it_is_idle():
    clock = new_clock("ab")
    read(clock, steady(0, 5), "a")
    clock.settle({"b": LONG_AFTER})
    clock.settle({"b": LONG_AFTER + IDLE - 1})
    assert clock.open is None
    clock.settle({"b": LONG_AFTER + IDLE})
    assert (clock.first, clock.open) == (BASE, BASE + 4)


def test_a_silent_partition_that_is_not_read_to_its_end_is_never_idle():
    clock = new_clock("ab")
    read(clock, steady(0, 1, each=30), "b")
    read(clock, steady(0, 5), "a", now=LONG_AFTER + 100 * IDLE)
    fall_silent(clock, "a", LONG_AFTER + 100 * IDLE)
    assert clock.open == BASE


def test_a_partition_long_idle_never_advances_the_clock():
    clock = new_clock("ab")
    read(clock, steady(90, 91), "b")
    read(clock, steady(0, 2), "a", now=LONG_AFTER + 5 * IDLE)
    fall_silent(clock, "ab", LONG_AFTER + 5 * IDLE)
    assert clock.open == BASE + 1


def test_a_paused_backlog_closes_nothing_and_resumes_with_every_partition():
    clock = new_clock("ab")
    for partition in "ab":
        read(clock, steady(0, 2.5), partition)
    fall_silent(clock, "ab")
    clock.settle(dict.fromkeys("ab", LONG_AFTER + HOUR))
    read(clock, steady(2.5, 30), "a", now=LONG_AFTER + HOUR)
    clock.settle({"b": LONG_AFTER + HOUR + SECOND})
    assert clock.open == BASE + 2


def test_the_wall_clock_closes_a_live_slice_and_not_the_empty_ones_after_it():
    clock = new_clock()
    for hour in steady(0, 1, each=30):
        read(clock, [hour], now=at(hour)[0] + SECOND)
    clock.settle({"a": at(1)[0] + GRACE - 1})
    assert clock.open == BASE
    clock.settle({"a": at(1)[0] + GRACE})
    assert clock.open == BASE + 1
    clock.settle({"a": at(50)[0]})
    assert clock.open == BASE + 1


def test_the_wall_clock_leaves_a_feed_alone_that_runs_minutes_behind():
    clock = new_clock()
    for hour in steady(0, 0.9, each=30):
        read(clock, [hour], now=at(hour)[0] + 5 * GRACE)
    clock.settle({"a": at(2)[0]})
    assert clock.open == BASE


def test_a_message_dated_now_before_or_amid_a_backlog_does_not_make_it_live():
    clock, now = new_clock(), at(1000.5)[0]
    read(clock, [1000.5], now=now)
    clock.settle({"a": now + SECOND})
    assert read(clock, steady(0, 2), now=now) == 0
    read(clock, [1000.5], now=now)
    clock.settle({"a": now + 5 * HOUR})
    assert (clock.first, clock.open) == (BASE, BASE + 1)


def test_a_single_live_message_has_its_slice_closed():
    clock = new_clock()
    read(clock, [0.5], now=at(0.5)[0])
    clock.settle({"a": at(1.5)[0]})
    assert (clock.first, clock.open) == (BASE, BASE + 1)
