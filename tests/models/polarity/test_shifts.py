import numpy as np
import pytest

from wordtide.models.polarity import moments
from wordtide.models.polarity.history import History
from wordtide.models.polarity.shifts import STREAM, voice_weights


def alerts(levels, uses=100, moods=None, swing=0.0, seed=0, upgrade=None):
    """The slices, and directions, of the alerts for a word whose opinions follow `levels`."""
    rng, history, found = np.random.default_rng(seed), History(window=24), []
    for number, level in enumerate(levels):
        opinions = rng.normal(level + swing * rng.normal(), 0.45, rng.poisson(uses))
        mood = rng.normal(0 if moods is None else moods[number], 0.45, 150)
        if len(opinions):
            sums = moments.of(opinions)
            history.add(number, sums, sums, moments.of(mood), opinions)
            if turn := history.turn():
                found.append((number, int(np.sign(turn.shift.change))))
            state = history.state()
            if number + 1 == upgrade:
                del state["upgraded"]
            history = History(window=24, state=state)
    return found


@pytest.mark.parametrize("uses", [1, 10, 150])
@pytest.mark.parametrize("swing", [0, 0.08])
def test_a_steady_word_is_quiet_for_500_slices(uses, swing):
    assert [alerts([0.2] * 500, uses, swing=swing, seed=seed) for seed in range(3)] == [[]] * 3


def test_wide_swings_from_slice_to_slice_hardly_ever_alert():
    streams = [alerts([0.2] * 500, uses, swing=0.15, seed=1) for uses in (1, 10, 40, 150)]
    assert sum(map(len, streams)) <= 1


def test_a_step_alerts_once_on_its_third_slice_and_again_when_it_is_undone():
    assert alerts([-0.3] * 30 + [0.3] * 100 + [-0.3] * 30) == [(32, 1), (132, -1)]


@pytest.mark.parametrize("length", [10, 40, 80, 160])
def test_a_gradual_turn_alerts_once(length):
    [(number, direction)] = alerts([0.4] * 30 + [*np.linspace(0.4, -0.4, length)] + [-0.4] * 100)
    assert 30 < number < 30 + length + 3
    assert direction == -1


def test_a_further_step_the_same_way_is_news_once_the_level_has_settled():
    assert alerts([0.5] * 30 + [0] * 80 + [-0.5] * 30) == [(32, -1), (112, -1)]


@pytest.mark.parametrize("length", [1, 2])
def test_a_passing_outburst_is_quiet(length):
    assert alerts([0.3] * 30 + [-0.9] * length + [0.3] * 30) == []


def test_a_certain_but_small_change_is_quiet():
    assert alerts([0] * 30 + [0.12] * 30, uses=5000) == []


def test_a_change_of_mood_is_not_a_change_in_the_word():
    step = np.repeat([0.3, -0.3], 30)
    assert alerts(step, moods=step) == []
    assert alerts(np.zeros(60), moods=step) == []
    assert alerts(step, moods=-step) == [(32, -1)]


def test_a_step_that_an_upgrade_from_format_1_could_cause_is_no_news():
    assert alerts([0.4] * 30 + [0.1] * 30) == [(32, -1)]
    assert alerts([0.4] * 30 + [0.1] * 30 + [-0.3] * 5, upgrade=30) == [(62, -1)]
    assert alerts([0.4] * 30 + [-0.3] * 5, upgrade=30) == [(32, -1)]


def test_copies_and_one_authors_uses_count_as_three():
    vectors = np.vstack([np.eye(20), np.tile(np.ones(20), (30, 1))])
    weights = voice_weights(vectors, ["ann"] * 10 + [None] * 40)
    assert [part.sum() for part in np.split(weights, [10, 20])] == pytest.approx([3, 10, 3])


def stream_alerts(levels, swing=0.0, seed=0):
    rng, history, found = np.random.default_rng(seed), History(24, rule=STREAM), []
    for number, level in enumerate(levels):
        opinions = rng.normal(level + swing * rng.normal(), 0.5, 300)
        history.add(number, moments.of(opinions), moments.of(opinions), np.zeros(3), opinions)
        found += [number] * bool(history.turn())
    return found


@pytest.mark.parametrize("swing", [0, 0.05])
def test_a_steady_stream_is_quiet_for_500_slices(swing):
    assert stream_alerts([0.1] * 500, swing) == []


def test_a_stream_with_a_daily_cycle_is_quiet():
    assert stream_alerts(0.05 * np.sin(np.arange(500) * np.pi / 12)) == []


@pytest.mark.parametrize(("steady", "sliding"), [(1, 14), (4, 16), (40, 60)])
def test_a_slide_too_shallow_to_pass_for_a_step_alerts_once(steady, sliding):
    [number] = stream_alerts([0.1] * steady + [*np.linspace(0.1, -0.12, sliding)] + [-0.12] * 2)
    assert number > steady + sliding / 3
