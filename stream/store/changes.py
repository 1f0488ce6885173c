"""What an engine has done since its last commit, held until one transaction can write it all."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table, bindparam, delete, update

from wordtide.models.arrays import State
from wordtide.stream.errors import DamagedModelError
from wordtide.stream.store import memory, schema
from wordtide.stream.store.database import upsert

Key = tuple[Any, ...]
Row = dict[str, Any]


def pack(state: State) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **state)
    return packed.getvalue()


def unpack(packed: bytes) -> State:
    """Each array has a checksum, so damage shows here."""
    try:
        with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
            return dict(arrays)
    except MemoryError:
        raise
    except Exception as error:  # zipfile's and NumPy's share no narrower base
        raise DamagedModelError from error


class Changes:
    """Rows hold values, never increments, so writing them twice does no harm.

    One thread may read them while another writes them to the store.
    """

    def __init__(self) -> None:
        self.news: list[Row] = []  # events for the outbox
        self.pins: list[Row] = []  # sampled uses that an event shows
        self._states: dict[Key, State] = {}  # packing them is left to the thread that writes
        tables = schema.metadata.sorted_tables
        self._rows: dict[Table, dict[Any, dict[Key, Row]]] = {t: {} for t in tables}  # by key[0]
        self._dropped: dict[Table, set[Key]] = {table: set() for table in tables}

    def put(self, table: Table, *key: Any, **values: Any) -> None:
        """Set some columns of a row, which is made if need be."""
        self._rows[table].setdefault(key[0], {}).setdefault(key, {}).update(values)

    def drop(self, table: Table, *key: Any) -> None:
        self._rows[table].get(key[0], {}).pop(key, None)
        self._dropped[table].add(key)

    def put_state(self, word: str, part: str, state: State) -> None:
        self._states[word, part] = {name: array.copy() for name, array in state.items()}

    def pending(self, table: Table, *key: Any) -> Row:
        """The columns of one row that were set."""
        return self._rows[table].get(key[0], {}).get(key, {})

    def applied(self, table: Table, start: Key, stored: Iterable[Row]) -> list[Row]:
        """What these changes make of the stored rows whose key has this start."""
        names = table.primary_key.columns.keys()
        keyed = ((tuple(row[name] for name in names), row) for row in stored)
        rows = {key: row for key, row in keyed if key not in self._dropped[table]}
        for key, values in self._rows[table].get(start[0], {}).copy().items():
            if key[: len(start)] == start:
                rows[key] = rows.get(key, dict(zip(names, key, strict=True))) | values
        return [rows[key] for key in sorted(rows)]

    def rows(self, table: Table) -> list[Row]:
        """In the order of their keys, with the columns that were set."""
        names = table.primary_key.columns.keys()
        return [dict(zip(names, k, strict=True), **row) for k, row in sorted(self._items(table))]

    def drop_text(self, is_erased: Callable[[str, str | None], bool]) -> None:
        """Leave out the uses whose message id and author meet the test."""
        for table in (schema.samples, schema.waiting):
            for key, row in list(self._items(table)):
                if is_erased(row["id"], row["author"]):
                    del self._rows[table][key[0]][key]
        for _, row in self._items(schema.memory):
            row["messages"] = memory.without(row["messages"], is_erased)

    @property
    def row_count(self) -> int:
        return sum(sum(map(len, some.values())) for some in self._rows.values())

    def pack_states(self) -> None:
        """It takes a while, so call it before the transaction begins."""
        while self._states:
            key, state = self._states.popitem()
            self.put(schema.parts, *key, arrays=pack(state))

    def write(self, connection: Connection) -> None:
        """Every writer takes the tables in one order, so that no two can deadlock."""
        self.pack_states()
        for table in self._rows:
            self._write_table(connection, table)
        if self.pins:
            shown = (schema.samples.c[name] == bindparam(f"{name}_") for name in self.pins[0])
            pins = [{f"{name}_": value for name, value in pin.items()} for pin in self.pins]
            pins.sort(key=lambda pin: list(pin.values()))
            connection.execute(update(schema.samples).where(*shown).values(pinned=True), pins)

    def _items(self, table: Table) -> Iterator[tuple[Key, Row]]:
        for rows in self._rows[table].values():
            yield from rows.items()

    def _write_table(self, connection: Connection, table: Table) -> None:
        names = table.primary_key.columns.keys()
        if keys := sorted(self._dropped[table]):
            same_key = (table.c[name] == bindparam(name) for name in names)
            dropped = [dict(zip(names, key, strict=True)) for key in keys]
            connection.execute(delete(table).where(*same_key), dropped)
        by_columns = defaultdict(list)
        for row in self.rows(table):
            by_columns[frozenset(row)].append(row)
        for rows in by_columns.values():
            upsert(connection, table, rows)
