"""Cuts the text around each use into tokens, and hides the watched word."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Flags, Ints
from wordtide.models.compiled import compiled
from wordtide.models.polarity.copies import AT, SLASH, fingerprints
from wordtide.models.polarity.lookup import (
    APOSTROPHE,
    DIGIT,
    LOWER,
    SPACE,
    STOP,
    SYMBOL,
    UNKNOWN,
    UPPER,
    characters,
    find,
    find_hash,
    find_word,
    is_unspaced,
    mix,
    table_of,
)

REACH = 240  # characters read on each side of the watched word
EXCLAMATION, QUESTION, COLON = map(ord, "!?:")
ID, SHOUTED, CLAUSE, WATCHED = range(4)  # what is recorded of each token


class Tokens(NamedTuple):
    """The tokens of many uses, end to end. Use i has those from bounds[i] to bounds[i + 1]."""

    bounds: Ints
    ids: Ints
    shouted: Flags
    clauses: Ints  # equal for tokens of one use with no stop between them
    marks: Ints  # how many "!" and how many "?" each use has
    prints: Ints  # each use's fingerprint


class Tokeniser:
    """Gives vocabulary[i] the id i. An entry with spaces is a phrase made of other entries."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        text, _, bounds = characters(vocabulary)
        self._words = table_of(text, bounds, np.arange(len(vocabulary)))
        phrases = {i: entry.split() for i, entry in enumerate(vocabulary) if " " in entry}
        text, _, bounds = characters([word for words in phrases.values() for word in words])
        parts = np.array([find(self._words, text, *span) for span in pairwise(bounds)], np.int32)
        bounds = np.array([0, *map(len, phrases.values())]).cumsum()
        self._phrases = table_of(parts, bounds, np.array(list(phrases), np.int64))
        self._longest = np.zeros(len(vocabulary), np.int64)  # of the phrases that an id opens
        np.maximum.at(self._longest, parts[bounds[:-1]], np.diff(bounds))

    def split(self, texts: Sequence[str], starts: Ints, ends: Ints, hidden: Ints) -> Tokens:
        """Hide the tokens from start to end wherever they recur, and the ids in `hidden`."""
        spans, places = _clip(texts, starts, ends)
        tables = self._words, self._phrases, self._longest
        text = characters(spans)
        return Tokens(*_split(*text, places, hidden, *tables), fingerprints(*text, places[0]))

    def ids(self, texts: Sequence[str]) -> Ints:
        """The ids of some short texts, end to end."""
        nowhere = np.zeros(len(texts), np.int32)
        return self.split(texts, nowhere, nowhere, nowhere[:0]).ids


def _clip(texts: Sequence[str], starts: Ints, ends: Ints) -> tuple[list[str], Ints]:
    spans, places = list(texts), np.array([starts, ends], np.int64)
    firsts, lasts = np.maximum(places[0] - REACH, 0), places[1] + REACH
    lengths = np.fromiter(map(len, spans), np.int64, len(spans))
    for i in np.flatnonzero((firsts > 0) | (lasts < lengths)).tolist():
        spans[i] = spans[i][firsts[i] : lasts[i]]
    return spans, places - firsts


@compiled
def _split(
    text: Ints,
    kinds: Ints,
    spans: Ints,
    places: Ints,
    hidden: Ints,
    words: Ints,
    phrases: Ints,
    longest: Ints,
) -> tuple[Ints, Ints, Flags, Ints, Ints]:
    bounds, marks = np.zeros(len(spans), np.int64), np.zeros((len(spans) - 1, 2), np.int64)
    found = np.empty((4, len(text)), np.int32)
    for use in range(len(spans) - 1):
        span, span_kinds = text[spans[use] : spans[use + 1]], kinds[spans[use] : spans[use + 1]]
        first = bounds[use]
        last = _scan(span, span_kinds, places[0, use], places[1, use], words, found, first)
        _hide(found[ID, first:last], found[WATCHED, first:last], hidden)
        bounds[use + 1] = _join_phrases(found, first, last, phrases, longest)
        exclamations = questions = 0
        for i in range(len(span)):
            exclamations += span[i] == EXCLAMATION
            questions += span[i] == QUESTION
        marks[use, 0], marks[use, 1] = exclamations, questions
    count = bounds[-1]
    return bounds, found[ID][:count], found[SHOUTED][:count] > 0, found[CLAUSE][:count], marks


