"""The test takes most of discovery's time, so few of the screen's candidates reach it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wordtide.stream.discovery.candidates import Candidate

# Two moves are one event if they share so much of the smaller one's messages, and of the larger's.
OF_SMALLER, OF_LARGER = 0.5, 0.15


def worth_testing(candidates: Sequence[Candidate], most: int) -> list[Candidate]:
    """Of each event, the word that it took over most: "tea" and not "party".

    That word takes the turn of the event's first candidate.
    """
    groups = _by_event([one for one in candidates if _can_pass(one)])[:most]
    return [replace(max(group, key=_fitness), turn=group[0].turn) for group in groups]


def one_event(one: Candidate, other: Candidate) -> bool:
    if one.phrase and one.phrase == other.phrase:
        return True
    smaller, larger = sorted((one.trace.marked, other.trace.marked), key=len)
    shared = (larger[np.searchsorted(larger, smaller) % len(larger)] == smaller).sum()
    return bool(shared >= max(OF_SMALLER * len(smaller), OF_LARGER * len(larger)))


def _fitness(candidate: Candidate) -> tuple[bool, bool, float]:
    """An ordinary word with a past shows a change best."""
    return not candidate.is_name, candidate.move.signal != "newcomer", candidate.share


def _can_pass(candidate: Candidate) -> bool:
    """A code word's trial is the largest, and one that the screen hardly sees always fails it."""
    return candidate.is_code_word if candidate.move.signal == "substitute" else candidate.is_sure


def _by_event(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    groups: list[list[Candidate]] = []
    for candidate in candidates:
        if group := next((group for group in groups if one_event(group[0], candidate)), None):
            group.append(candidate)
        else:
            groups.append([candidate])
    return groups
