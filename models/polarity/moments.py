"""Means and their uncertainty, from sums that can be added across slices.

Moments are an array whose last axis is (weight, weighted sum, weighted sum of squares).
"""

import numpy as np

from wordtide.models.arrays import Floats
from wordtide.models.compiled import compiled

WEIGHT, SUM, SQUARES = range(3)
TYPICAL_VARIANCE = 0.25  # counts as two more scores, so a few that agree do not look certain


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


def interval(moments: Floats) -> tuple[float, float, float]:
    """The mean, and the ends of its 90% interval."""
    if not moments[WEIGHT]:
        return 0.0, -1.0, 1.0
    centre = float(mean(moments))
    margin = 1.645 * float(np.sqrt(variance(moments) / moments[WEIGHT]))
    return centre, max(centre - margin, -1.0), min(centre + margin, 1.0)
