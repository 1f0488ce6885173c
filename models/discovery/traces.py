"""Where in the text each of the screen's moves shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.discovery.corpus import BREAK, Corpus, Move, uses_of
from wordtide.models.discovery.screen import NEIGHBOUR_USES
from wordtide.models.discovery.substitutes import cues_of

NEAR = 6  # tokens on each side in which a move's neighbour is looked for again
FIXED_PLACE = 0.85  # of the uses at one distance from the message's edge make a column title
# So many new uses are marked where no one neighbour tells them apart. Fewer could be one phrase.
TELLING_SHARE, FEWEST_TELLING = 0.15, 30
SUSPECT_SHARE, FEWEST_SUSPECTS = 1 / 3, 200  # of a code word's old uses are kept


class Trace(NamedTuple):
    """`old`, `new` and `marked` are messages, by number.

    Of a code word, `old` and `new` have only the uses in contexts that suit the other word best.
    One bar serves both, so a test may compare them, and needs fewer uses to see a change.
    """

    old: Ints
    new: Ints
    marked: Ints  # the new ones that show the move best
    places: Ints  # of the word in those
    is_title: bool
    uses: tuple[int, int]  # before the move and during it, like the next
    tokens: tuple[int, int]  # of the whole stream

    @property
    def growth(self) -> float:
        return self.uses[1] / self.tokens[1] * self.tokens[0] / max(self.uses[0], 1)


def traces(corpus: Corpus, moves: Sequence[Move]) -> list[Trace]:
    donors = [move.other for move in moves if move.signal == "substitute"]
    words = np.unique(np.array([*donors, *(move.word for move in moves)], np.int64))
    corpus = corpus.first_uses()
    places = uses_of(corpus, words, corpus.totals()[-1], NEIGHBOUR_USES).by_word()
    breaks = np.flatnonzero(corpus.tokens == BREAK)
    periods = corpus.periods[breaks[1:]]
    return [_trace(corpus, move, places, breaks, periods) for move in moves]


def around(corpus: Corpus, places: Ints) -> tuple[Ints, Flags]:
    """A row of places with each of these in the middle, and whether they are of its message."""
    rows = np.clip(places[:, None] + np.arange(-NEAR, NEAR + 1), 0, len(corpus.tokens) - 1)
    is_break = corpus.tokens[rows] == BREAK
    crossed = is_break.cumsum(axis=1)
    return rows, (crossed == crossed[:, NEAR, None]) & ~is_break


def leaning(corpus: Corpus, places: Ints, towards: Ints, away: Ints) -> Floats:
    """For each use, the log odds by naive Bayes of its context, to which it does not itself add."""
    cues, unseen = cues_of(corpus, places), 1 / max(min(len(towards), len(away)), 1)

    def log_rates(others: Ints) -> Floats:
        known = np.sort(cues_of(corpus, others), axis=None)
        counts = np.searchsorted(known, cues, "right") - np.searchsorted(known, cues, "left")
        counts = np.maximum(counts - np.isin(places, others)[:, None], 0)
        rates: Floats = np.log(counts / max(len(others), 1) + unseen)
        return rates

    odds: Floats = ((log_rates(towards) - log_rates(away)) * (cues >= 0)).sum(axis=1)
    return odds


def _trace(corpus: Corpus, move: Move, uses: dict[int, Ints], breaks: Ints, periods: Ints) -> Trace:
    """`periods` has each message's."""
    places = uses[move.word]
    messages = np.searchsorted(breaks, places) - 1
    earlier, until = np.searchsorted(periods, [move.start, move.stop]).tolist()
    old, new = messages < earlier, (messages >= earlier) & (messages < until)
    sizes = (int(old.sum()), int(new.sum())), (breaks[earlier], breaks[until] - breaks[earlier])
    marked, telling = new, max(TELLING_SHARE * new.sum(), min(FEWEST_TELLING, new.sum() / 2))
    if move.signal == "neighbour":
        rows, inside = around(corpus, places)
        marked = new & (inside & (corpus.tokens[rows] == move.other)).any(axis=1)
    elif move.signal == "context":
        odds = leaning(corpus, places, places[new], places[old])
        marked = new & (odds >= _highest(odds[new], telling))
    elif move.signal == "substitute":
        odds = leaning(corpus, places, uses[move.other], places)
        bar = _highest(odds[old], max(SUSPECT_SHARE * old.sum(), FEWEST_SUSPECTS))
        marked = new & (odds >= max(_highest(odds[new], telling), bar))
        old, new = old & (odds >= bar), new & (odds >= bar)
    edges = places - breaks[messages], breaks[messages + 1] - places
    is_title = any(_share_of_commonest(edge[marked]) >= FIXED_PLACE for edge in edges)
    shown = messages[marked], places[marked]
    return Trace(messages[old], messages[new], *shown, is_title, *sizes)


def _highest(values: Floats, count: float) -> float:
    """The least of the `count` highest."""
    return float(np.sort(values)[-max(int(count), 1) :].min(initial=np.inf))


def _share_of_commonest(values: Ints) -> float:
    return float(np.bincount(values, minlength=1).max() / max(len(values), 1))
