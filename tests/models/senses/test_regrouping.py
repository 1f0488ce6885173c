import numpy as np
import pytest

from wordtide.models.arrays import unit
from wordtide.models.senses.regrouping import agreement


def test_agreement_from_products_of_sums_is_the_cosine_of_the_differences_of_means():
    sizes = np.array([3, 10, 40])
    context, word = np.random.default_rng(0).normal(size=(2, 3, 16)) * sizes[:, None]
    found = agreement(context @ context.T, word @ word.T, word @ context.T, np.outer(sizes, sizes))
    for first, second in [(0, 1), (0, 2), (2, 1)]:
        moves = [unit(s[first] / sizes[first] - s[second] / sizes[second]) for s in (context, word)]
        assert found[first, second] == pytest.approx(np.dot(*moves))
