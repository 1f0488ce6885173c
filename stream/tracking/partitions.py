"""What the clock knows of one partition: how far it has come, and whether it is idle or stuck."""

from dataclasses import dataclass, field

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.voting import (
    FEWEST_VOTES,
    REACHED,
    earliest_near,
    new_tally,
    opening_slice,
    vote,
)

NEVER = -(2**62)
OPENING_MESSAGES = 25


@dataclass(slots=True)
class Partition:
    opening: list[int] = field(default_factory=list)  # the slices of its first few messages
    tally: Ints = field(default_factory=lambda: new_tally(NEVER))
    read_until: int = NEVER  # all that was written to it before this wall time has been read
    silent_since: int | None = None
    stalled: int = 0  # wall time for which it has kept the others waiting and got nowhere
    leader_then: int = NEVER  # the furthest that any partition had come when this one last moved
    newest: int = NEVER  # the latest time that it has shown since then

    @property
    def reached(self) -> int:
        return int(self.tally[REACHED])

    @property
    def anchor(self) -> int | None:
        return opening_slice(self.opening) if len(self.opening) >= FEWEST_VOTES else None

    @property
    def is_settled(self) -> bool:
        """Whether its start is beyond doubt: it has spoken enough, or has moved on from there."""
        anchor = self.anchor
        return anchor is not None and (
            len(self.opening) >= OPENING_MESSAGES or self.reached > anchor
        )

    def settle(self, numbers: Ints, ticks: Ints, window: int, current: int) -> int:
        """Take one dated message of the opening, and return how many rows that took."""
        row = int(np.argmax(numbers != NEVER))
        if numbers[row] == NEVER:
            return len(numbers)
        self.opening.append(int(numbers[row]))
        if (anchor := self.anchor) is not None:
            if self.reached == NEVER or anchor < self.reached:
                self.tally = new_tally(earliest_near(self.opening, anchor, window))
            else:
                vote(self.tally, ticks[row : row + 1], window, current)
        return row + 1

    def moved(self, leader: int) -> None:
        self.leader_then, self.stalled, self.newest = leader, 0, NEVER

    def is_idle(self, after: int) -> bool:
        return self.silent_since is not None and self.read_until - self.silent_since >= after

    def is_stalling(self, leader: int, latest: int | None, read_since: int) -> bool:
        """Whether it gets nowhere while others wait. `latest` is from its share of a batch."""
        has_advanced = latest is not None and latest > self.newest
        self.newest = max(self.newest, NEVER if latest is None else latest)
        if self.read_until < read_since:
            return latest is None  # it has more to give, so silence means that it cannot be read
        # A feed that is merely late shows ever later dates, and moves as often as the others.
        return leader > self.leader_then + 1 or (leader > self.reached + 1 and not has_advanced)
