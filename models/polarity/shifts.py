"""Decides whether a word's polarity has moved to a new level.

Each function takes one row of moments for each slice, oldest first: `word` for the opinions of
the word's uses, and `mood` for those of the stream's other messages.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Floats, unit
from wordtide.models.polarity import moments
from wordtide.models.polarity.moments import WEIGHT

LEAST_SLICES_BEFORE, LEAST_SLICES_AFTER = 4, 3
LEAST_USES = 20  # on each side
# A word is tested at every close and at every cut, so chance has thousands of tries.
SAMPLING_ERRORS = 5.0
USUAL_SWINGS = 3.0
MOOD_ERRORS = 3.0
MOOD_GAIN = 1.5  # a word may feel the stream's mood more than the average message does

MOST_MOVERS = 5

MOST_COPIES = 3
COPY_COSINE = 0.9


class Rule(NamedTuple):
    least_change: float
    slides: bool  # whether the later half of the past may be left out, as a slide's middle


WORD = Rule(0.2, slides=False)
# A stream averages over many subjects, so it moves less than a word, and by chance far less.
STREAM = Rule(0.1, slides=True)


class Shift(NamedTuple):
    until: int  # the rows before this one are the old level
    cut: int  # the first row of the new level
    change: float  # what the mood does not account for
    mood_change: float


def find_shift(word: Floats, mood: Floats, rule: Rule, first_cut: int = 0) -> Shift | None:
    """The clearest change that is large, lasts until now, and is the word's own."""
    cuts = untils = np.arange(
        max(first_cut, LEAST_SLICES_BEFORE), len(word) - LEAST_SLICES_AFTER + 1
    )
    if rule.slides:
        untils = np.append(cuts, np.maximum(cuts // 2, LEAST_SLICES_BEFORE))
        cuts = np.tile(cuts, 2)
    sums = word.cumsum(axis=0)
    before, after = sums[untils - 1], word.sum(axis=0) - sums[cuts - 1]
    sizes = np.abs(moments.mean(after) - moments.mean(before))
    enough = np.minimum(before[:, WEIGHT], after[:, WEIGHT]) >= LEAST_USES
    clarity = sizes**2 / (1 / before[:, WEIGHT] + 1 / after[:, WEIGHT])
    order = np.argsort(-clarity, kind="stable")
    for i in order[(enough & (sizes >= rule.least_change))[order]]:
        if shift := _test(word, mood, int(untils[i]), int(cuts[i]), rule.least_change):
            return shift
    return None


def _test(word: Floats, mood: Floats, until: int, cut: int, least: float) -> Shift | None:
    before, after = word[:until].sum(axis=0), word[cut:].sum(axis=0)
    change = float(moments.mean(after) - moments.mean(before))
    direction = np.sign(change)
    mood_change, mood_variance = _mood_change(word[:, WEIGHT], mood, cut)
    # A word that holds still while the mood moves has not changed either.
    discount = MOOD_GAIN * max(direction * mood_change, 0)
    own = abs(change) - discount
    spread = max(moments.variance(before), moments.variance(after))
    doubt = (
        SAMPLING_ERRORS**2 * spread * (1 / before[WEIGHT] + 1 / after[WEIGHT])
        + USUAL_SWINGS**2 * _swing_variance(word[:cut])
        + MOOD_ERRORS**2 * mood_variance
    )
    if own < max(least, np.sqrt(doubt)):
        return None
    thirds = np.array([part.sum(axis=0) for part in np.array_split(word[cut:], 3)])
    lasts = (direction * (moments.mean(thirds) - moments.mean(before)) >= abs(change) / 2).all()
    return Shift(until, cut, float(direction * own), mood_change) if lasts else None


def _swing_variance(word: Floats) -> float:
    """How much slices differ beyond sampling error, as they do when topics come and go.

    This is a method-of-moments estimate around a straight line, so that a slow turn does not hide
    itself. It is not divided by the number of slices that changed: one topic can last for all.
    """
    total, weights = word.sum(axis=0), word[:, WEIGHT]
    deviations = moments.mean(word) - moments.mean(total)
    between = weights @ deviations**2
    within = moments.variance(total) - between / total[WEIGHT]
    times = np.arange(len(word)) - np.average(np.arange(len(word)), weights=weights)
    trend = (weights @ (times * deviations)) ** 2 / (weights @ times**2)
    excess = between - trend - (len(word) - 2) * within
    return float(max(excess, 0) / (total[WEIGHT] * (1 - 2 / len(word))))


def _mood_change(uses: Floats, mood: Floats, cut: int) -> tuple[float, float]:
    """The change and its variance. Slices count as they do for the word, if their mood is known."""
    weights = np.minimum(uses, mood[:, WEIGHT])
    if min(weights[:cut].sum(), weights[cut:].sum()) < LEAST_USES / 2:
        return 0.0, 0.0
    weights[:cut] /= -weights[:cut].sum()
    weights[cut:] /= weights[cut:].sum()
    variances = moments.variance(mood.sum(axis=0)) / np.maximum(mood[:, WEIGHT], 1)
    return float(weights @ moments.mean(mood)), float(weights**2 @ variances)


def largest_moves(sums: Floats, direction: int) -> list[tuple[int, float, float]]:
    """The words that moved furthest in a direction: each one's row, and its means before and now.

    `sums` is words x (before, now) x (weight, sum). A sampling error is taken off each move, so
    that a word with three uses does not lead by chance.
    """
    rows = np.flatnonzero((sums[:, :, WEIGHT] > 0).all(axis=1))
    means = moments.mean(sums[rows])
    errors = np.sqrt((moments.TYPICAL_VARIANCE / sums[rows, :, WEIGHT]).sum(axis=1))
    moves = direction * (means[:, 1] - means[:, 0]) - errors
    leading = [i for i in np.argsort(-moves, kind="stable")[:MOST_MOVERS] if moves[i] > 0]
    return [(int(rows[i]), float(means[i, 0]), float(means[i, 1])) for i in leading]


def voice_weights(vectors: Floats, authors: Sequence[str | None]) -> Floats:
    """Weights under which near-copies of a message, or one author's uses, count as a few."""
    directions = unit(vectors)
    copies = (directions @ directions.T > COPY_COSINE).sum(axis=1)
    by_author = Counter(authors)
    written = [by_author[author] if author else 1 for author in authors]
    weights: Floats = MOST_COPIES / np.maximum(np.maximum(copies, written), MOST_COPIES)
    return weights
