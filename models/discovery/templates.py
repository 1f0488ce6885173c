"""Runs of words that many messages repeat: column titles, signatures, forms and spam."""

import numpy as np

from wordtide.models.arrays import Flags, Ints
from wordtide.models.compiled import compiled
from wordtide.models.discovery.corpus import BREAK

REPEATS = 5
AT_AN_EDGE = 4  # tokens in a run that opens or closes a message, if they are a third of it
ANYWHERE = 8
_BASE = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_PER_TOKEN = 8  # so that chance collisions never add up to REPEATS


def outside_templates(tokens: Ints, separators: Flags) -> Flags:
    """For each token, whether it lies in no repeated run.

    At a message's edge a shorter run counts if it ends in one of the `separators`, as in
    "Film Review:", or is the whole message.
    """
    original = np.ones(len(tokens), np.bool_)
    for step in (1, -1):
        ordered = np.ascontiguousarray(tokens[::step])
        original[::step] &= _unrepeated(ordered, separators, step == 1)
    return original


@compiled
def _unrepeated(tokens: Ints, separators: Flags, inner_runs: bool) -> Flags:
    """Runs are counted by their hashes in one pass, and struck out in a second."""
    counts = np.zeros(_SLOTS_PER_TOKEN * len(tokens) + 1, np.uint8)
    original = np.ones(len(tokens), np.bool_)
    for counting in (True, False):
        opening = closing = 0
        for place, token in enumerate(tokens):
            if token == BREAK:
                opening, closing = place, place + 1
                while closing < len(tokens) and tokens[closing] != BREAK:
                    closing += 1
                continue
            length = place - opening
            if length > ANYWHERE and not inner_runs:
                continue
            shortest = min(max(AT_AN_EDGE, (closing - opening + 1) // 3), ANYWHERE)
            if length < shortest and not (separators[token] or place + 1 == closing):
                continue
            first = opening if length < ANYWHERE else place + 1 - ANYWHERE
            slot = _hash(tokens[first : place + 1]) % np.uint64(len(counts))
            if counting:
                counts[slot] += counts[slot] < REPEATS
            elif counts[slot] == REPEATS:
                original[first : place + 1] = False
    return original


@compiled
def _hash(run: Ints) -> np.uint64:
    value = _BASE
    for token in run:
        value = (value ^ value >> np.uint64(29) ^ np.uint64(token)) * _BASE
    return value
