"""Finds near-copies as they arrive, so that a flood of one sentence counts about once.

A fingerprint is the set of the words around a use, hashed into 256 bits. It leaves out numbers,
handles, links, hashtags and emoji. Any other padding changes one bit for each word added.
"""

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints, State
from wordtide.models.compiled import compiled
from wordtide.models.polarity.lookup import DIGIT, LOWER, SPACE, is_unspaced, mix

BLOCKS = 4  # of 64 bits
SIDE, ALIKE = BLOCKS, BLOCKS + 1  # what else is remembered of an original
MOST_WORDS = 40  # more would fill the bits, and unrelated uses would share many
FEWEST_WORDS = 3  # with fewer, the hashtags are the message
SHARED = 0.7  # of the longer one's words
BY_CHANCE = 2
REMEMBERED = 256
AT, HASH, SLASH = map(ord, "@#/")


class Copies:
    """Remembers the latest originals. A use is compared with those before it, one by one.

    Short messages can be alike by chance, so the first two uses that only resemble an original
    count too. The next ones do not, nor does any with the very same words.
    """

    def __init__(self, state: State | None = None) -> None:
        self._known = np.zeros((BLOCKS + 2, REMEMBERED), np.uint64)
        self._count = np.zeros(1, np.int64)
        if state:
            self._known[:, : state["known"].shape[1]] = state["known"]
            self._count[:] = state["count"]

    def originals(self, prints: Ints, leanings: Floats) -> Flags:
        """Uses that lean different ways are never copies, as "I love it" and "I hate it" show."""
        return _originals(prints, leanings, self._known, self._count)

    def state(self) -> State:
        return {"known": self._known[:, : self._count[0]].copy(), "count": self._count.copy()}


@compiled
def _originals(prints: Ints, leanings: Floats, known: Ints, count: Ints) -> Flags:
    flags = np.ones(len(prints), np.bool_)
    for use in range(len(prints)):
        side = np.uint64(1 + (leanings[use] > 0) - (leanings[use] < 0))
        like = _most_alike(prints[use], side, known, min(count[0], REMEMBERED))
        if like < 0:
            slot = count[0] % REMEMBERED
            for block in range(BLOCKS):
                known[block, slot] = prints[use, block]
            known[SIDE, slot], known[ALIKE, slot] = side, 0
            count[0] += 1
        elif known[ALIKE, like] == BY_CHANCE or (known[:BLOCKS, like] == prints[use]).all():
            flags[use] = False
        else:
            known[ALIKE, like] += 1
    return flags


@compiled
def _most_alike(own: Ints, side: np.uint64, known: Ints, held: int) -> int:
    """The column of the original that shares most words, if it shares enough; else -1."""
    a, b, c, d = own[0], own[1], own[2], own[3]
    like, needed = -1, int(np.ceil(SHARED * _size(a, b, c, d)))
    for i in range(held):
        e, f, g, h = known[0, i], known[1, i], known[2, i], known[3, i]
        shared = _size(a & e, b & f, c & g, d & h)
        if shared >= needed and known[SIDE, i] == side and shared >= SHARED * _size(e, f, g, h):
            like, needed = i, shared + 1
    return like


@compiled
def _size(a: int, b: int, c: int, d: int) -> int:
    return _bits(a) + _bits(b) + _bits(c) + _bits(d)


@compiled
def _bits(block: int) -> int:
    """The compiler knows this idiom, and makes one instruction of it."""
    count, rest = 0, np.uint64(block)
    while rest:
        rest &= rest - np.uint64(1)
        count += 1
    return count


@compiled
def fingerprints(text: Ints, kinds: Ints, spans: Ints, starts: Ints) -> Ints:
    """Use i is the text from spans[i] to spans[i + 1], and has its word at starts[i] in that."""
    prints, bits = np.zeros((len(starts), BLOCKS), np.uint64), np.empty(len(text), np.uint8)
    for use in range(len(starts)):
        own, own_kinds = text[spans[use] : spans[use + 1]], kinds[spans[use] : spans[use + 1]]
        count, before = _hash_words(own, own_kinds, starts[use], False, bits)
        if count < FEWEST_WORDS:
            count, before = _hash_words(own, own_kinds, starts[use], True, bits)
        first = max(min(before - MOST_WORDS // 2, count - MOST_WORDS), 0)
        for bit in bits[first : min(first + MOST_WORDS, count)]:
            prints[use, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    return prints


@compiled
def _hash_words(text: Ints, kinds: Ints, start: int, tags: bool, bits: Ints) -> tuple[int, int]:
    """Fill `bits`; return how many words there are, and how many of them precede `start`.

    A word is the letters between two spaces. In scripts without spaces it is a pair of characters.
    """
    count = before = 0
    word, previous, skipped = np.uint64(0), np.uint64(0), False
    for i in range(len(text) + 1):
        if i == start:
            before = count
        if i == len(text) or kinds[i] == SPACE or is_unspaced(text[i]):
            if word and not skipped:
                bits[count] = word >> np.uint64(56)
                count += 1
            word, skipped = np.uint64(0), False
            if i < len(text) and kinds[i] >= LOWER:
                word, previous = mix(previous, text[i]), mix(word, text[i])
        elif kinds[i] >= LOWER:
            skipped |= i > 0 and kinds[i - 1] == DIGIT  # a code such as x7f3k
            word = mix(word, text[i])
        else:
            skipped |= text[i] == SLASH and i > 0 and text[i - 1] == SLASH
            skipped |= not word and (text[i] == AT or (text[i] == HASH and not tags))
    return count, before
