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
    """Slices up to `closed` are sealed and the next is open.

    Models only ever see the open slice: later uses wait, in order, until theirs opens.
    """

    caps_authors = False

    def __init__(self, key: str, workspace: Workspace, size: int) -> None:
        self.key = key
        self._workspace = workspace
        self._size = size
        row = workspace.row(schema.words, key)
        self.closed: int | None = row.get("closed")
        held = [] if self.closed is None else workspace.rows(schema.samples, key, self._open)
        self.sample = Sample(size, {r["rank"]: stored_use(r) for r in held}, self.caps_authors)
        # By rank, the sampled uses that have a row, and when their retention began.
        self._saved: dict[int, int | None] = {r["rank"]: r["stored"] or self._stamp() for r in held}
        self._waiting = Waiting(key, workspace.store.rows(schema.waiting, word=key))
        self._total: int = row.get("uses", 0)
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

    def observe(self, uses: pl.DataFrame, closed: int | None) -> Floats:
        """Take uses with a `slice` and a `rank`. Returns each one's polarity, NaN if it waits.

        Until the track is sealed up to the engine's `closed`, late uses wait in line as well.
        """
        scores = np.full(len(uses), np.nan)
        if closed is None:
            self._waiting.hold(uses)
        elif self.closed is None or self.closed < closed:
            self._waiting.hold(uses.with_columns(uses["slice"].clip(lower_bound=closed + 1)))
        elif (is_early := uses["slice"].to_numpy() > self._open).any():
            self._waiting.hold(uses.filter(is_early))
            scores[~is_early] = self._take(uses.filter(~is_early))
        else:
            scores = self._take(uses)
        return scores

    def count(self, added: Mapping[int, int], closed: int | None) -> None:
        """Add to the number of uses in some slices. Those up to `closed` are late."""
        changes = self._workspace.changes
        for number, count in added.items():
            self._counts[number] = uses = self._uses_in(number) + count
            self._total += count
            timely = {"timely_uses": uses} if closed is None or number > closed else {}
            changes.put(schema.slices, self.key, number, uses=uses, **timely)
            changes.put(schema.words, self.key, uses=self._total)

    def skip_to(self, closed: int) -> None:
        """Move on over slices that need no sealing, and let in the uses that waited."""
        if self.closed is None or closed > self.closed:
            self.closed = closed
            self._workspace.changes.put(schema.words, self.key, closed=closed)
        for number in sorted(n for n in self._waiting.slices if n <= self._open):
            uses = self._waiting.uses(number)
            numbers = self._workspace.settings.width.numbers(uses["time"].to_numpy())
            self._take(uses.with_columns(self.ranks(uses["text"]), slice=numbers))
            self._waiting.dismiss(number, self._workspace.changes)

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
            self._counts = {n: count for n, count in self._counts.items() if n >= self.closed}
        if erased:
            held = self.sample.uses.items()
            self.sample.remove([rank for rank, use in held if erased.covers(use.id, use.author)])
            self._waiting.erase(erased)

    @abstractmethod
    def _score(self, uses: pl.DataFrame, late: bool) -> Scored: ...

    def _take(self, uses: pl.DataFrame) -> Floats:
        """Uses of the open slice and late ones, in the order of their arrival."""
        scores, late = np.empty(len(uses)), uses["slice"].to_numpy() < self._open
        edges = [0, *np.flatnonzero(np.diff(late)) + 1, len(uses)] if len(uses) else []
        for first, last in pairwise(edges):
            some = uses.slice(first, last - first)
            scored = self._score(some, bool(late[first]))
            scores[first:last] = scored.scores
            if not late[first]:
                self.sample.offer(some, some["rank"].to_numpy(), *scored)
        return scores

    def _seal_sample(self) -> None:
        """Give each sampled use its place, and open the next slice."""
        self._drop_evicted()
        stored = wall_clock() if self._workspace.live else None
        for place, (rank, use) in enumerate(self.sample.in_order()):
            self._put_use(rank, use, place=place, stored=stored)
        self.sample, self._saved = Sample(self._size, {}, self.caps_authors), {}
        self.skip_to(self._open)

    def _uses_in(self, number: int) -> int:
        if number not in self._counts:
            row = self._workspace.row(schema.slices, self.key, number)
            self._counts[number] = row.get("uses", 0)
        return self._counts[number]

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
