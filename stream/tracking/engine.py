"""The engine behind `replay`, `run` and its workers. Its caller decides when slices close."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from wordtide.stream.errors import StateError
from wordtide.stream.records import BACKGROUND, Rejected, Use, wall_clock
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings, microseconds
from wordtide.stream.store import erasure, retention, schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.background import BackgroundTrack
from wordtide.stream.tracking.forgetting import forget_in_refits
from wordtide.stream.tracking.groups import with_group_and_fields
from wordtide.stream.tracking.polarity import Mood, why_no_polarity
from wordtide.stream.tracking.sampling import clipped
from wordtide.stream.tracking.word import PostponedError, WordTrack
from wordtide.stream.tracking.workspace import Workspace

THREADS = min(os.cpu_count() or 1, 8)
GROUP = 8 * THREADS  # words that close between two chances to commit
MOST_UNCOMMITTED_BYTES = 128 << 20

Chosen = TypeVar("Chosen", bound=Settings)


class Engine:
    """Observe uses, close slices, commit. Use it from one thread at a time.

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
        self._workspace = Workspace(settings, store, resources, live)
        self._targets = targets
        adopt(settings, store, resources, live)
        self._claim = store.claim(shard)
        self._background = BackgroundTrack(shard, self._workspace)
        self._tracks: dict[str, WordTrack] = {}
        self._active: dict[str, WordTrack] = {}
        threadpool_limits(1, "blas")  # results must not depend on the number of cores
        for word in settings.watch if words is None else words:
            self._track(word)

    @property
    def position(self) -> Any:
        """As last committed; None in new state."""
        return self._claim.position

    @property
    def counts(self) -> Counts:
        """As last committed."""
        return self._claim.counts

    @property
    def closed(self) -> int | None:
        """The latest closed slice. The next one is open; None before `begin`."""
        return self._background.closed

    @property
    def waiting(self) -> int:
        """How many uses wait for their slice to open."""
        return sum(track.waiting for track in (self._background, *self._active.values()))

    @property
    def uncommitted_bytes(self) -> int:
        """Roughly. Past MOST_UNCOMMITTED_BYTES, it is time to commit."""
        changes = self._workspace.changes
        return changes.state_bytes + 1000 * changes.row_count

    def set_watch(self, watched: Sequence[str], own: Sequence[str] | None = None) -> None:
        """Change the watched words, of which this engine tracks `own`. Others keep their state."""
        self.store.watch(watched)
        self._active = {}
        for word in watched if own is None else own:
            self._track(word)

    def begin(self, first: int) -> None:
        """Open the stream's first slice, unless one is open. Earlier uses are late."""
        if self.closed is None:
            for track in (self._background, *self._active.values()):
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
            rows = some["order"].to_numpy()
            ranked = track.ranks(some["text"])
            ranks[rows], scores[rows] = ranked.to_numpy(), track.observe(some.hstack([ranked]))
        return pl.DataFrame({"slice": numbers, "rank": ranks, "polarity": scores})

    def count(self, volumes: Mapping[int, int]) -> None:
        """Add to the whole stream's number of messages, by slice. Only one shard may count."""
        self._background.count(volumes)

    def senses_of(self, word: str, number: int, uses: Mapping[int, Use]) -> dict[int, int | None]:
        """By rank, the senses that the word's last refit gives uses of a closed slice."""
        return self._track(word).senses_of(number, uses)

    def closing(self, last: int) -> Iterator[None]:
        """Close every slice up to `last`. Those that the whole stream left empty cost nothing.

        It yields after each group of words, so that the caller can commit their models or stop.
        `closed` moves only once all have closed; until then, observe nothing.
        """
        if self.closed is not None and last <= self.closed:
            return
        self._expire()
        words = list(self._active.values())
        pending = self._background.pending.union(*(track.pending for track in words))
        with ThreadPoolExecutor(THREADS) as pool:
            for number in sorted(number for number in pending if number <= last):
                words = yield from self._close_slice(number, words, pool)
        for track in (self._background, *words):
            track.skip_to(last)

    def commit(self, position: Any, counts: Counts, rejected: Sequence[Rejected] = ()) -> None:
        """Store everything since the last commit, with the position and total counts it reflects.

        If this raises, nothing was stored and nothing is lost: call it again.
        """
        tracks, changes = (self._background, *self._tracks.values()), self._workspace.changes
        for track in tracks:
            track.save()
        finish = partial(forget_in_refits, language=self._workspace.resources.language)
        erased = self.store.commit(
            self._claim, changes, position, counts, rejected, self._targets, on_erased=finish
        )
        self._workspace.changes = Changes()
        for track in tracks:
            track.committed(erased)
        self._tracks = dict(self._active)
        self._expire()
        if erased:
            with suppress(StateError):  # the commit stands; the next expiry tries again
                self.store.database.scrub()

    def tidy(self) -> None:
        """Apply retention and the bounds on disk use, for all shards."""
        settings, database = self.settings, self.store.database
        now, kept = wall_clock(), microseconds(settings.retention)
        replay = self.store.meta("replay")
        spared = replay["closed"] if replay and now < replay["taken_over"] + kept else None
        with database.writing(alone=True) as connection:
            retention.prune(connection, settings.window, settings.history, spared)
            erasure.drop_seen(connection)
            expired = retention.expire_text(connection, self.width, now, kept)
        if expired:
            database.scrub()

    def _expire(self) -> None:
        for track in (self._background, *self._tracks.values()):
            track.expire()

    def _track(self, word: str) -> WordTrack:
        if word not in self._active:
            track = self._tracks.get(word) or WordTrack(word, self._workspace)
            self._tracks[word] = self._active[word] = track
            # With uses of an earlier slice, it catches up at the next close instead.
            if self.closed is not None and all(number > self.closed for number in track.pending):
                track.skip_to(self.closed)
        return self._active[word]

    def _close_slice(
        self, number: int, words: list[WordTrack], pool: ThreadPoolExecutor
    ) -> Generator[None, None, list[WordTrack]]:
        """Returns the words that may go on to later slices."""
        mood, messages = self._background.mood(number), self._background.messages(number)
        closed: list[bool] = []
        for first in range(0, len(words), GROUP):
            group = words[first : first + GROUP]
            closed += pool.map(lambda track: self._close_word(track, number, mood, messages), group)
            yield
        if self.closed == number - 1:
            self._background.close()
        return list(compress(words, closed))

    def _close_word(
        self, track: WordTrack, number: int, mood: Mood | None, messages: float
    ) -> bool:
        if track.closed is not None and track.closed >= number:
            return True
        track.skip_to(number - 1)
        try:
            track.close(mood, messages)
        except PostponedError:
            return False
        return True


