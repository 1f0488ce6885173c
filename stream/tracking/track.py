"""One key's way through time: its open sample, and the uses that arrived too early for it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import pairwise
from math import isnan, nan

import numpy as np
import polars as pl

from wordtide.models.arrays import Floats
from wordtide.stream.records import Use, wall_clock
from wordtide.stream.settings import microseconds
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Row
from wordtide.stream.store.erasure import Erased
from wordtide.stream.store.retention import counts_from
from wordtide.stream.tracking.polarity import Scored
from wordtide.stream.tracking.sampling import Sample
from wordtide.stream.tracking.waiting import Waiting
from wordtide.stream.tracking.workspace import Workspace

AS_THEY_ARE = ("id", "time", "text", "start", "end", "author", "group")


def stored_use(row: Row) -> Use:
    return Use(
        **{name: row[name] for name in AS_THEY_ARE},
        polarity=nan if row["polarity"] is None else row["polarity"],
        fields=row["fields"] and json.dumps(row["fields"]),
    )


def use_row(use: Use) -> Row:
    row = {name: getattr(use, name) for name in AS_THEY_ARE}
    row["polarity"] = None if isnan(use.polarity) else use.polarity
    row["fields"] = use.fields and json.loads(use.fields)
    return row


class Track(ABC):
    """Slices up to `closed` are final and the next is open.

    Models only ever see the open slice: later uses wait, in order, until theirs opens.
    """

    caps_authors = False

    def __init__(self, key: str, workspace: Workspace, size: int) -> None:
        self.key = key
        self._workspace = workspace
        self._size = size
        self._row = workspace.row(schema.words, key)
        self.closed: int | None = self._row.get("closed")
        held = [] if self.closed is None else workspace.rows(schema.samples, key, self._open)
        self.sample = Sample(size, {r["rank"]: stored_use(r) for r in held}, self.caps_authors)
        # By rank, the sampled uses that have a row, and when their retention began.
        self._saved: dict[int, int | None] = {r["rank"]: r["stored"] or self._stamp() for r in held}
        self._waiting = Waiting(key, workspace.store.rows(schema.waiting, word=key))
        self._total: int = self._row.get("uses", 0)
        self._counts: dict[int, int] = {}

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

    @abstractmethod
    def ranks(self, texts: pl.Series) -> pl.Series:
        """Those with the lowest make the sample."""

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

    def count(self, added: Mapping[int, int]) -> None:
        """Add to the number of uses in some slices."""
        workspace = self._workspace
        for number, count in added.items():
            if number not in self._counts:
                stored = workspace.store.rows(schema.slices, word=self.key, slice=number)
                self._counts[number] = stored[0].uses if stored else 0
            self._counts[number] += count
            self._total += count
            workspace.changes.put(schema.slices, self.key, number, uses=self._counts[number])
            workspace.changes.put(schema.words, self.key, uses=self._total)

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
        self.sample, self._saved = Sample(self._size, {}, self.caps_authors), {}
        self._mark(self._open)

    def save(self) -> None:
        """Add to the changes whatever so far lives only in memory."""
        self._waiting.save(self._workspace.changes)
        self._drop_evicted()
        if unsaved := self.sample.uses.keys() - self._saved.keys():
            stored = self._stamp()
            for rank in unsaved:
                self._put_use(rank, self.sample.uses[rank], stored=stored)
                self._saved[rank] = stored

    def expire(self) -> None:
        """Drop from memory the text whose retention has ended, so that it is not written again."""
        if self._workspace.live:
            last = wall_clock() - microseconds(self._workspace.settings.retention)
            self._waiting.expire(last)
            old = {rank for rank, stored in self._saved.items() if stored and stored <= last}
            if old := old & self.sample.uses.keys():
                self.sample.remove(old)

    def committed(self, erased: Erased) -> None:
        """Drop from memory what the store has taken over, and what was forgotten."""
        if self.closed is not None:
            self._counts = {n: count for n, count in self._counts.items() if n > self.closed}
        if erased:
            held = self.sample.uses.items()
            self.sample.remove([rank for rank, use in held if erased.covers(use.id, use.author)])
            self._waiting.erase(erased)

    @abstractmethod
    def _score(self, uses: pl.DataFrame, late: bool) -> Scored: ...

    def _take(self, uses: pl.DataFrame, late: bool) -> Floats:
        scored = self._score(uses, late)
        if not late:
            self.sample.offer(uses, uses["rank"].to_numpy(), *scored)
        return scored.scores

    def _mark(self, closed: int) -> None:
        self.closed = closed
        self._workspace.changes.put(schema.words, self.key, closed=closed)

    def _drop_evicted(self) -> None:
        for rank in self._saved.keys() - self.sample.uses.keys():
            del self._saved[rank]
            self._workspace.changes.drop(schema.samples, self.key, self._open, rank)

    def _put_use(self, rank: int, use: Use, **more: int | None) -> None:
        changes = self._workspace.changes
        changes.put(schema.samples, self.key, self._open, rank, **use_row(use), **more)

    def _stamp(self) -> int | None:
        workspace = self._workspace
        now = wall_clock()
        return counts_from(self._open, workspace.settings.width, now) if workspace.live else None
