import numpy as np
import pytest
from scipy.stats import binom

from wordtide.models.senses.arrival import LEAST_RISE, Arrival, doubt


def onsets(uses, messages, authors=(0,)):
    arrival, found = Arrival({}), []
    for number, counts in enumerate(zip(uses, messages, strict=True)):
        arrival.add(number, *counts)
        found.append(arrival.onset(np.array(authors)))
        arrival = Arrival(arrival.state())
    return [(number, onset) for number, onset in enumerate(found) if onset is not None]


def test_doubt_is_a_binomial_tail():
    before, after = np.array([[0, 2, 900, 6.0]]), np.array([[6, 9, 100, 1], [7, 8, 200, 1.0]])
    assert doubt(before, after) == pytest.approx(binom.cdf(2, 19, 900 / (900 + LEAST_RISE * 300)))


def test_a_word_arrives_once_when_it_has_lasted_two_slices():
    assert onsets([0] * 8 + [20] * 5, [1000] * 13) == [(9, 8)]


def test_a_word_that_only_grows_with_the_stream_has_not_arrived():
    assert onsets([0] * 8 + [20] * 5, [5] * 8 + [1000] * 5) == []


def test_a_word_with_a_history_has_not_arrived():
    assert onsets([3] * 8 + [90] * 5, [1000] * 13) == []


def test_one_authors_word_has_not_arrived():
    assert onsets([0] * 8 + [20] * 5, [1000] * 13, authors=[7] * 20) == []
