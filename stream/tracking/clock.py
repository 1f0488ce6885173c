"""The event-time clock of a stream that never ends: it says when a slice closes.

Each partition's messages vote it forward, so that a few wrong dates move nothing, and the clock
follows the slowest partition that is not idle. For one partition, a decision depends only on the
order of the messages, unless the stream is live and falls silent.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.models.voting import FEWEST_VOTES, earliest_near, new_tally, vote
from wordtide.stream.slices import SliceWidth
from wordtide.stream.sources.polls import UNDATED
from wordtide.stream.tracking.partitions import NEVER, Partition

# A stalled partition is reported, and later left behind, after these multiples of `idle`.
STUCK_IDLES, ABANDONED_IDLES = 3, 180


@dataclass(frozen=True, slots=True)
class Step:
    """Handle the batch up to row `stop`, skipping what is dated before `oldest`; then close."""

    stop: int
    oldest: int


class Clock:
    """`open` is the earliest slice not yet closed, and `first` is where it began.

    Both are None until every partition has shown where it starts or has gone idle. `grace` and
    `idle` are in microseconds.
    """

    def __init__(
        self,
        width: SliceWidth,
        window: int,
        grace: int,
        idle: int,
        state: Mapping[str, Any] | None = None,
    ) -> None:
        self._width, self._window, self._grace, self._idle = width, window, grace, idle
        state = state or {}
        self.first: int | None = state.get("first")
        self.open: int | None = state.get("open")
        self._earlier: list[int] = state.get("earlier", [])  # a window of slices that were open
        self._live: int | None = state.get("live")  # the latest slice read as it happened
        self._live_slices: int = state.get("live_slices", FEWEST_VOTES if self._live else 0)
        self._punctuality: int = state.get("punctuality", 0)
        self._partitions = {
            name: Partition(list(opening), new_tally(*tally))
            for name, (opening, tally) in state.get("partitions", {}).items()
        }
        self._now: int | None = None

    def state(self) -> dict[str, Any]:
        return {
            "first": self.first,
            "open": self.open,
            "earlier": self._earlier,
            "live": self._live,
            "live_slices": self._live_slices,
            "punctuality": self._punctuality,
            "partitions": {
                name: [list(partition.opening), partition.tally.tolist()]
                for name, partition in self._partitions.items()
            },
        }

    @property
    def read_until(self) -> int:
        """All that was written to any partition before this wall time has been read."""
        return min((each.read_until for each in self._partitions.values()), default=NEVER)

    def expect(self, partitions: Iterable[str]) -> None:
        """Name all of the stream's partitions, so that one not yet heard from is waited for."""
        self._partitions = {name: self._partitions.get(name) or Partition() for name in partitions}
        for partition in self._partitions.values():
            if self.open is not None and partition.reached == NEVER:
                partition.tally = new_tally(self.open)

    def read(self, runs: Sequence[tuple[str, int]], times: Ints, now: int) -> Iterator[Step]:
        """Follow a batch, stopping wherever `open` changes, and at its end.

        `runs` gives the partition and length of each stretch of rows. UNDATED rows are ignored.
        """
        dated = times != UNDATED
        times = np.where(dated, times, 0)
        numbers = np.where(dated, self._width.numbers(times), NEVER)
        ticks = np.where(dated, self._width.numbers(times - self._grace), NEVER)
        stops = np.cumsum([length for _, length in runs], dtype=int).tolist()
        spans = [(name, stop - n, stop) for (name, n), stop in zip(runs, stops, strict=True)]
        recent = dated & (times >= self._oldest())
        self._hear({name for name, start, stop in spans if recent[start:stop].any()}, now)
        for name, row, stop in spans:
            partition = self._partitions[name]
            while row < stop:
                reached = partition.reached
                row += self._follow(partition, numbers[row:stop], ticks[row:stop])
                if partition.reached != reached:
                    partition.moved(self._leader())
                oldest = self._oldest()
                if self._move_to(self._slowest()):
                    yield Step(row, oldest)
        self._judge_punctuality(times[dated], now)
        tails = {name: times[start:stop][-9:] for name, start, stop in spans if stop > start}
        self._time_stalls({name: int(np.median(tail)) for name, tail in tails.items()}, now)
        yield Step(len(times), self._oldest())

    def settle(self, read_until: Mapping[str, int]) -> None:
        """Learn up to what wall time partitions have been read, which may close slices."""
        for name, moment in read_until.items():
            partition = self._partitions[name]
            partition.read_until = max(partition.read_until, moment)
            if partition.silent_since is None:
                partition.silent_since = moment
        self._move_to(self._slowest())
        self._move_to(self._by_wall_clock())

    def ahead(self) -> set[str]:
        """The partitions worth pausing, since their messages would only wait."""
        current = self._current()
        if current is None:
            return set()
        return {name for name, each in self._partitions.items() if each.reached > current + 1}

    def stuck(self) -> list[str]:
        """The partitions that keep slices from closing, or did until they were left behind."""
        patience = STUCK_IDLES * self._idle
        return [name for name, each in self._partitions.items() if each.stalled > patience]

    def overtake(self) -> bool:
        """Go half way to the leading partition, without the others. False if there is none."""
        current = self._current()
        if current is None or not (self.ahead() or self.stuck()):
            return False
        return self._move_to((current + self._leader() + 1) // 2)

    def _follow(self, partition: Partition, numbers: Ints, ticks: Ints) -> int:
        """Take messages until the partition may have moved, and return how many that took."""
        current = self._current() or 0
        if self.open is None and not partition.is_settled:
            return partition.settle(numbers, ticks, self._window, current)
        return vote(partition.tally, ticks, self._window, current)

    def _hear(self, heard: Collection[str], now: int) -> None:
        # When a paused stream resumes, the partition that speaks first must wait for the others.
        resumed = heard and all(each.is_idle(self._idle) for each in self._partitions.values())
        for name in self._partitions if resumed else heard:
            self._partitions[name].silent_since = now

    def _time_stalls(self, latest: Mapping[str, int], now: int) -> None:
        # A long close or an outage is nobody's stall, so one batch stands for little time.
        passed = min(max(now - (self._now or now), 0), self._idle)
        self._now = max(now, self._now or now)
        current, leader = self._current(), self._leader()
        for name, each in self._partitions.items():
            if each.leader_then == NEVER:
                each.leader_then = leader
            behind = current is not None and each.reached <= current and each.reached < leader
            stalling = behind and each.is_stalling(leader, latest.get(name), now - self._idle)
            each.stalled = each.stalled + passed if stalling and not each.is_idle(self._idle) else 0

    def _judge_punctuality(self, times: Ints, now: int) -> None:
        """A stream is live while most of its messages arrive within the grace period."""
        punctual = times[np.abs(times - now) <= self._grace]
        balance = self._punctuality + 2 * len(punctual) - len(times)
        self._punctuality = min(max(balance, -FEWEST_VOTES), FEWEST_VOTES)
        if self._punctuality <= 0:
            self._live, self._live_slices = None, 0
        elif len(punctual):
            live = self._width.number(int(punctual.max()))
            self._live_slices = min(self._live_slices + (live != self._live), FEWEST_VOTES)
            self._live = live

    def _leader(self) -> int:
        return max((self._standing(each) for each in self._partitions.values()), default=NEVER)

    def _standing(self, partition: Partition) -> int:
        return partition.reached if self.open is not None or partition.is_settled else NEVER

    def _slowest(self) -> int:
        patience = ABANDONED_IDLES * self._idle
        heeded = [each for each in self._partitions.values() if each.stalled <= patience]
        if active := [self._standing(each) for each in heeded if not each.is_idle(self._idle)]:
            return min(active)
        # With all idle, those that fell silent last are the ones that nobody holds back any more.
        silences = [(each.silent_since or 0, self._standing(each)) for each in heeded]
        last = max(silences, default=(0, NEVER))[0]
        reached = max((at for since, at in silences if since >= last - self._idle), default=NEVER)
        # A short stream starts once it is idle, unless a backlog could yet belie its dates.
        start = self._current()
        return max(reached, start) if start is not None and start < self._present() else reached

    def _present(self) -> int:
        """The slice that the wall clock is in, as far as every partition has been read."""
        moment = self.read_until
        return NEVER if moment == NEVER else self._width.number(moment - self._grace)

    def _by_wall_clock(self) -> int:
        current, present = self._current(), self._present()
        if self._live is None or current is None or (self.open is None and present <= self._live):
            return NEVER
        # Messages dated now, far ahead of a backlog, are believed only if they keep coming.
        is_near = self._width.start(self._live - 1) - self._grace <= self._width.start(current)
        believed = is_near or self._live_slices >= FEWEST_VOTES
        return min(present, self._live + 1) if believed else NEVER

    def _move_to(self, number: int) -> bool:
        if number <= (NEVER if self.open is None else self.open):
            return False
        if self.open is None:
            self.first = self._start()
            for each in self._partitions.values():
                each.leader_then = NEVER
                if not each.is_settled and not NEVER < each.reached <= number:
                    each.tally = new_tally(number)
        left = self.first if self.open is None else self.open
        if left is not None and left < number:
            self._earlier = [*self._earlier, left][-self._window :]
        self.open = number
        return True

    def _start(self) -> int | None:
        """The earliest slice that the partitions' first messages agree on, strays apart."""
        everyone = self._partitions.values()
        anchors = [anchor for each in everyone if (anchor := each.anchor) is not None]
        if (anchor := min(anchors, default=self._live)) is None:
            return None
        return earliest_near([n for each in everyone for n in each.opening], anchor, self._window)

    def _current(self) -> int | None:
        return self._start() if self.open is None else self.open

    def _oldest(self) -> int:
        """The window counts slices that were open, so that a jump makes nothing too old."""
        current = self._current()
        if current is None or self._leader() == NEVER:
            return NEVER
        return self._width.start(min([current - self._window, *self._earlier]))
