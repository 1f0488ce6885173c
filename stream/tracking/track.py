"""One key's way through time: its open sample, and the uses that arrived too early for it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Row

from wordtide.models.arrays import Floats
from wordtide.stream.records import Use, wall_clock
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings, microseconds
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.erasure import Erased
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.guidance import Guidance
from wordtide.stream.tracking.sampling import Sample, background_ranks
from wordtide.stream.tracking.waiting import Waiting

USE_FIELDS = ("id", "time", "text", "start", "end", "author", "polarity")


@dataclass
class Workspace:
    """What the tracks of one engine share."""

    settings: Settings
    store: Store
    resources: Resources
    live: bool
    changes: Changes = field(default_factory=Changes)

    @cached_property
    def guidance(self) -> Guidance:
        return Guidance(self.settings)


def stored_use(row: Row[Any]) -> Use:
    return Use(*(getattr(row, name) for name in USE_FIELDS))


class Track:
    """Slices up to `closed` are final and the next is open. Alone, this tracks the background.

    Models only ever see the open slice: later uses wait, in order, until theirs opens.
    """

    caps_authors = False

    def __init__(self, key: str, workspace: Workspace, size: int) -> None:
        self.key = key
        self._workspace = workspace
        self._size = size
        store = workspace.store
        self._row = next(iter(store.rows(schema.words, word=key)), None)
        self.closed: int | None = self._row.closed if self._row else None
        held = [] if self.closed is None else store.rows(schema.samples, word=key, slice=self._open)
        self.sample = Sample(size, {row.rank: stored_use(row) for row in held}, self.caps_authors)
        self._saved_ranks = set(self.sample.uses)
        self._waiting = Waiting(key, store.rows(schema.waiting, word=key))

    @property
    def pending(self) -> set[int]:
        """The unclosed slices that have uses."""
        return {*self._waiting.slices, *([self._open] if self.sample.uses else [])}

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def _open(self) -> int:
        assert self.closed is not None
        return self.closed + 1

    def ranks(self, texts: pl.Series) -> pl.Series:
        return pl.Series("rank", background_ranks(texts, self._workspace.settings.seed))

    def observe(self, uses: pl.DataFrame) -> Floats:
        """Take uses with a `slice` and a `rank`. Returns each one's polarity, NaN if it waits."""
        scores = np.full(len(uses), np.nan)
        if self.closed is None:
            self._waiting.hold(uses)
            return scores
        numbers = uses["slice"].to_numpy()
        rows = np.flatnonzero(numbers <= self._open)
        if len(rows) < len(uses):
            self._waiting.hold(uses.filter(numbers > self._open))
            uses = uses[rows]
        late = numbers[rows] <= self.closed
        edges = [0, *np.flatnonzero(np.diff(late)) + 1, len(rows)] if len(rows) else []
        for first, last in pairwise(edges):
            scores[rows[first:last]] = self._take(uses[int(first) : int(last)], bool(late[first]))
        return scores

    def skip_to(self, closed: int) -> None:
        """Move on over slices that need no closing, and let in the uses that waited."""
        if self.closed is None or closed > self.closed:
            self._mark(closed)
        for number in sorted(n for n in self._waiting.slices if n <= self._open):
            uses = self._waiting.uses(number)
            self._take(uses.hstack([self.ranks(uses["text"])]), late=number < self._open)
            self._waiting.dismiss(number, self._workspace.changes)

    def seal(self) -> None:
        """Close the open slice."""
        self._drop_evicted()
        stored = wall_clock() if self._workspace.live else None
        for place, (rank, use) in enumerate(self.sample.in_order()):
            self._put_use(rank, use, place=place, stored=stored)
        self.sample, self._saved_ranks = Sample(self._size, {}, self.caps_authors), set()
        self._mark(self._open)

    def save(self) -> None:
        """Add to the changes whatever so far lives only in memory."""
        self._waiting.save(self._workspace.changes)
        self._drop_evicted()
        for rank in self.sample.uses.keys() - self._saved_ranks:
            self._put_use(rank, self.sample.uses[rank])
        self._saved_ranks = set(self.sample.uses)

    def committed(self, erased: Erased) -> None:
        """Drop from memory the text that the store may no longer hold."""
        self._waiting.expire(wall_clock() - microseconds(self._workspace.settings.retention))
        if erased:
            held = self.sample.uses.items()
            self.sample.remove([rank for rank, use in held if erased.covers(use.id, use.author)])
            self._waiting.erase(erased)

    def _score(self, uses: pl.DataFrame, late: bool) -> Floats:
        return np.zeros(len(uses))

    def _take(self, uses: pl.DataFrame, late: bool) -> Floats:
        scores = self._score(uses, late)
        if not late:
            self.sample.offer(uses, uses["rank"].to_numpy(), scores)
        return scores

    def _mark(self, closed: int) -> None:
        self.closed = closed
        self._workspace.changes.put(schema.words, self.key, closed=closed)

    def _drop_evicted(self) -> None:
        for rank in self._saved_ranks - self.sample.uses.keys():
            self._workspace.changes.drop(schema.samples, self.key, self._open, rank)

    def _put_use(self, rank: int, use: Use, **more: int | None) -> None:
        values = {name: getattr(use, name) for name in USE_FIELDS}
        self._workspace.changes.put(schema.samples, self.key, self._open, rank, **values, **more)
