"""Text as one array of word numbers, and the places of each word in it."""

from typing import Literal, NamedTuple

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.compiled import compiled

BREAK = 0  # the token before and after each message
REACH = 12  # tokens within which a neighbour is looked for
OLD_PERIODS = 3  # before the first in which a change can be seen

Signal = Literal["neighbour", "context", "substitute", "newcomer"]


class Corpus(NamedTuple):
    """Messages in order of period. Periods count from 0, and none is empty."""

    tokens: Ints
    periods: Ints  # of each token
    original: Flags  # for each token, whether it stands outside any template
    content: Flags  # for each word, whether it is a content word

    def first_uses(self) -> "Corpus":
        """With only a word's first use in each message original, as for a watched word."""
        return self._replace(original=self.original & _firsts(self.tokens, len(self.content)))

    def totals(self) -> Floats:
        """(periods + 1, words): the original uses of each content word before each period."""
        return _totals(self).cumsum(axis=0, dtype=np.float32)


class Uses(NamedTuple):
    """The uses of `words[i]` are at `places[firsts[i] : firsts[i + 1]]`, in order."""

    words: Ints
    firsts: Ints
    places: Ints

    def by_word(self) -> dict[int, Ints]:
        return dict(zip(self.words.tolist(), np.split(self.places, self.firsts[1:]), strict=False))


class Move(NamedTuple):
    """A word was used otherwise in periods `start` to `stop - 1` than in all before them."""

    signal: Signal
    word: int
    other: int  # its new neighbour, the word whose place it took, or BREAK
    start: int
    stop: int
    strength: float  # orders the moves of one signal
    evidence: float  # the log-likelihood ratio against no change


def onsets(periods: int) -> Ints:
    """The periods in which a change may begin: with a past, and with time left to last."""
    return np.arange(min(OLD_PERIODS, max(periods - 2, 1)), max(periods - 1, min(periods, 2)))


def commonest(counts: Floats, fewest: int, most: int) -> Ints:
    """The `most` commonest words that have `fewest` uses or more."""
    words = np.argsort(-counts, kind="stable")[:most]
    return np.sort(words[counts[words] >= fewest])


def uses_of(corpus: Corpus, words: Ints, counts: Floats, most: int) -> Uses:
    """At most so many evenly spaced original uses of each word, of which there are `counts`."""
    firsts = np.append(0, np.minimum(counts[words], most).astype(np.int64).cumsum())
    return Uses(words, firsts, _places(corpus, counts.astype(np.int64), words, firsts))


@compiled
def neighbours(corpus: Corpus, place: int, each_side: int, found: Ints) -> int:
    """Put the nearest other content words in `found`, once each, and return how many there are."""
    count = 0
    for step in (-1, 1):
        at, taken = place + step, 0
        while corpus.tokens[at] != BREAK and taken < each_side and abs(at - place) < REACH:
            token = corpus.tokens[at]
            if corpus.content[token] and token != corpus.tokens[place]:
                taken += 1
                found[count] = token
                count += 1
                for earlier in range(count - 1):
                    count -= found[earlier] == token
            at += step
    return count


@compiled
def _firsts(tokens: Ints, words: int) -> Flags:
    is_first, latest = np.empty(len(tokens), np.bool_), np.full(words, -1)
    for place, token in enumerate(tokens):
        is_first[place] = latest[token] < latest[BREAK]
        latest[token] = place
    return is_first


@compiled
def _totals(corpus: Corpus) -> Floats:
    counts = np.zeros((corpus.periods[-1] + 2, len(corpus.content)), np.float32)
    for place, token in enumerate(corpus.tokens):
        counts[corpus.periods[place] + 1, token] += corpus.original[place] and corpus.content[token]
    return counts


@compiled
def _places(corpus: Corpus, counts: Ints, words: Ints, firsts: Ints) -> Ints:
    places = np.empty(firsts[-1], np.int32)
    slots, seen = np.full(len(counts), -1), np.zeros(len(words), np.int64)
    slots[words] = np.arange(len(words))
    for place, token in enumerate(corpus.tokens):
        slot = slots[token]
        if slot >= 0 and corpus.original[place]:
            room = firsts[slot + 1] - firsts[slot]
            places[firsts[slot] + seen[slot] * room // counts[token]] = place
            seen[slot] += 1
    return places
