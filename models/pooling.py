"""The mean of several samples taken together, from each one's size, mean and 90% interval."""

import numpy as np

from wordtide.models.arrays import Floats
from wordtide.models.proportions import Z


def pooled(sizes: Floats, means: Floats, margins: Floats) -> tuple[float, float]:
    """The mean and its margin. Variance adds up within the samples and between them."""
    mean = np.average(means, weights=sizes)
    spread = np.average(sizes * margins**2 + (Z * (means - mean)) ** 2, weights=sizes)
    return float(mean), float(np.sqrt(spread / sizes.sum()))
