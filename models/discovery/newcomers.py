"""Words that the stream did not have before."""

import numpy as np

from wordtide.models.arrays import Floats, Ints
from wordtide.models.discovery.corpus import BREAK, Move
from wordtide.models.discovery.neighbours import OUTSIDE_PEAK

FEWEST_USES = 30
STRAY_USES = 2  # earlier ones, such as misprints, that do not make a word old


def newcomers(totals: Floats, onsets: Ints) -> list[Move]:
    """The evidence is -log P(every use falls after the onset), at an even rate."""
    periods, everything = len(totals) - 1, totals.sum(axis=1, dtype=np.float64)
    words = np.flatnonzero(totals[-1] >= FEWEST_USES)
    own = totals[:, words]
    starts = (own[1:] > STRAY_USES).argmax(axis=0)
    lasted = np.diff(own, axis=0).max(axis=0) <= (1 - OUTSIDE_PEAK) * own[-1]
    new = np.isin(starts, onsets) & (lasted | (periods == 2))
    words, starts = words[new], starts[new]
    later = totals[-1, words] - totals[starts, words]
    evidence = -later * np.log1p(-everything[starts] / everything[-1])
    rows = zip(words.tolist(), starts.tolist(), evidence.tolist(), strict=True)
    return [Move("newcomer", word, BREAK, start, periods, x, x) for word, start, x in rows]
