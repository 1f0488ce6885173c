"""A daemon's memory, which lives in the store."""

import polars as pl

from wordtide.stream.discovery.memory import distinct
from wordtide.stream.records import wall_clock
from wordtide.stream.store import memory, schema
from wordtide.stream.store.retention import counts_from
from wordtide.stream.tracking.sampling import detached
from wordtide.stream.tracking.workspace import Workspace

MOST_PARTS = 64


class StoredMemory:
    """At most `size` messages of each slice. Only what is not yet saved is held here."""

    def __init__(self, workspace: Workspace, size: int) -> None:
        self._workspace, self._size = workspace, size
        self._saved = memory.parts(workspace.store.database)
        self._added: dict[int, list[pl.DataFrame]] = {}

    @property
    def slices(self) -> list[int]:
        return sorted(self._saved.keys() | self._added.keys())

    def add(self, number: int, messages: pl.DataFrame) -> None:
        self._added.setdefault(number, []).append(detached(messages))
        if len(self._added[number]) + len(self._saved.get(number, ())) > MOST_PARTS:
            self.compact(number)

    def messages(self, number: int) -> pl.DataFrame:
        """In order of time."""
        saved = [
            memory.unpack(row["messages"]) for row in self._workspace.rows(schema.memory, number)
        ]
        parts = saved + self._added.get(number, [])
        return distinct(parts).head(self._size).sort("time", "rank")

    def compact(self, number: int) -> None:
        messages = detached(self.messages(number))
        self.drop(number)
        self._added[number] = [messages]

    def drop(self, number: int) -> None:
        self._added.pop(number, None)
        for part in self._saved.pop(number, ()):
            self._workspace.changes.drop(schema.memory, number, part)

    def save(self) -> None:
        for number, frames in self._added.items():
            parts = self._saved.setdefault(number, [])
            parts.append(max(parts, default=-1) + 1)
            stored = counts_from(number, self._workspace.settings.width, wall_clock())
            packed = memory.pack(pl.concat(frames))
            self._workspace.changes.put(
                schema.memory, number, parts[-1], messages=packed, stored=stored
            )
        self._added = {}

    def release(self, last: int) -> None:
        """Leave the slices up to `last` to their closes."""
        self.save()
        self._saved = {number: parts for number, parts in self._saved.items() if number > last}
