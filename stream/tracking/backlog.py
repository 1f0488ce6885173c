"""Does the closes of sealed slices on threads of its own, the most urgent first.

A close reads only the store, and commits by itself. So it comes out the same whenever it is done,
and after a crash it is simply done again.
"""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from wordtide.stream.errors import StateError
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Row
from wordtide.stream.store.store import Claim, FencedError
from wordtide.stream.tracking.workspace import Workspace

THREADS = min(os.cpu_count() or 1, 8)
CLOSE_ATTEMPTS = 3
RETRY_SECONDS = 2

Key = tuple[str, int]  # a word and a slice
Close = Callable[[Row, Workspace], None]  # puts the results for a row of the backlog in the changes

_cores = threading.Semaphore(THREADS)  # a worker's shards share them


class Backlog:
    """One shard's. Each word's closes are done in order, and different words' side by side.

    In a live engine, a word whose close fails is postponed until `resume`. After `CLOSE_ATTEMPTS`
    failures in a row, the slices that fail are given up.
    """

    def __init__(
        self, workspace: Workspace, claim: Claim, targets: Sequence[str], close: Close
    ) -> None:
        self._workspace, self._claim, self._targets, self._close = workspace, claim, targets, close
        self._urgency: dict[Key, float] = {}
        self._seconds: dict[str, float] = {}  # that each word's latest close took
        self._running: set[str] = set()
        self._postponed: set[str] = set()
        self._error: BaseException | None = None
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._pool, self._threads = ThreadPoolExecutor(THREADS, "close"), 0

    @property
    def keys(self) -> set[Key]:
        """All but those of postponed words."""
        with self._changed:
            return {key for key in self._urgency if key[0] not in self._postponed}

    def seconds(self, words: Collection[str]) -> list[float]:
        return [self._seconds.get(word, 0.0) for word in words]

    def add(self, closes: Iterable[Row]) -> None:
        """Rows of the backlog that are committed."""
        with self._changed:
            self._urgency |= {(one["word"], one["slice"]): one["urgency"] for one in closes}
            while self._urgency and self._threads < THREADS and not self._stopping.is_set():
                self._threads += 1
                self._pool.submit(self._work)

    def resume(self) -> None:
        with self._changed:
            self._postponed.clear()
        self.add(())

    def wait(self, seconds: float) -> None:
        """Until a close ends, at most."""
        with self._changed:
            self._changed.wait(seconds)

    def check(self) -> None:
        """Raise what has ended the closes, if anything has."""
        if self._error:
            raise self._error

    def cancel_if_stopping(self) -> None:
        """For a close that takes long."""
        if self._stopping.is_set():
            raise CancelledError

    def stop(self, wait: bool) -> None:
        """What is left stays in the store, for the shard's next owner."""
        with self._changed:
            self._stopping.set()
        self._pool.shutdown(wait)

    def _work(self) -> None:
        while True:
            with _cores:
                if not (key := self._next()):
                    return
                is_done = self._attempt(key)
            with self._changed:
                self._running.remove(key[0])
                if is_done:
                    del self._urgency[key]
                self._changed.notify_all()

    def _next(self) -> Key | None:
        with self._changed:
            busy = self._running | self._postponed
            ready = [key for key in self._urgency if key[0] not in busy]
            if not ready or self._stopping.is_set():
                self._threads -= 1
                return None
            key = min(ready, key=lambda key: (key[1], -self._urgency[key]))
            self._running.add(key[0])
            return key

    def _attempt(self, key: Key) -> bool:
        try:
            return self._do(key)
        except CancelledError:
            pass
        except BaseException as error:
            is_outage = isinstance(error, StateError) and not isinstance(error, FencedError)
            if is_outage and self._workspace.live:
                self._workspace.log.warning("a close will be done again", problem=str(error))
                self._stopping.wait(RETRY_SECONDS)
            else:
                self._error = error
                self._stopping.set()
        return False

    def _do(self, key: Key) -> bool:
        workspace, word, started = self._workspace.apart(), key[0], time.monotonic()
        if not (close := workspace.row(schema.backlog, *key)):
            return True  # it was committed, and the answer was lost
        failures = workspace.row(schema.words, word).get("failed_closes", 0)
        try:
            self._close(close, workspace)
        except Exception as error:
            if isinstance(error, StateError | CancelledError) or not workspace.live:
                raise
            workspace.log.exception("a slice failed to close", word=word)
            return self._fail(close, failures + 1)
        if failures:
            workspace.changes.put(schema.words, word, failed_closes=0)
        is_done = workspace.store.commit_close(self._claim, workspace.changes, close, self._targets)
        self._seconds[word] = time.monotonic() - started
        return is_done

    def _fail(self, close: Row, failures: int) -> bool:
        workspace, given_up = self._workspace.apart(), failures > CLOSE_ATTEMPTS
        workspace.changes.put(schema.words, close["word"], failed_closes=failures)
        is_done = workspace.store.commit_close(
            self._claim, workspace.changes, close if given_up else None, ()
        )
        if not given_up:
            with self._changed:
                self._postponed.add(close["word"])
        return given_up and is_done
