"""Which slice a stream has reached, judged from dates of which some are wrong.

Each message votes, and the further a move would go, the more votes it needs.
"""

from collections.abc import Sequence

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.compiled import compiled

# The quorum for a step of one slice is one in 200 of a slice's messages, within these limits.
# A jump needs that for each slice crossed, and at least half a slice's messages.
FEWEST_VOTES, MOST_VOTES, MESSAGES_PER_VOTE = 3, 1000, 200
# Dates that keep advancing from slice to slice behave like a stream, and not like a mistake.
# Once they have done so this often, no gap costs more than so many steps.
STEADY_CLIMBS, STEADY_STEPS = 2, 6

REACHED, VOTES, NEAREST, TRAFFIC, LAST_TRAFFIC, DOUBTS, FARTHEST, CLIMBS, VOUCHED = range(9)


def new_tally(*leading: int) -> Ints:
    """A tally whose first entries are given, and whose others are zero."""
    return np.array([*leading, *[0] * (VOUCHED + 1 - len(leading))])


@compiled
def vote(tally: Ints, ticks: Ints, window: int, current: int) -> int:
    """Count votes until the slice reached changes, and return how many messages that took.

    A message dated beyond the slice reached votes to move on, and one within the window cancels
    such a vote. A quorum moves the tally to the nearest slice that was voted for. One that was
    led far ahead of the stream's `current` slice comes back when its messages do.
    """
    for index, tick in enumerate(ticks):
        if tick >= tally[REACHED] - 1:
            tally[DOUBTS] = max(tally[DOUBTS] - 1, 0)
        elif tick >= current:
            tally[DOUBTS] += 1
            if tally[DOUBTS] >= FEWEST_VOTES:
                tally[REACHED], tally[VOTES], tally[DOUBTS] = tick, 0, 0
                return index + 1
        if tick > tally[REACHED]:
            _add_vote(tally, tick)
            if tally[VOTES] >= _quorum(tally, current):
                tally[REACHED], tally[LAST_TRAFFIC] = tally[NEAREST], tally[TRAFFIC]
                tally[VOUCHED] = tally[CLIMBS]  # the votes have shown that many further slices
                tally[VOTES] = tally[TRAFFIC] = 0
                return index + 1
        elif tick >= tally[REACHED] - window:
            tally[VOTES] = max(tally[VOTES] - 1, 0)
            tally[TRAFFIC] += 1
    return len(ticks)


@compiled
def _add_vote(tally: Ints, tick: int) -> None:
    if not tally[VOTES]:
        tally[NEAREST], tally[FARTHEST], tally[CLIMBS] = tick, tick, 0
    tally[VOTES] += 1
    tally[CLIMBS] += tick > tally[FARTHEST]
    tally[NEAREST], tally[FARTHEST] = min(tally[NEAREST], tick), max(tally[FARTHEST], tick)


@compiled
def _quorum(tally: Ints, current: int) -> int:
    traffic = max(tally[TRAFFIC], tally[LAST_TRAFFIC])
    for_a_step = max(traffic // MESSAGES_PER_VOTE, FEWEST_VOTES)
    steps = tally[NEAREST] - max(tally[REACHED] + tally[VOUCHED], current)
    if steps <= 1 or tally[CLIMBS] >= STEADY_CLIMBS:
        return int(min(for_a_step * min(max(steps, 1), STEADY_STEPS), MOST_VOTES))
    return int(min(max(for_a_step * min(steps, MOST_VOTES), traffic // 2), MOST_VOTES))


def opening_slice(numbers: Sequence[int]) -> int:
    """Where a stream starts: the middle of its first three dates that later ones do not belie."""
    median = sorted(numbers)[len(numbers) // 2]
    credible = [number for number in numbers if number <= median][:FEWEST_VOTES]
    return sorted(credible)[len(credible) // 2]


def earliest_near(numbers: Sequence[int], anchor: int, window: int) -> int:
    """The first slice to hold, leaving out strays more than a window before the anchor."""
    return min([anchor, *(number for number in numbers if number >= anchor - window)])
