"""The main loop of a process that keeps state: absorb polls, seal slices, and have both stored."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Protocol

from wordtide.stream.daemon.committing import RETRY_SECONDS, Committer
from wordtide.stream.daemon.pace import close_load, pace_problem
from wordtide.stream.daemon.reader import Reader
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.shard import Shard
from wordtide.stream.daemon.status import Problems, Status
from wordtide.stream.daemon.watching import WatchList
from wordtide.stream.settings import microseconds
from wordtide.stream.sources.polls import NotYetError, Poll, Source
from wordtide.stream.store import schema

QUIET_COMMIT_SECONDS = 1
SEALING_SECONDS = 0.2  # after each poll
MOST_UNCOMMITTED_ROWS = 200_000


class Session(Protocol):
    """A source and the shards that it feeds, as loaded from the stored state."""

    @property
    def source(self) -> Source: ...

    @property
    def shards(self) -> Sequence[Shard]: ...

    @property
    def problems(self) -> Problems: ...

    def absorb(self, poll: Poll) -> Iterator[None]: ...

    def write(self) -> None:
        """Store what the shards have prepared, and tell the source. Another thread calls it."""

    def watch(self, words: Sequence[str]) -> None: ...


class Service:
    """Runs a session until it is told to stop or the stream ends.

    Its thread only reads and seals. Commits have a thread of their own, and so do closes.
    """

    def __init__(
        self, session: Session, settings: RunSettings, status: Status, watch_list: WatchList
    ) -> None:
        self._session, self._status, self._watch_list = session, status, watch_list
        self._width = settings.width
        self._checkpoint_seconds = microseconds(settings.checkpoint) / 1e6
        self._committer = Committer(session.write, settings, status)
        self._unfinished = Counter[int]()  # closes, by slice
        self._read_until = 0  # as of the commit under way

    def run(self) -> None:
        reader = Reader(self._session.source, self._status.stopping)
        try:
            with closing(reader), closing(self._committer):
                self._publish()
                for poll in reader.polls():
                    with self._status.metrics.pause_seconds.time():
                        self._turn(poll)
                self._finish()
        finally:
            for shard in self._session.shards:
                shard.engine.stop(wait=False)
            for shard in self._session.shards:
                shard.engine.stop()

    def _turn(self, poll: Poll | None) -> None:
        if poll:
            self._absorb(poll)
        end = time.monotonic() + SEALING_SECONDS
        for shard in self._session.shards:
            if not shard.engine.seal(end - time.monotonic()):
                break
        self._checkpoint(quiet=not (poll and poll.values))
        self._watch_list.refresh(self._session.watch)

    def _finish(self) -> None:
        """A stream that has ended gets all its closes. After a signal, they wait in the store."""
        for shard in self._session.shards:
            for _ in shard.engine.finishing():
                if self._status.stopping.is_set():
                    break
                self._checkpoint(quiet=True)
        self._end_commit()
        self._publish_closes()
        self._begin_commit()
        self._end_commit()

    def _absorb(self, poll: Poll) -> None:
        """NotYetError comes before anything has changed, so the poll can be tried again."""
        while True:
            try:
                return self._work_through(poll)
            except NotYetError as error:
                self._status.report("records", str(error))
                self._turn(None)
                if self._status.stopping.wait(RETRY_SECONDS):
                    return None

    def _work_through(self, poll: Poll) -> None:
        for _ in self._session.absorb(poll):
            self._status.report("records", None)
            if self._status.stopping.is_set() and self._session.source.repeatable:
                return
            self._checkpoint(quiet=False)

    def _checkpoint(self, quiet: bool) -> None:
        self._status.beat(self._session.source, self._session.problems)
        self._publish_closes()
        committer, engines = self._committer, [shard.engine for shard in self._session.shards]
        is_full = sum(engine.changes.row_count for engine in engines) > MOST_UNCOMMITTED_ROWS
        if committer.is_done or committer.is_failing or is_full:
            self._end_commit()
        # Closes begin only once their slice is stored.
        holds_closes = any(e.is_sealed and e.changes.rows(schema.backlog) for e in engines)
        wait = self._checkpoint_seconds
        is_due = committer.is_due(min(wait, QUIET_COMMIT_SECONDS) if quiet else wait)
        if not committer.is_busy and (is_due or is_full or holds_closes):
            self._begin_commit()

    def _begin_commit(self) -> None:
        shards = self._session.shards
        for shard in shards:
            shard.prepare()
        self._read_until = min((shard.clock.read_until for shard in shards), default=0)
        closed = [shard.engine.closed for shard in shards]
        finished = [min(self._unfinished) - 1] if self._unfinished else closed
        self._committer.begin(shards[0].engine.tidy if shards else None, finished)

    def _end_commit(self) -> None:
        """Nothing more is absorbed until it succeeds, so memory stays bounded meanwhile."""
        if self._committer.is_busy:
            while not self._committer.wait():
                self._status.beat(self._session.source, {})
            for shard in self._session.shards:
                shard.committed()
            self._publish()

    def _publish(self) -> None:
        metrics, shards = self._status.metrics, self._session.shards
        self._status.report("store", None)
        self._publish_closes()
        metrics.messages = next((shard.engine.counts for shard in shards if shard.counting), None)
        metrics.waiting_uses = sum(shard.engine.waiting for shard in shards)
        if not self._unfinished:
            metrics.read_until = self._read_until
        metrics.checkpoint_at = time.time()
        newest = [shard.newest for shard in shards if shard.newest is not None]
        metrics.lag_seconds = max(time.time() - min(newest) / 1e6, 0) if newest else None

    def _publish_closes(self) -> None:
        metrics, shards = self._status.metrics, self._session.shards
        self._unfinished = sum((shard.unfinished() for shard in shards), Counter())
        metrics.closes_pending = self._unfinished.total()
        seconds = [one for shard in shards for one in shard.engine.close_seconds]
        metrics.close_load = close_load(seconds, self._width)
        self._status.report("closes", pace_problem(metrics.close_load))
