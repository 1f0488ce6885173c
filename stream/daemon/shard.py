"""An engine, its clock and its place in the stream, which move and commit together."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator

import numpy as np
import structlog
from prometheus_client import Histogram

from wordtide.stream.daemon.intake import Batch
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.status import Problems
from wordtide.stream.records import Rejected
from wordtide.stream.settings import microseconds
from wordtide.stream.slices import iso
from wordtide.stream.sources.polls import UNDATED, Position
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.store import DEAD_LETTERS
from wordtide.stream.tracking.clock import Clock
from wordtide.stream.tracking.engine import LONGEST_BACKLOG, STEP_SECONDS, Engine

# With this many uses waiting, slices close without the partitions that hold them up.
MOST_WAITING = 200_000
MOST_LATE = 1000  # messages in a row, before that is a problem

log = structlog.get_logger()


class Shard:
    """Every shard sees every message's time, so only one of them is `counting`."""

    def __init__(
        self, engine: Engine, settings: RunSettings, refit_seconds: Histogram, counting: bool = True
    ) -> None:
        self.engine, self._refit_seconds, self.counting = engine, refit_seconds, counting
        stored = engine.position or {}
        self.position: Position = stored.get("source", {})
        self.newest: int | None = None  # the time of a message read lately
        self._late = 0
        self._counts = engine.counts
        self._rejected: deque[Rejected] = deque(maxlen=DEAD_LETTERS)
        self._has_moved = False
        self._write: Callable[[], None] | None = None  # a commit that is prepared
        self._is_written = False
        self._closing: dict[int, float] = {}  # by slice, since when
        state = stored.get("clock")
        if state is None and engine.closed is not None:  # a replay made this state
            state = dict.fromkeys(("first", "open"), engine.closed + 1)
        grace, idle = microseconds(settings.grace), microseconds(settings.idle)
        self.clock = Clock(settings.width, settings.window, grace, idle, state)
        if self.clock.open not in (None, self._open):  # a stop or a crash left it half sealed
            self._close_through_clock()

    @property
    def problems(self) -> Problems:
        stuck, late = ", ".join(self.clock.stuck()), None
        if self._late >= MOST_LATE and self.clock.open is not None:
            late = (
                "The latest messages are all too late to be sampled: wordtide has reached "
                f"{iso(self.engine.width.start(self.clock.open))}. Older text needs a new --state."
            )
        waiting = f"Slices are held up by {stuck}, which cannot be read or is stuck on old dates."
        return {"clock": waiting if stuck else None, "dates": late}

    def absorb(self, batch: Batch, position: Callable[[int], Position]) -> Iterator[None]:
        """Work through a batch, yielding wherever it is safe to commit or to stop."""
        self.clock.expect(batch.partitions)
        start = 0
        for step in self.clock.read(batch.runs, batch.times, batch.at):
            if step.stop > start:
                self._observe(batch, start, step.stop, step.oldest)
                self._count(batch, start, step.stop, step.oldest)
            moved = self.position | position(step.stop)
            self._has_moved |= moved != self.position
            self.position, start = moved, step.stop
            yield from self._close()
            yield
        self.clock.settle(batch.read_until)
        yield from self._close()
        while self.engine.waiting > MOST_WAITING:
            if not self.engine.seal(STEP_SECONDS):  # which lets many of them in
                yield
            elif self.engine.waiting > MOST_WAITING and self.clock.overtake():
                log.warning("too many uses wait; closing slices without the slowest partitions")
                yield from self._close()
            else:
                break

    def unfinished(self) -> Counter[int]:
        """By slice, the closes that remain. It also notes the slices that have none left."""
        unfinished = self.engine.unfinished
        for number in [n for n in self._closing if n < min(unfinished, default=n + 1)]:
            seconds = time.monotonic() - self._closing.pop(number)
            self._refit_seconds.observe(seconds)
            start = iso(self.engine.width.start(number))
            log.info("slice closed", slice=start, seconds=round(seconds, 1))
        return unfinished

    def prepare(self) -> None:
        """Begin a commit, which another thread may `write`. Call `committed` after that."""
        if self._has_moved or self.engine.changes.row_count:
            place = {"source": self.position, "clock": self.clock.state()}
            self._write = self.engine.prepare(place, self._counts, list(self._rejected))
            if self._rejected:
                last = self._rejected[-1]
                log.warning("records skipped", last_reason=last.reason, last_place=last.where)
            self._rejected.clear()
            self._has_moved = False

    def write(self) -> Position:
        """Returns the position that is now stored. If it raises, call it again."""
        if self._write:
            self._write()
            self._write, self._is_written = None, True
        return dict((self.engine.position or {}).get("source", {}))

    def committed(self) -> None:
        if self._is_written:
            self.engine.committed()
            self._is_written = False

    def _observe(self, batch: Batch, start: int, stop: int, oldest: int) -> None:
        first, last = np.searchsorted(batch.uses["row"].to_numpy(), [start, stop]).tolist()
        uses = batch.uses[first:last]
        if len(uses := uses.filter(uses["time"] >= oldest)):
            self.engine.observe(uses)

    def _count(self, batch: Batch, start: int, stop: int, oldest: int) -> None:
        times = batch.times[start:stop]
        dated = times != UNDATED
        kept = dated & (times >= oldest)
        if (closed := self.engine.closed) is not None:
            is_timely = (times >= self.engine.width.start(closed + 1)).any()
            self._late = 0 if is_timely else self._late + int(dated.sum())
        if kept.any():
            self.newest = int(np.median(times[kept][-99:]))
        if not self.counting:
            return
        numbers, counts = np.unique(self.engine.width.numbers(times[kept]), return_counts=True)
        self.engine.count(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
        rejected = [batch.rejected[row] for row in (start + np.flatnonzero(~dated)).tolist()]
        self._rejected += rejected
        skipped = Counter(record.reason for record in rejected)
        skipped["too_old"] = int(dated.sum() - kept.sum())
        used = int((kept & batch.matched[start:stop]).sum())
        self._counts += Counts(used, int(kept.sum()) - used, dict(+skipped))

    @property
    def _open(self) -> int | None:
        return None if self.engine.closed is None else self.engine.closed + 1

    def _close(self) -> Iterator[None]:
        """Reading waits here only if the last slice is not sealed yet, or the backlog is full."""
        if self.clock.open not in (None, self._open):
            for _ in self.engine.finishing(leaving=LONGEST_BACKLOG - 1):
                yield
            self._close_through_clock()

    def _close_through_clock(self) -> None:
        first, opened = self.clock.first, self.clock.open
        assert first is not None and opened is not None
        self._has_moved = True
        self.engine.begin(first)
        if opened > first:
            self.engine.close_through(opened - 1)
            self._closing[opened - 1] = time.monotonic()
        log.info("slice opened", slice=iso(self.engine.width.start(opened)))
