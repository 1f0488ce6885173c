"""The sums of an open slice, and the interval of its mean score.

Scores are not independent: what the classifier learns from one use moves those that follow. Its
mean prediction follows the mean label like an exponential average with a memory of m labels. So,
for n scores f, of which k gave a correction c (zero for the others),

    Var(mean f) = [Var f + a (2 g Cov(f, c) + g^2 Var c)] / n.

Here g = t (1 - mean f^2) n / k carries the part t of a correction through tanh to all scores, and
a = 1 - (1 - exp(-k / m)) m / k is the part of that which the slice is long enough to feel.
"""

import numpy as np

from wordtide.models.arrays import Flags, Floats
from wordtide.models.compiled import compiled
from wordtide.models.polarity import moments
from wordtide.models.polarity.model import RATING_AS_OPINION
from wordtide.models.polarity.moments import SQUARES, SUM, WEIGHT

# Both were measured on steady streams.
FOLLOWS_LABELS = 45  # m
TAKEN_UP = 0.9  # t
SCORES, RATINGS, CORRECTIONS, PRODUCTS = range(4)


class Tally:
    """`sums` has a row of moments for each kind of value. Format 1 stored only the first two."""

    def __init__(self, sums: Floats | None = None) -> None:
        self.sums = np.zeros((4, 3))
        if sums is not None:
            self.sums[: len(sums)] = sums

    def add(self, scores: Floats, ratings: Floats, corrections: Floats, counted: Flags) -> None:
        _add(self.sums, scores, ratings, corrections, counted)

    def interval(self) -> tuple[float, float, float] | None:
        scores = self.sums[SCORES]
        return moments.interval(scores, self._learning_variance()) if scores[WEIGHT] else None

    def ratings_or(self, opinions: Floats, weights: Floats) -> Floats:
        """The moments of a sample's opinions, or if most uses were rated, of as many ratings."""
        scores, ratings = self.sums[[SCORES, RATINGS]]
        if ratings[WEIGHT] <= scores[WEIGHT] / 2:
            return moments.of(opinions, weights)
        scaled: Floats = ratings * min(weights.sum() / ratings[WEIGHT], 1)
        return scaled

    def _learning_variance(self) -> float:
        scores, _, corrections, products = self.sums
        count, taught = scores[WEIGHT], corrections[WEIGHT]
        if not taught:
            return 0.0
        mean = corrections[SUM] / count
        covariance = products[SUM] / count - mean * moments.mean(scores)
        variance = corrections[SQUARES] / count - mean**2
        gain = TAKEN_UP * (1 - scores[SQUARES] / count) * count / taught
        felt = 1 + np.expm1(-taught / FOLLOWS_LABELS) * FOLLOWS_LABELS / taught
        return max(float(felt * (2 * gain * covariance + gain**2 * variance)), 0.0)


@compiled
def _add(sums: Floats, scores: Floats, ratings: Floats, changes: Floats, counted: Flags) -> None:
    moments.add(sums[SCORES], scores[counted])
    moments.add(sums[RATINGS], RATING_AS_OPINION * ratings[counted])
    moments.add(sums[CORRECTIONS], changes[counted])
    moments.add(sums[PRODUCTS], (scores * changes)[counted])
