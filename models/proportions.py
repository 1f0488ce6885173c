"""A share of a sample, with its uncertainty."""

from collections.abc import Collection
from math import sqrt

from wordtide.models.arrays import Ints

Z = 1.645  # for a 90% interval


def sampled_share(ranks: Collection[int], size: int) -> float:
    """What part of a whole its `size` lowest ranks are, if ranks are uniform over 64 bits."""
    return 1.0 if len(ranks) < size else max(max(ranks) / 2**64 + 0.5, 2**-64)


def stratified_share(hits: Ints, sampled: Ints, sizes: Ints) -> tuple[float, float, float]:
    """The share in all strata together, from a sample of each, and the ends of its interval.

    The interval is Wilson's, which holds for few hits or none, at Kish's effective sample size.
    """
    weights = sizes / sampled / sizes.sum()
    share, trials = min(float(weights @ hits), 1.0), float(1 / (weights**2 @ sampled))
    centre = (share * trials + Z**2 / 2) / (trials + Z**2)
    margin = Z * sqrt(trials * share * (1 - share) + Z**2 / 4) / (trials + Z**2)
    return share, max(centre - margin, 0.0), min(centre + margin, 1.0)
