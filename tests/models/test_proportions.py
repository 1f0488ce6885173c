import numpy as np
import pytest
from scipy.stats import binomtest

from wordtide.models.proportions import stratified_share


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_one_stratum_gives_wilsons_interval(hits):
    expected = binomtest(hits, 20).proportion_ci(0.9, "wilson")
    found = stratified_share(np.array([hits]), np.array([20]), np.array([500]))
    assert found == pytest.approx((hits / 20, *expected), abs=1e-4)


def test_unequal_strata_are_covered_nine_times_in_ten():
    rng, truth = np.random.default_rng(0), np.array([0.2, 0.35, 0.3])
    sampled, sizes = np.array([30, 10, 60]), np.array([3000, 2000, 600])
    found = np.array(
        [stratified_share(rng.binomial(sampled, truth), sampled, sizes) for _ in range(2000)]
    )
    share = truth @ sizes / sizes.sum()
    assert found[:, 0].mean() == pytest.approx(share, abs=0.005)
    assert 0.87 < np.mean((found[:, 1] < share) & (share < found[:, 2])) < 0.93
