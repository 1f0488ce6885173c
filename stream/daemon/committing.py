"""Commits on a thread of their own, one at a time, so that reading waits for no disk."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

import structlog

from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.status import Status
from wordtide.stream.errors import StateError
from wordtide.stream.settings import microseconds
from wordtide.stream.store.store import FencedError

RETRY_SECONDS = 2
COMMIT_SHARE = 0.1  # of the time, at most, unless that would make commits rarer than the next line
RAREST_COMMIT_SECONDS = 60
TIDY_SECONDS = 600

log = structlog.get_logger()


class Committer:
    """`write` stores what was prepared. It is tried until it succeeds or the process stops."""

    def __init__(self, write: Callable[[], None], settings: RunSettings, status: Status) -> None:
        self._write, self._status = write, status
        self._tidy_seconds = min(TIDY_SECONDS, microseconds(settings.retention) / 1e6)
        self._committed_at = self._rested_at = self._tidy_at = time.monotonic()
        self._tidied: object = None
        self._thread = ThreadPoolExecutor(1, "commit")
        self._commit: Future[None] | None = None
        self._closing = threading.Event()
        self.is_failing = False

    @property
    def is_busy(self) -> bool:
        """From `begin` until `wait` has seen the end."""
        return self._commit is not None

    @property
    def is_done(self) -> bool:
        return self._commit is not None and self._commit.done()

    def is_due(self, interval: float) -> bool:
        return time.monotonic() >= max(self._committed_at + interval, self._rested_at)

    def begin(self, tidy: Callable[[], None] | None, finished: object) -> None:
        """`tidy` follows now and then, and whenever `finished` says that another slice is."""
        self._commit = self._thread.submit(self._run, tidy, finished)

    def wait(self) -> bool:
        """For a moment. Returns whether the commit has ended, and raises what it raised."""
        assert self._commit
        if not wait([self._commit], RETRY_SECONDS).done:
            return False
        commit, self._commit = self._commit, None
        commit.result()
        return True

    def close(self) -> None:
        self._closing.set()
        self._thread.shutdown()

    def _run(self, tidy: Callable[[], None] | None, finished: object) -> None:
        started = time.monotonic()
        while not self._attempt():
            self._closing.wait(RETRY_SECONDS)
            started = time.monotonic()
        if tidy and (finished != self._tidied or time.monotonic() >= self._tidy_at):
            self._tidy(tidy, finished)
        self._committed_at = time.monotonic()
        rest = (self._committed_at - started) / COMMIT_SHARE
        self._rested_at = started + min(rest, RAREST_COMMIT_SECONDS)

    def _attempt(self) -> bool:
        try:
            self._write()
        except FencedError:
            raise
        except (StateError, OSError) as error:
            if self._status.stopping.is_set() or self._closing.is_set():
                raise StateError(f"stopped without a last commit: {error}") from None
            self._status.report("store", str(error))
            self.is_failing = True
        else:
            self.is_failing = False
        return not self.is_failing

    def _tidy(self, tidy: Callable[[], None], finished: object) -> None:
        try:
            tidy()
            self._tidied, self._tidy_at = finished, time.monotonic() + self._tidy_seconds
        except StateError as error:
            log.warning("old text and slices could not be removed yet", problem=str(error))
