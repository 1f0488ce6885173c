"""All four signals over the whole vocabulary, and where each move shows in the text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.discovery import neighbours, substitutes
from wordtide.models.discovery.contexts import new_contexts
from wordtide.models.discovery.corpus import BREAK, Corpus, Move, commonest, uses_of
from wordtide.models.discovery.newcomers import newcomers

# How many words each signal reads, and how many uses of each.
NEIGHBOUR_WORDS, NEIGHBOUR_USES = 50_000, 20_000
SUBSTITUTE_WORDS, SUBSTITUTE_USES = 5000, 4000
# Evidence that hardly a word reaches when the dates of a corpus are shuffled.
BEYOND_CHANCE = {"neighbour": 14.0, "context": 4.5, "substitute": 7.0, "newcomer": 14.0}
NEAR = 5  # tokens on each side in which a move's neighbour is looked for again
LONGEST_GAP = 3  # tokens within a phrase, as in "chain-of-thought"
MOSTLY = 0.7
FIXED_PLACE = 0.85  # of the uses at one distance from the message's edge make a column title
_NO_PHRASES: Ints = np.empty((0, 0), np.int64)


class Trace(NamedTuple):
    """Where a move shows. `old`, `new` and `marked` are messages, by number."""

    old: Ints
    new: Ints
    marked: Ints  # the new ones that have the neighbour; all of them if there is none
    phrases: Ints  # rows of places from word to neighbour, if these mostly stand the same way
    is_title: bool
    growth: float  # of the word's uses per message


def screen(corpus: Corpus, onsets: Ints) -> list[Move]:
    """Each word's strongest move by each signal, whether or not it is beyond chance."""
    return _by_substitutes(corpus, onsets) + _by_messages(corpus.first_uses(), onsets)


def _by_substitutes(corpus: Corpus, onsets: Ints) -> list[Move]:
    totals, fewest = corpus.totals(), substitutes.FEWEST_OLD + substitutes.FEWEST_NEW
    words = commonest(totals[-1], fewest, SUBSTITUTE_WORDS)
    uses = uses_of(corpus, words, totals[-1], SUBSTITUTE_USES)
    return substitutes.new_substitutes(corpus, uses, totals, onsets)


def _by_messages(corpus: Corpus, onsets: Ints) -> list[Move]:
    """These signals count, and a text that repeats itself is still one witness."""
    totals, fewest = corpus.totals(), neighbours.FEWEST_OLD + neighbours.FEWEST_TOGETHER
    words = commonest(totals[-1], fewest, NEIGHBOUR_WORDS)
    uses = uses_of(corpus, words, totals[-1], NEIGHBOUR_USES)
    moves = neighbours.new_neighbours(corpus, uses, totals, onsets)
    return moves + new_contexts(corpus, uses, onsets) + newcomers(totals, onsets)


def is_beyond_chance(move: Move) -> bool:
    return move.evidence >= BEYOND_CHANCE[move.signal]


def traces(corpus: Corpus, moves: Sequence[Move]) -> list[Trace]:
    words, corpus = (
        np.unique(np.array([move.word for move in moves], np.int64)),
        corpus.first_uses(),
    )
    places = uses_of(corpus, words, corpus.totals()[-1], NEIGHBOUR_USES).by_word()
    breaks = np.flatnonzero(corpus.tokens == BREAK)
    return [_trace(corpus, move, places[move.word], breaks) for move in moves]


def _trace(corpus: Corpus, move: Move, places: Ints, breaks: Ints) -> Trace:
    periods, messages = corpus.periods[places], np.searchsorted(breaks, places) - 1
    new = (periods >= move.start) & (periods < move.stop)
    marked, phrases = new.copy(), _NO_PHRASES
    if move.signal == "neighbour":
        first, last = breaks[messages[new], None], breaks[messages[new] + 1, None]
        around = corpus.tokens[np.clip(places[new, None] + np.arange(-NEAR, NEAR + 1), first, last)]
        marked[new] = (around == move.other).any(axis=1)
        phrases = _phrases(around[marked[new]], places[marked], move.other)
    edges = places - breaks[messages], breaks[messages + 1] - places
    is_title = any(_share_of_commonest(edge[marked]) >= FIXED_PLACE for edge in edges)
    old = messages[periods < move.start]
    earlier, until = np.searchsorted(corpus.periods[breaks[1:]], [move.start, move.stop])
    growth = new.sum() / (until - earlier) * earlier / max(len(old), 1)
    return Trace(old, messages[new], messages[marked], phrases, is_title, float(growth))


def _phrases(around: Ints, places: Ints, other: int) -> Ints:
    """`around` has a row of tokens for each of the places, with the word in the middle."""
    column = int((around == other).sum(axis=0).argmax())
    first, last = sorted((column, NEAR))
    holds, steps = around[:, column] == other, np.arange(first, last + 1) - NEAR
    if len(around) and holds.mean() >= MOSTLY and last - first <= LONGEST_GAP + 1:
        runs, counts = np.unique(around[holds, first : last + 1], axis=0, return_counts=True)
        is_usual = (around[:, first : last + 1] == runs[counts.argmax()]).all(axis=1)
        if is_usual.mean() > 0.5:
            return places[is_usual, None] + steps
    return _NO_PHRASES


def _share_of_commonest(values: Ints) -> float:
    return float(np.bincount(values, minlength=1).max() / max(len(values), 1))