@compiled
def _scan(
    text: Ints, kinds: Ints, start: int, end: int, words: Ints, found: Ints, count: int
) -> int:
    """Append one span's tokens to `found`, which holds `count`, and return the new count."""
    first = clause = 0
    while first < len(text):
        if kinds[first] == SPACE:
            first += 1
            continue
        # Most tokens are a known word before a space or a stop. The general way costs far more.
        last, state, lower, upper, stop = first, np.uint64(0), False, False, False
        while last < len(text) and kinds[last] >= DIGIT and not is_unspaced(text[last]):
            state = mix(state, text[last])
            lower |= kinds[last] == LOWER
            upper |= kinds[last] == UPPER
            last += 1
        stopped = last < len(text) and kinds[last] == STOP and text[last] != COLON
        after = last + stopped
        token = find_hash(words, state) if after == len(text) or kinds[after] == SPACE else UNKNOWN
        if token == UNKNOWN:
            last, token = _any_token(text, kinds, first, words)
            lower = upper = stopped = False
            for i in range(first, last):
                lower |= kinds[i] == LOWER
                upper |= kinds[i] == UPPER
                stop |= kinds[i] == STOP or kinds[i] == SYMBOL  # nobody negates an emoji
        clause += stop
        if token != UNKNOWN or kinds[first] >= DIGIT:
            found[ID, count], found[SHOUTED, count] = token, upper and not lower
            found[CLAUSE, count], found[WATCHED, count] = clause, first < end and last > start
            count += 1
        first, clause = last + stopped, clause + stopped
    return count


@compiled
def _any_token(text: Ints, kinds: Ints, first: int, words: Ints) -> tuple[int, int]:
    """The end and id of the token that starts at `first`."""
    last, token = first, UNKNOWN
    if first == 0 or kinds[first - 1] == SPACE:
        last, token = _whole_chunk(text, kinds, first, words)
    if last == first:
        last = _token_end(text, kinds, first)
        token = find_word(words, text, first, last)
    return last, token


@compiled
def _whole_chunk(text: Ints, kinds: Ints, first: int, words: Ints) -> tuple[int, int]:
    """The end and id of a handle, link, emoticon or hyphenated entry; else the end is `first`."""
    last, plain, link = first, True, False
    while last < len(text) and kinds[last] != SPACE and not is_unspaced(text[last]):
        plain &= kinds[last] >= DIGIT
        link |= last > first and text[last] == text[last - 1] == SLASH
        last += 1
    if plain:
        return first, UNKNOWN
    token = find(words, text, first, last)
    if token != UNKNOWN or link or text[first] == AT:
        return last, token
    while last > first and kinds[last - 1] == STOP:
        last -= 1
    token = find(words, text, first, last)
    return (first if token == UNKNOWN else last), token


@compiled
def _token_end(text: Ints, kinds: Ints, first: int) -> int:
    """A token is a word with its apostrophes, one emoji or symbol, or a run of punctuation.

    In a script without spaces it is one character, and words are found as phrases.
    """
    last = first + 1
    if is_unspaced(text[first]):
        return last
    if kinds[first] >= DIGIT:
        while last < len(text) and (
            (kinds[last] >= DIGIT and not is_unspaced(text[last]))
            or (text[last] == APOSTROPHE and last + 1 < len(text) and kinds[last + 1] >= LOWER)
        ):
            last += 1
    elif kinds[first] != SYMBOL:
        while last < len(text) and SPACE < kinds[last] < SYMBOL:
            last += 1
    return last


@compiled
def _hide(ids: Ints, watched: Ints, hidden: Ints) -> None:
    for i in range(len(ids)):
        token = ids[i]
        secret = watched[i] > 0
        for j in range(len(hidden)):
            secret |= hidden[j] == token
        if secret and token != UNKNOWN:
            for j in range(len(ids)):
                if ids[j] == token:
                    ids[j] = UNKNOWN


@compiled
def _join_phrases(found: Ints, first: int, last: int, phrases: Ints, longest: Ints) -> int:
    """Make one token of each phrase, the longest first, and return the new `last`."""
    ids, count = found[ID], first
    while first < last:
        token, length, state = ids[first], 1, np.uint64(0)
        for i in range(first, min(first + longest[token], last)):
            if ids[i] == UNKNOWN or found[CLAUSE, i] != found[CLAUSE, first]:
                break
            state = mix(state, ids[i])
            phrase = find_hash(phrases, state) if i > first else UNKNOWN
            if phrase != UNKNOWN:
                token, length = phrase, i + 1 - first
        found[ID, count] = token
        found[SHOUTED, count], found[CLAUSE, count] = found[SHOUTED, first], found[CLAUSE, first]
        first, count = first + length, count + 1
    return count
