"""A code word stands where another word would, so it gains many of that word's contexts.

Each cue around a use (the token to its left, a content word nearby) votes for the words that it
usually accompanies. A cue's vote is shared among all the word's uses that have it. So a story,
which repeats a few cues, moves few votes, and a borrowed meaning moves many.
"""

from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.compiled import compiled
from wordtide.models.discovery.corpus import BREAK, Corpus, Move, Uses, neighbours

EACH_SIDE = 3
CUES = 1 << 21  # hashed, in four parts; the last is for content words nearby
VOTES_PER_CUE = 40
TRUST = 0.3  # in a word's own rate of a cue, beside the rate among all words
NEARBY_WEIGHT = 0.5  # a nearby word tells the topic more than it tells the word
PRIOR_SQUARES = 20.0  # keeps a handful of votes from looking sure
FEWEST_OLD, FEWEST_NEW = 60, 40
MOST_GROWTH = 2  # a word that itself took off gains votes from every context
_PART = CUES // 4


class Votes(NamedTuple):
    """Cue `c` gives `weights[i]` to `words[i]`, for i from `firsts[c]` to `firsts[c + 1]`."""

    firsts: Ints
    words: Ints  # as rows of `Uses.words`
    weights: Floats


def new_substitutes(corpus: Corpus, uses: Uses, totals: Floats, onsets: Ints) -> list[Move]:
    """For each word, the other word and the onset at which its mean vote rose most surely."""
    if not len(uses.words):
        return []
    votes, tally, moves = _votes(corpus, uses), np.zeros(CUES, np.int32), []
    steady = _steady(totals, uses.words, onsets)
    for row, (word, places) in enumerate(uses.by_word().items()):
        sums, squares, counts = _ballot(corpus, places, votes, tally, len(uses.words))
        sums[:, row] = 0
        other, start, z = _best_rise(sums, squares, counts, onsets, steady)
        if z > 0:
            other = int(uses.words[other])
            moves.append(Move("substitute", word, other, start, len(totals) - 1, z, z * z / 2))
    return moves


def _steady(totals: Floats, words: Ints, onsets: Ints) -> Flags:
    """(onsets, words): whether the word was about as common before as after."""
    everything, before = totals.sum(axis=1, keepdims=True), totals[onsets][:, words]
    old, new = everything[onsets], everything[-1] - everything[onsets]
    steady: Flags = (totals[-1, words] - before) * old <= MOST_GROWTH * before * new
    return np.ascontiguousarray(steady)


def _votes(corpus: Corpus, uses: Uses) -> Votes:
    """A weight is log(1 + TRUST * P(cue | word) / P(cue)), less one chance meeting."""
    overall, tally = np.zeros(CUES, np.int32), np.zeros(CUES, np.int32)
    parts = [_repeated(corpus, own, tally, overall) for own in uses.by_word().values()]
    cues, counts = (np.concatenate(some) for some in zip(*parts, strict=True))
    words = np.repeat(np.arange(len(parts), dtype=np.int32), [len(own) for own, _ in parts])
    lift = (counts - 1) / np.diff(uses.firsts)[words] * len(uses.places) / overall[cues]
    weights = np.log1p(TRUST * lift) * np.where(cues >= 3 * _PART, NEARBY_WEIGHT, 1)
    order = np.lexsort((-weights * np.sqrt(counts), cues))
    standing = np.arange(len(order)) - np.searchsorted(cues[order], cues[order])
    kept = order[standing < VOTES_PER_CUE]
    firsts = np.append(0, np.bincount(cues[kept], minlength=CUES).cumsum())
    return Votes(firsts.astype(np.int32), words[kept], weights[kept].astype(np.float32))


@compiled
def cues_of(corpus: Corpus, places: Ints) -> Ints:
    """A row for each use, filled up with -1. A function word also counts with the one beyond it."""
    cues = np.full((len(places), 2 * EACH_SIDE + 5), -1, np.int64)
    for use, place in enumerate(places):
        count = neighbours(corpus, place, EACH_SIDE, cues[use])
        for column in range(count):
            cues[use, column] = 3 * _PART + cues[use, column] % _PART
        cues[use, count] = -1
        for side, step in enumerate((-1, 1)):
            near = np.int64(corpus.tokens[place + step])
            cues[use, side - 4] = (2 * near + side) % _PART
            if near != BREAK and not corpus.content[near]:
                pair = (2 * near + side) * 1_000_003 + corpus.tokens[place + 2 * step]
                cues[use, side - 2] = _PART + pair % (2 * _PART - 1)
    return cues


@compiled
def _repeated(corpus: Corpus, places: Ints, tally: Ints, overall: Ints) -> tuple[Ints, Ints]:
    """The cues that these uses have twice or more, and how often. All are added to `overall`."""
    cues = cues_of(corpus, places).ravel()
    cues = cues[cues >= 0]
    repeated, count = np.empty(len(cues), np.int32), 0
    for cue in cues:
        overall[cue] += 1
        tally[cue] += 1
        repeated[count] = cue
        count += tally[cue] == 2
    counts = tally[repeated[:count]]
    tally[cues] = 0
    return repeated[:count].copy(), counts


@compiled
def _ballot(
    corpus: Corpus, places: Ints, votes: Votes, tally: Ints, words: int
) -> tuple[Floats, Floats, Floats]:
    """Before each period: the sum of the uses' votes for each word, of their squares, and of 1."""
    cues, periods = cues_of(corpus, places), corpus.periods[-1] + 1
    present = cues.ravel()[cues.ravel() >= 0]
    for cue in present:
        tally[cue] += 1
    sums = np.zeros((periods + 1, words), np.float32)
    squares, counts, own = np.zeros_like(sums), np.zeros(periods + 1), np.zeros(words, np.float32)
    named = np.empty(cues.shape[1] * VOTES_PER_CUE, np.int32)
    for use, place in enumerate(places):
        after, filled = corpus.periods[place] + 1, 0
        counts[after] += 1
        for cue in cues[use]:
            if cue >= 0:
                part = np.float32(1 / tally[cue])
                for vote in range(votes.firsts[cue], votes.firsts[cue + 1]):
                    named[filled] = word = votes.words[vote]
                    filled += own[word] == 0
                    own[word] += part * votes.weights[vote]
        for word in named[:filled]:
            sums[after, word] += own[word]
            squares[after, word] += own[word] ** 2
            own[word] = 0
    tally[present] = 0
    for period in range(periods):
        sums[period + 1] += sums[period]
        squares[period + 1] += squares[period]
    return sums, squares, counts.cumsum()


@compiled
def _best_rise(
    sums: Floats, squares: Floats, counts: Floats, onsets: Ints, steady: Flags
) -> tuple[int, int, float]:
    """The largest z of a two-sample test, by the pooled variance or Welch's, whichever is more."""
    best = 0, 0, 0.0
    for row, start in enumerate(onsets):
        old, new = counts[start], counts[-1] - counts[start]
        if old < FEWEST_OLD or new < FEWEST_NEW:
            continue
        for word in range(sums.shape[1]):
            rise = (sums[-1, word] - sums[start, word]) / new - sums[start, word] / old
            if rise > 0 and steady[row, word]:
                early, whole = squares[start, word], squares[-1, word]
                apart = early / old**2 + (whole - early) / new**2
                variance = max(whole / (old * new), apart) + PRIOR_SQUARES / (old * new)
                if rise**2 > best[2] ** 2 * variance:
                    best = word, start, rise / np.sqrt(variance)
    return best
