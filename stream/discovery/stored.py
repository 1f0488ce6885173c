"""A daemon's memory, which lives in the store."""

from collections.abc import Callable

import polars as pl

from wordtide.stream.discovery.memory import distinct
from wordtide.stream.store import memory, schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.sampling import detached

MOST_PARTS = 64


class StoredMemory:
    """At most `size` messages of each slice. Only what is not yet committed is held here."""

    def __init__(self, store: Store, size: int) -> None:
        self._store, self._size = store, size
        self._stored = memory.parts(store.database)
        self._added: dict[int, list[pl.DataFrame]] = {}
        self._replaced: set[int] = set()  # slices whose stored parts no longer count

    @property
    def slices(self) -> list[int]:
        return sorted((self._stored.keys() - self._replaced) | self._added.keys())

    def add(self, number: int, messages: pl.DataFrame) -> None:
        self._added.setdefault(number, []).append(detached(messages))
        stored = () if number in self._replaced else self._stored.get(number, ())
        if len(self._added[number]) + len(stored) > MOST_PARTS:
            self.compact(number)

    def messages(self, number: int) -> pl.DataFrame:
        """In order of time."""
        rows = () if number in self._replaced else self._store.rows(schema.memory, slice=number)
        parts = [memory.unpack(row.messages) for row in rows] + self._added.get(number, [])
        return distinct(parts).head(self._size).sort("time", "rank")

    def compact(self, number: int) -> None:
        self._added[number] = [detached(self.messages(number))]
        self._replaced.add(number)

    def drop(self, number: int) -> None:
        self._added.pop(number, None)
        self._replaced.add(number)

    def save(self, changes: Changes, stored: Callable[[int], int]) -> None:
        """`stored` gives when a slice's retention begins. If the commit fails, call this again."""
        for number in self._replaced:
            for part in self._stored.get(number, ()):
                changes.drop(schema.memory, number, part)
        for number, parts in self._added.items():
            values = {"messages": memory.pack(pl.concat(parts)), "stored": stored(number)}
            changes.put(schema.memory, number, self._next_part(number), **values)

    def committed(self) -> None:
        saved = {number: self._next_part(number) for number in self._added}
        for number in self._replaced:
            self._stored.pop(number, None)
        for number, part in saved.items():
            self._stored.setdefault(number, []).append(part)
        self._added, self._replaced = {}, set()

    def _next_part(self, number: int) -> int:
        return 0 if number in self._replaced else max(self._stored.get(number, ()), default=-1) + 1
