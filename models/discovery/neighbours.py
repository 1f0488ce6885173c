"""A name or a term brings its word a new neighbour, as "party" was to "tea"."""

import numpy as np

from wordtide.models.arrays import Floats, Ints
from wordtide.models.compiled import compiled
from wordtide.models.discovery.corpus import Corpus, Move, Uses, neighbours

EACH_SIDE = 2
FEWEST_OLD = 25
FEWEST_TOGETHER = 8
LEAST_SHARE = 0.08
LEAST_GROWTH = 10
# Past about so many uses a share is as good as known, and common words must not win on size alone.
ENOUGH_OLD, ENOUGH_NEW = 1000, 200
OUTSIDE_PEAK = 0.1  # of a lasting neighbour's uses, at least, fall outside its busiest period


def new_neighbours(corpus: Corpus, uses: Uses, totals: Floats, onsets: Ints) -> list[Move]:
    """For each word, the neighbour and the run of periods in which its share rose most."""
    moves, slots = [], np.zeros(len(corpus.content), np.int64)
    everything = totals.sum(axis=1, dtype=np.float64)
    for word, places in uses.by_word().items():
        others, together, alone = _count(corpus, places, slots)
        rise = _best_rise(together, alone, totals[:, others].T.copy(), everything, onsets)
        if rise[0] >= 0:
            moves.append(Move("neighbour", word, int(others[rise[0]]), *rise[1:]))
    return moves


@compiled
def log_likelihood_ratio(old_share: float, old: float, new_share: float, new: float) -> float:
    """Of two binomial shares against one, in so many old and new trials."""
    pooled = (old_share * old + new_share * new) / (old + new)
    return (old + new) * _entropy(pooled) - old * _entropy(old_share) - new * _entropy(new_share)


@compiled
def _entropy(share: float) -> float:
    if share <= 0 or share >= 1:
        return 0.0
    return float(-share * np.log(share) - (1 - share) * np.log1p(-share))


@compiled
def _count(corpus: Corpus, places: Ints, slots: Ints) -> tuple[Ints, Floats, Floats]:
    """A word's frequent neighbours, and its uses before each period: with each, and in all.

    `slots` is scratch space of zeros, and is left so.
    """
    found = np.zeros((len(places), 2 * EACH_SIDE + 1), np.int64)
    for use, place in enumerate(places):
        found[use, neighbours(corpus, place, EACH_SIDE, found[use]) :] = 0
    flat = found.ravel()
    for token in flat:
        slots[token] += token > 0
    others = np.unique(flat[slots[flat] >= FEWEST_TOGETHER])
    slots[flat] = 0
    slots[others] = np.arange(1, len(others) + 1)
    counts = np.zeros((len(others) + 1, corpus.periods[-1] + 2))
    for use, place in enumerate(places):
        counts[0, corpus.periods[place] + 1] += 1
        for token in found[use]:
            counts[slots[token], corpus.periods[place] + 1] += slots[token] > 0
    slots[others] = 0
    for period in range(1, counts.shape[1]):
        counts[:, period] += counts[:, period - 1]
    return others, counts[1:], counts[0]


@compiled
def _best_rise(
    together: Floats, alone: Floats, anywhere: Floats, everything: Floats, onsets: Ints
) -> tuple[int, int, int, float, float]:
    """The row of the neighbour, or -1, with its move's start, stop, strength and evidence."""
    best, periods = (-1, 0, 0, 0.0, 0.0), len(alone) - 1
    for row in range(len(together)):
        pairs, own = together[row], np.maximum(anywhere[row] - together[row], 0)
        for start in onsets:
            old, peak = alone[start], 0.0
            if old < FEWEST_OLD or pairs[start + 1] - pairs[start] < 2:
                continue
            for stop in range(start + 1, periods + 1):
                peak = max(peak, pairs[stop] - pairs[stop - 1])
                count, new = pairs[stop] - pairs[start], alone[stop] - old
                lasted = periods == 2 or count - peak >= max(3, OUTSIDE_PEAK * count)
                if count < max(FEWEST_TOGETHER, LEAST_SHARE * new) or not lasted:
                    continue
                # A word that became common elsewhere is a new neighbour to all.
                spread = (own[stop] - own[start]) / (everything[stop] - everything[start])
                spread = max(spread - own[start] / everything[start], 0)
                before, now = pairs[start] / old + 4 * EACH_SIDE * spread, count / new
                if now < LEAST_GROWTH * before:
                    continue
                capped = old / (1 + old / ENOUGH_OLD), new / (1 + new / ENOUGH_NEW)
                strength = log_likelihood_ratio(before, capped[0], now, capped[1])
                if strength > best[3]:
                    best = row, start, stop, strength, log_likelihood_ratio(before, old, now, new)
    return best
