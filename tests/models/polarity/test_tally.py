import random

import numpy as np
import pytest
from scipy import stats

from tests.stream.tracking.test_polarity import sentence
from wordtide.models.polarity import moments
from wordtide.models.polarity.model import PolarityModel
from wordtide.models.polarity.reader import Reader, Readings
from wordtide.models.polarity.tally import Tally

USES = 1_500_000


@pytest.fixture(scope="module", params=["opinions", "ratings"])
def steady_stream(request, resources):
    """The scores, ratings and corrections of uses that are drawn from one fixed population."""
    words, rng = random.Random(0), np.random.default_rng(0)
    model = PolarityModel(["gnarly"], reader := Reader(resources.vectors))
    population = reader.read_whole([sentence(words, 0.65) for _ in range(3000)])
    stars = np.clip(np.rint(2 * population.opinions + rng.normal(0, 1, 3000)) / 2, -1, 1)
    parts = []
    for drawn in rng.integers(3000, size=(USES // 20_000 + 1, 20_000)):
        ratings = stars[drawn] if request.param == "ratings" else np.full(len(drawn), np.nan)
        readings = Readings(*(column[drawn] for column in population))
        scores, corrections = model.lesson(readings, ratings, np.ones(len(drawn), bool))
        parts.append([scores, ratings, corrections])
    return np.hstack(parts[1:])


@pytest.mark.parametrize("uses", [20, 100, 1000, 10_000])
def test_nine_intervals_in_ten_hold_the_long_run_mean(steady_stream, uses):
    truth, held = steady_stream[0].mean(), []
    for first in range(0, min(USES - uses, 2000 * uses), min(uses, 1000)):
        tally = Tally()
        tally.add(*steady_stream[:, first : first + uses], np.ones(uses, bool))
        _, low, high = tally.interval()
        held.append(low < truth < high)
    assert 0.87 <= np.mean(held) <= 0.93


@pytest.mark.parametrize("spread", [0.2, 0.7])
def test_the_interval_of_independent_values_is_students(spread):
    values = np.random.default_rng(0).normal(0, spread, 30)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.9)
    assert moments.interval(moments.of(values))[1:] == pytest.approx(expected, abs=1e-3)


def test_a_few_scores_that_agree_do_not_look_certain():
    _, low, high = moments.interval(moments.of(np.full(3, 0.5)))
    assert high - low > 0.5


def test_the_sums_of_format_1_carry_on():
    tally = Tally(np.array([[2, 1.0, 0.5], [0, 0, 0]]))
    tally.add(np.array([-0.4]), np.array([np.nan]), np.array([0.1]), np.array([True]))
    assert tally.interval()[0] == pytest.approx(0.2)
