"""Finds a token's id from its characters, inside compiled code, where there are no strings."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.compiled import compiled

UNKNOWN = 0  # the id of any token outside the vocabulary, and of the watched word

SPACE, MARK, STOP, SYMBOL, DIGIT, LOWER, UPPER = range(7)  # kinds of character
APOSTROPHE = ord("'")
ANY_RUN = 1 << 30
ID_BITS = np.uint64((1 << 24) - 1)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def characters(texts: Sequence[str]) -> tuple[Ints, Ints, Ints]:
    """The texts end to end: lower-cased code points, their kinds, and each text's bounds."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.int32)
    folded, kinds = _character_tables()
    bounds = np.fromiter(chain([0], map(len, texts)), np.int64).cumsum()
    return folded.take(points, mode="clip"), kinds.take(points, mode="clip"), bounds


@cache
def _character_tables() -> tuple[Ints, Ints]:
    folded = np.arange(0x20001, dtype=np.int32)  # the last stands for all later ones
    every = folded.view("U1")
    kinds = np.where(folded < 0x2070, MARK, SYMBOL).astype(np.uint8)
    kinds[np.strings.isspace(every)] = SPACE
    kinds[np.strings.isalpha(every)] = LOWER
    kinds[np.strings.isdigit(every)] = DIGIT
    kinds[[ord(stop) for stop in ".,;:!?…"]] = STOP
    capitals = np.flatnonzero(np.strings.isupper(every) & (kinds == LOWER))
    kinds[capitals] = UPPER
    folded[capitals] = [ord(chr(capital).lower()[0]) for capital in capitals]
    folded[[0x60, 0xB4, 0x2018, 0x2019]] = APOSTROPHE  # as various keyboards type it
    folded[[0xFF01, 0xFF1F]] = ord("!"), ord("?")  # their wide forms
    return folded, kinds


@compiled
def table_of(symbols: Ints, bounds: Ints, ids: Ints) -> Ints:
    """An open-addressed table for sequences given end to end.

    A slot holds the id in its low bits and the hash in the rest, so that more of it stays cached.
    """
    size = 4
    while size < 2 * len(ids):
        size *= 2
    table = np.zeros(size, np.uint64)
    for i in range(len(ids)):
        state = _hash(symbols, bounds[i], bounds[i + 1], ANY_RUN)
        table[_slot(table, state)] = state & ~ID_BITS | np.uint64(ids[i])
    return table


@compiled
def find_hash(table: Ints, state: np.uint64) -> int:
    """The id of the sequence whose symbols `mix` has made into this state, or UNKNOWN."""
    return int(np.int64(table[_slot(table, state)] & ID_BITS))


@compiled
def find(table: Ints, symbols: Ints, first: int, last: int) -> int:
    """The id of exactly this sequence, or UNKNOWN."""
    return find_hash(table, _hash(symbols, first, last, ANY_RUN))


@compiled
def find_word(table: Ints, text: Ints, first: int, last: int) -> int:
    """Like `find`, but "goooood" is "good", "loooove" is "love" and "mum's" is "mum"."""
    found = find(table, text, first, last)
    if found != UNKNOWN:
        return found
    if last - first > 3 and text[last - 2] == APOSTROPHE:
        return find(table, text, first, last - 2)
    doubled = _hash(text, first, last, 2)
    if doubled == _hash(text, first, last, ANY_RUN):
        return UNKNOWN
    return find_hash(table, doubled) or find_hash(table, _hash(text, first, last, 1))


@compiled
def is_unspaced(character: int) -> bool:
    """Whether it is of a script that puts no spaces between words: Thai, Lao, Chinese, Japanese."""
    return 0xE00 <= character < 0xF00 or 0x3000 <= character < 0xA000


@compiled
def mix(state: np.uint64, symbol: int) -> np.uint64:
    """One step of a hash."""
    state = (state + np.uint64(symbol + 1)) * GOLDEN_RATIO
    return state ^ (state >> np.uint64(29))


@compiled
def _hash(symbols: Ints, first: int, last: int, longest_run: int) -> np.uint64:
    state, run = np.uint64(0), 0
    for i in range(first, last):
        run = run + 1 if i > first and symbols[i] == symbols[i - 1] else 1
        if run <= longest_run:
            state = mix(state, symbols[i])
    return state


@compiled
def _slot(table: Ints, state: np.uint64) -> int:
    mask = len(table) - 1
    slot = np.int64(state & ID_BITS) & mask
    while table[slot] and table[slot] ^ state > ID_BITS:
        slot = (slot + 1) & mask
    return int(slot)