def adopt(settings: Settings, store: Store, resources: Resources, live: bool = True) -> None:
    """Record the settings in the state, or refuse those that conflict with it."""
    free: dict[str, Any] = {"settings": _plain(settings), "live": live}
    bases = bool(settings.lexicon), bool(settings.rating_field)
    free["no_polarity"] = why_no_polarity(resources.language, *bases)
    if live and store.meta("live") is False:
        closed = (row.closed for row in store.rows(schema.words, word=BACKGROUND))
        free["replay"] = {"closed": next(closed, None), "taken_over": wall_clock()}
    store.adopt(fixed_settings(settings, resources), **free)
    store.watch(settings.watch)


def fixed_settings(settings: Settings, resources: Resources) -> dict[str, Any]:
    """Those that shape the stored models."""
    chosen = {"window": settings.window, "embeddings": settings.embeddings}
    language = settings.language or "en"
    return {"slice": str(settings.width), **chosen, "language": language, **resources.fingerprint}


def with_stored_language(settings: Chosen, store: Store) -> Chosen:
    """Where no language is given, state goes on in the one that it has."""
    stored = (store.meta("fixed") or {}).get("language")
    return replace(settings, language=settings.language or stored)


def _plain(settings: Settings) -> dict[str, Any]:
    """What `explain` needs to rebuild the trackers. A subclass's settings may hold secrets."""
    values = {declared.name: getattr(settings, declared.name) for declared in fields(Settings)}
    for name in ("encoder", "vectors", "lexicon"):
        if values[name] and Path(values[name]).exists():
            values[name] = str(Path(values[name]).absolute())
    return values | {"probes": None}
