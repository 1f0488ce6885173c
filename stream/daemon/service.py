"""The main loop of a process that keeps state: absorb polls, commit, and outlast failures."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Protocol

import structlog

from wordtide.stream.daemon.reader import Reader
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.shard import Shard
from wordtide.stream.daemon.status import Problems, Status
from wordtide.stream.daemon.watching import WatchList
from wordtide.stream.errors import StateError
from wordtide.stream.settings import microseconds
from wordtide.stream.sources.polls import NotYetError, Poll, Source
from wordtide.stream.store.store import FencedError
from wordtide.stream.tracking.engine import MOST_UNCOMMITTED_BYTES

RETRY_SECONDS = 2
QUIET_COMMIT_SECONDS = 1
COMMIT_SHARE = 0.1  # of the time, at most, unless that would make commits rarer than the next line
RAREST_COMMIT_SECONDS = 60
TIDY_SECONDS = 600

log = structlog.get_logger()


class Session(Protocol):
    """A source and the shards that it feeds, as loaded from the stored state."""

    @property
    def source(self) -> Source: ...

    @property
    def shards(self) -> Sequence[Shard]: ...

    @property
    def problems(self) -> Problems: ...

    def absorb(self, poll: Poll) -> Iterator[None]: ...

    def commit(self) -> None: ...

    def watch(self, words: Sequence[str]) -> None: ...


class Service:
    """Runs a session until it is told to stop or the stream ends."""

    def __init__(
        self, session: Session, settings: RunSettings, status: Status, watch_list: WatchList
    ) -> None:
        self._session, self._status, self._watch_list = session, status, watch_list
        self._checkpoint_seconds = microseconds(settings.checkpoint) / 1e6
        self._tidy_seconds = min(TIDY_SECONDS, microseconds(settings.retention) / 1e6)
        self._committed_at = self._rested_at = self._tidy_at = time.monotonic()
        self._tidied: list[int | None] = []

    def run(self) -> None:
        self._publish()
        with closing(Reader(self._session.source, self._status.stopping)) as reader:
            for poll in reader.polls():
                if poll:
                    self._absorb(poll)
                self._checkpoint(quiet=not (poll and poll.values))
                self._watch_list.refresh(self._session.watch)
            self._commit()

    def _absorb(self, poll: Poll) -> None:
        """NotYetError comes before anything has changed, so the poll can be tried again."""
        while True:
            try:
                return self._work_through(poll)
            except NotYetError as error:
                self._status.report("records", str(error))
                self._checkpoint(quiet=True)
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
        now, wait = time.monotonic(), self._checkpoint_seconds
        if quiet:
            wait = min(wait, QUIET_COMMIT_SECONDS)
        uncommitted = sum(shard.engine.uncommitted_bytes for shard in self._session.shards)
        due = now >= max(self._committed_at + wait, self._rested_at)
        if due or uncommitted > MOST_UNCOMMITTED_BYTES:
            self._commit()

    def _commit(self) -> None:
        """Nothing more is absorbed until this succeeds, so memory stays bounded meanwhile."""
        while True:
            started = time.monotonic()
            try:
                self._session.commit()
                break
            except FencedError:
                raise
            except (StateError, OSError) as error:
                if self._status.stopping.is_set():
                    raise StateError(f"stopped without a last commit: {error}") from None
                self._status.report("store", str(error))
                self._status.beat(self._session.source, {})
                self._status.stopping.wait(RETRY_SECONDS)
        self._tidy()
        self._committed_at = time.monotonic()
        rest = (self._committed_at - started) / COMMIT_SHARE
        self._rested_at = started + min(rest, RAREST_COMMIT_SECONDS)
        self._publish()

    def _publish(self) -> None:
        metrics, shards = self._status.metrics, self._session.shards
        self._status.report("store", None)
        metrics.messages = next((shard.engine.counts for shard in shards if shard.counting), None)
        metrics.waiting_uses = sum(shard.engine.waiting for shard in shards)
        metrics.read_until = min((shard.clock.read_until for shard in shards), default=0)
        metrics.checkpoint_at = time.time()
        newest = [shard.newest for shard in shards if shard.newest is not None]
        metrics.lag_seconds = max(time.time() - min(newest) / 1e6, 0) if newest else None

    def _tidy(self) -> None:
        """Also after each close, so that what is stored does not depend on when it happened."""
        closed = [shard.engine.closed for shard in self._session.shards]
        if not closed or (closed == self._tidied and time.monotonic() < self._tidy_at):
            return
        self._tidied, self._tidy_at = closed, time.monotonic() + self._tidy_seconds
        try:
            self._session.shards[0].engine.tidy()
        except StateError as error:
            self._tidied = []
            log.warning("old text and slices could not be removed yet", problem=str(error))
