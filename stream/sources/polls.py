"""What the daemon's endless sources have in common."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.stream.records import wall_clock

# How long a poll gathers records. Every later stage is cheapest on large batches.
LINGER_SECONDS = 0.25

UNDATED = -(2**63)  # stands for the time of a record that has none that can be used

Position = dict[str, Any]  # by partition, as JSON


class NotYetError(Exception):
    """Records cannot be read for now, and must not be skipped. The message is for the user."""


@dataclass(frozen=True, slots=True)
class Poll:
    """The raw records of one poll, perhaps none, and what the source knew after reading them."""

    partitions: Sequence[str]  # all of the stream's, whoever reads them
    values: list[bytes | None] = field(default_factory=list)
    runs: list[tuple[str, int]] = field(default_factory=list)  # stretches: partition and length
    offsets: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    # Where to resume after the first n records, for the partitions that they came from.
    position: Callable[[int], Position] = lambda count: {}
    # The wall time before which everything written to a partition has now been read.
    read_until: Mapping[str, int] = field(default_factory=dict)
    # The partitions that this process reads. A lease is new whenever reading restarts.
    leases: Mapping[str, int] = field(default_factory=dict)
    stamps: Ints | None = None  # each record's own time or UNDATED, where records have one
    at: int = field(default_factory=wall_clock)


class Source:
    """One thread polls. Any thread may use the attributes and acknowledge."""

    repeatable = True  # whether records that were not committed can be read again
    problem: str | None = None
    lag: int | None = None  # unread records, if the source can tell
    leases: Mapping[str, int] = {}
    held: Collection[str] = ()  # partitions to leave mostly unread for now
    crowded = False  # so many uses wait that those partitions must be left wholly unread

    def poll(self) -> Poll | None:
        """Gather records for a moment. None means that the stream has ended."""
        raise NotImplementedError

    def keep_alive(self) -> None:
        """Called instead of `poll` while there is no room for more records."""

    def acknowledge(self, position: Position) -> None:
        """Learn that a position is safely stored."""

    def close(self) -> None:
        """Release what the source holds."""
