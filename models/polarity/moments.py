"""Means and their uncertainty, from sums that can be added across slices.

Moments are an array whose last axis is (weight, weighted sum, weighted sum of squares).
"""

import numpy as np

from wordtide.models.arrays import Floats
from wordtide.models.compiled import compiled

WEIGHT, SUM, SQUARES = range(3)
TYPICAL_VARIANCE = 0.25  # counts as two more scores, so a few that agree do not look certain
FEW = 5


@compiled
def add(moments: Floats, values: Floats) -> None:
    """Add all but the NaNs, in order, so that the result does not depend on the batches."""
    for value in values:
        if not np.isnan(value):
            moments[WEIGHT] += 1
            moments[SUM] += value
            moments[SQUARES] += value * value


def of(values: Floats, weights: Floats | float = 1.0) -> Floats:
    """A NaN has no weight."""
    known, values = ~np.isnan(values), np.nan_to_num(values)
    return np.array([np.sum(known * weights * values**power) for power in range(3)])


def mean(moments: Floats) -> Floats:
    return moments[..., SUM] / np.maximum(moments[..., WEIGHT], 1e-9)


def variance(moments: Floats) -> Floats:
    """The variance of one value."""
    scatter = moments[..., SQUARES] - moments[..., SUM] * mean(moments)
    return (scatter + 2 * TYPICAL_VARIANCE) / (moments[..., WEIGHT] + 1)


def interval(moments: Floats, more_variance: float = 0.0) -> tuple[float, float, float]:
    """The mean, and the ends of Student's 90% interval.

    The typical variance helps only while values are few, or it would widen a calm word's interval.
    """
    from scipy.special import stdtrit

    count = moments[WEIGHT]
    if not count:
        return 0.0, -1.0, 1.0
    centre, imagined = float(mean(moments)), (FEW / max(count, FEW)) ** 2
    freedom = max(count - 1, 0) + imagined
    scatter = max(moments[SQUARES] - moments[SUM] * centre, 0) + imagined * TYPICAL_VARIANCE
    margin = float(stdtrit(freedom, 0.95) * np.sqrt((scatter / freedom + more_variance) / count))
    return centre, max(centre - margin, -1.0), min(centre + margin, 1.0)
