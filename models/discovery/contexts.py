"""A sense from another field brings many neighbours that its word never had, none of them often.

If a share q of a word's uses are new, a neighbour that it has c times falls among them every time
with chance q ** c. The signal is how far such neighbours outnumber that.
"""

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.compiled import compiled
from wordtide.models.discovery.corpus import Corpus, Move, Uses, neighbours

EACH_SIDE = 3
FEWEST_OLD, FEWEST_NEW = 60, 30
PRIOR = 0.1  # that a neighbour belongs to the new sense alone
MOST_SURPRISE = 5.0  # from one neighbour, which the other signal is there to see
TOGETHER = 2  # neighbours that tend to come as one, so that their evidence counts once
SHRINKAGE = 200  # neighbours; it keeps a rare word's share from winning by luck


def new_contexts(corpus: Corpus, uses: Uses, onsets: Ints) -> list[Move]:
    """For each word, the onset from which the greatest share of its neighbours is new to it."""
    moves, slots = [], np.zeros(len(corpus.content), np.int64)
    for word, places in uses.by_word().items():
        other, start, share, evidence = _best_onset(corpus, places, onsets, slots)
        if share > 0:
            stop = int(corpus.periods[-1]) + 1
            moves.append(Move("context", word, other, start, stop, share, evidence))
    return moves


@compiled
def _tally(corpus: Corpus, places: Ints, slots: Ints) -> tuple[Ints, Ints]:
    """A row for each neighbour: its token, count, and first and last period. And all, by period.

    `slots` is scratch space of zeros, and is left so.
    """
    rows, filled = np.zeros((2 * EACH_SIDE * len(places) + 1, 4), np.int64), 1
    found, totals = (
        np.zeros(2 * EACH_SIDE + 1, np.int64),
        np.zeros(corpus.periods[-1] + 1, np.int64),
    )
    for place in places:
        period = corpus.periods[place]
        for token in found[: neighbours(corpus, place, EACH_SIDE, found)]:
            if not slots[token]:
                slots[token], filled = filled, filled + 1
                rows[slots[token], 0], rows[slots[token], 2] = token, period
            rows[slots[token], 1] += 1
            rows[slots[token], 3] = period
            totals[period] += 1
    slots[rows[:filled, 0]] = 0
    return rows[:filled][rows[:filled, 1] > 1], totals


@compiled
def _best_onset(
    corpus: Corpus, places: Ints, onsets: Ints, slots: Ints
) -> tuple[int, int, float, float]:
    """The commonest new neighbour, the onset, the excess share and the evidence."""
    rows, totals = _tally(corpus, places, slots)
    rows = rows[(rows[:, 3] > rows[:, 2]) | (len(totals) == 2)]  # a one-period story has not lasted
    periods, counts, best = corpus.periods[places], rows[:, 1], (0, 0, 0.0, 0.0)
    for start in onsets:
        old, later = np.searchsorted(periods, start), totals[start:].sum()
        if old < FEWEST_OLD or len(places) - old < FEWEST_NEW or not len(rows) or not later:
            continue
        is_new = rows[:, 2] >= start
        chance = np.exp(np.maximum(counts * np.log(later / totals.sum()), -MOST_SURPRISE))
        share = (counts * (is_new - (later / totals.sum()) ** counts)).sum() / (later + SHRINKAGE)
        if share > best[2]:
            evidence = np.log(1 - PRIOR + PRIOR * is_new / chance).sum() / TOGETHER
            best = rows[(counts * is_new).argmax(), 0], start, share, evidence
    return best
