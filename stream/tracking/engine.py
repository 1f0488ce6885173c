"""The engine behind `replay`, `run` and its workers. Its caller decides when slices close.

A slice closes in three steps, and uses may be observed between any two of their parts:

1. `close_through` ends it for every word at once. From then on its uses are late.
2. `seal` settles each word's sample and polarity. Until its turn, a word's new uses wait.
3. Once that is committed, the backlog encodes and refits in the background.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from wordtide.stream.errors import StateError
from wordtide.stream.records import BACKGROUND, MEMORY, Rejected, Use
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings, microseconds
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes, Row
from wordtide.stream.store.erasure import Erased
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.retention import Retention
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.adoption import adopt
from wordtide.stream.tracking.background import BackgroundTrack, close_stream
from wordtide.stream.tracking.backlog import Backlog
from wordtide.stream.tracking.groups import with_group_and_fields
from wordtide.stream.tracking.refitting import close_word, senses_of
from wordtide.stream.tracking.sampling import clipped
from wordtide.stream.tracking.track import Track
from wordtide.stream.tracking.word import WordTrack
from wordtide.stream.tracking.workspace import Workspace

LONGEST_BACKLOG = 4  # slices; with so many unfinished, callers wait before they close another
STEP_SECONDS = 0.1


class Engine:
    """Observe uses, close slices, commit. Use it from one thread, and `stop` it in the end.

    Each `shard` has its own position, counts and background sample; opening one fences off its
    earlier owner. It tracks `words` (by default all that are watched) and any other word that it
    is given a use of. A `live` engine dates events by the wall clock, queues them for the outbox's
    `targets`, and outlasts a word whose close fails.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        resources: Resources,
        *,
        live: bool = True,
        targets: Sequence[str] = (),
        shard: int = 0,
        words: Sequence[str] | None = None,
    ) -> None:
        self.settings, self.store, self.width = settings, store, settings.width
        self._workspace = Workspace(settings, store, resources, live, shard)
        self._targets = targets
        adopt(settings, store, resources, live)
        kept = settings.window, settings.history, microseconds(settings.retention)
        self._retention = Retention(store, self.width, *kept)
        self._claim = store.claim(shard)
        self._erased = Erased(frozenset(), 0)  # before the latest commit
        self._background = BackgroundTrack(shard, self._workspace)
        # The slice after it is open. After a restart, callers close again what was not all sealed.
        self.closed = self._background.closed
        self._active: dict[str, WordTrack] = {}
        self._tracks: dict[str, WordTrack] = {}  # also those dropped, until they are committed
        self._saved: set[str] = set()  # those of them that the commit under way will store
        threadpool_limits(1, "blas")  # results must not depend on the number of cores
        for word in settings.watch if words is None else words:
            self._track(word)
        self._backlog = Backlog(self._workspace, self._claim, targets, self._close)
        self._backlog.add(row._asdict() for row in store.rows(schema.backlog, shard=shard))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def position(self) -> Any:
        """As last committed; None in new state."""
        return self._claim.position

    @property
    def counts(self) -> Counts:
        """As last committed."""
        return self._claim.counts

    @property
    def waiting(self) -> int:
        """How many uses wait for their slice to open."""
        return sum(track.waiting for track in self._tracked)

    @property
    def changes(self) -> Changes:
        """Those since the last `prepare`."""
        return self._workspace.changes

    @property
    def is_sealed(self) -> bool:
        return self.closed is None or not self._behind(self.closed)

    @property
    def unfinished(self) -> Counter[int]:
        """By slice, how many closes remain, at any step."""
        queued = {(row["word"], row["slice"]) for row in self._workspace.queued()}
        unsealed = [] if self.closed is None else [self.closed] * len(self._behind(self.closed))
        return Counter([number for _, number in queued | self._backlog.keys] + unsealed)

    @property
    def close_seconds(self) -> list[float]:
        """What the latest close of each word took, and of the stream, and of discovery."""
        return self._backlog.seconds([*self._active, BACKGROUND, MEMORY])

    def set_watch(self, watched: Sequence[str], own: Sequence[str] | None = None) -> None:
        """Change the watched words, of which this engine tracks `own`. Others keep their state."""
        self.store.watch(watched)
        self._active = {}
        for word in watched if own is None else own:
            self._track(word)

    def begin(self, first: int) -> None:
        """Open the stream's first slice, unless one is open. Earlier uses are late."""
        if self.closed is None:
            self.closed = first - 1
            for track in self._tracked:
                track.skip_to(first - 1)

    def observe(self, uses: pl.DataFrame) -> pl.DataFrame:
        """Take uses and background candidates of any slice.

        Returns each one's `slice`, `rank` and `polarity`, which is NaN if it has to wait.
        """
        numbers = self.width.numbers(uses["time"].to_numpy())
        uses = with_group_and_fields(clipped(uses)).with_columns(slice=numbers)
        uses = uses.with_row_index("order")
        ranks, scores = np.empty(len(uses), np.int64), np.empty(len(uses))
        for (word,), some in uses.partition_by("word", as_dict=True).items():
            track = self._background if word == BACKGROUND else self._track(word)
            rows, ranked = some["order"].to_numpy(), track.ranks(some["text"])
            ranks[rows] = ranked.to_numpy()
            scores[rows] = track.observe(some.hstack([ranked]), self.closed)
        return pl.DataFrame({"slice": numbers, "rank": ranks, "polarity": scores})

    def count(self, volumes: Mapping[int, int]) -> None:
        """Add to the whole stream's number of messages, by slice. Only one shard may count."""
        self._background.count(volumes, self.closed)

    def senses_of(self, word: str, number: int, uses: Mapping[int, Use]) -> dict[int, int | None]:
        """By rank, the senses that the word's last refit gives uses of a closed slice."""
        return senses_of(word, number, uses, self._workspace)

    def close_through(self, last: int) -> None:
        """End every slice up to `last`. Those that the whole stream left empty cost nothing."""
        if self.closed is None or last > self.closed:
            self.closed = last
            self._expire()
            self._backlog.resume()

    def seal(self, seconds: float = float("inf")) -> bool:
        """Go on sealing, for about so long. Returns whether every word is sealed."""
        self._backlog.check()
        end = time.monotonic() + seconds
        return all(time.monotonic() < end for _ in self._sealing())

    def finishing(self, leaving: int = 0) -> Iterator[int]:
        """Seal, and wait until at most so many slices are unfinished.

        It yields the number of closes left, often. They begin once the caller has committed.
        """
        while not self.seal(STEP_SECONDS):
            yield self.unfinished.total()
        while len(unfinished := self.unfinished) > leaving:
            yield unfinished.total()
            self._backlog.wait(STEP_SECONDS)
            self._backlog.check()

    def finish(self, leaving: int = 0) -> None:
        """`finishing`, for a caller that has committed and has nothing else to do."""
        for _ in self.finishing(leaving):
            pass

    def commit(self, position: Any, counts: Counts, rejected: Sequence[Rejected] = ()) -> None:
        """Store everything since the last commit, with the position and total counts it reflects.

        If this raises, nothing was stored and nothing is lost: call it again.
        """
        self.prepare(position, counts, rejected)()
        self.committed()

    def prepare(
        self, position: Any, counts: Counts, rejected: Sequence[Rejected] = ()
    ) -> Callable[[], None]:
        """Begin a commit. Any thread may call the result until it succeeds; then `committed`."""
        self._save()
        self._saved = self._tracks.keys() - self._active.keys()
        if self._erased:  # they may have been read before that
            rejected = [replace(record, raw=b"") for record in rejected]
        return partial(self._write, self._workspace.hand_over(), position, counts, rejected)

    def committed(self) -> None:
        self._workspace.unwritten = []
        self._tracks = {word: t for word, t in self._tracks.items() if word not in self._saved}
        for track in (self._background, *self._tracks.values()):
            track.committed(self._erased)
        self._expire()
        if self._erased:
            self._save()
            self.changes.drop_text(self._erased.covers)

    def tidy(self) -> None:
        """Apply retention and the bounds on disk use, for all shards. Any thread may."""
        self._retention.apply()

    def stop(self, wait: bool = True) -> None:
        """Start no more closes. Those that remain are stored, and the next engine does them."""
        self._backlog.stop(wait)

    @property
    def _tracked(self) -> list[Track]:
        return [*self._active.values(), self._background]

    def _track(self, word: str) -> WordTrack:
        if word not in self._active:
            track = self._tracks.get(word) or WordTrack(word, self._workspace)
            self._tracks[word] = self._active[word] = track
            self._saved.discard(word)
            # With uses of an earlier slice, it has to be sealed to catch up.
            sealed = self._background.closed
            if sealed is not None and all(number > sealed for number in track.pending):
                track.skip_to(sealed)
        return self._active[word]

    def _behind(self, closed: int) -> list[Track]:
        return [track for track in self._tracked if track.closed is None or track.closed < closed]

    def _sealing(self) -> Iterator[None]:
        """It yields after each word, and goes by the tracks alone, so it can be left anywhere."""
        while self.closed is not None and (behind := self._behind(self.closed)):
            number = min(set.union({self.closed + 1}, *(track.pending for track in behind)))
            if skipping := self._behind(number - 1):
                for track in skipping:
                    track.skip_to(number - 1)
                    yield
                continue
            mood, messages = self._background.stream_in(number)
            for track in self._behind(number):
                if isinstance(track, WordTrack):
                    track.seal(mood, messages)
                else:
                    self._seal_stream(number)
                yield

    def _seal_stream(self, number: int) -> None:
        self._background.seal()

    def _close(self, close: Row, workspace: Workspace) -> None:
        """It runs on the backlog's threads, so it may touch nothing of the engine's."""
        (close_stream if close["word"] == BACKGROUND else close_word)(close, workspace)

    def _save(self) -> None:
        """Add to the changes whatever so far lives only in memory."""
        for track in (self._background, *self._tracks.values()):
            track.save()

    def _write(
        self, changes: list[Changes], position: Any, counts: Counts, rejected: Sequence[Rejected]
    ) -> None:
        store = self.store
        self._erased = store.commit(self._claim, changes, position, counts, rejected, self._targets)
        self._backlog.add(row for some in changes for row in some.rows(schema.backlog))
        if self._erased:
            with suppress(StateError):  # the commit stands; the next expiry tries again
                store.database.scrub()

    def _expire(self) -> None:
        for track in (self._background, *self._tracks.values()):
            track.expire()
