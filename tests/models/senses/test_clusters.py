import numpy as np
import pytest
from scipy.stats import binom

from wordtide.models.senses.clusters import agreement, log_ratios


@pytest.mark.parametrize("recent", [12, 17, 20])
def test_log_ratio_is_binomial_against_a_doubled_share(recent):
    null = 2 * 0.25 / (2 * 0.25 + 0.75)
    expected = binom.logpmf(recent, 20, recent / 20) - binom.logpmf(recent, 20, null)
    assert log_ratios(np.array(recent), np.array(20), np.array(0.25)) == pytest.approx(expected)


def test_a_cluster_that_less_than_doubled_has_no_evidence():
    assert log_ratios(np.array(7), np.array(20), np.array(0.25)) == pytest.approx(0)


def test_agreement_is_the_discriminant_of_all_other_uses():
    rng = np.random.default_rng(0)
    points, weights, recent = rng.normal(size=(30, 5)), rng.random(30), np.arange(30) >= 20
    votes = weights * (recent - np.average(recent, weights=weights))
    expected = [
        points[use] @ np.delete(votes[:, None] * points, use, 0).sum(0) for use in range(30)
    ]
    assert agreement(points, weights, recent) == pytest.approx(expected)
