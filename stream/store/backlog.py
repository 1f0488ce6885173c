"""The closes that remain to be done: one row for each word and sealed slice.

A close reads the store, works for a while, and commits only if its row is as it was. So whatever
changes the text or model that it may have read calls `revise`, and the close starts again.
"""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, update

from wordtide.stream.store import schema

TABLE = schema.backlog


def revise(connection: Connection, words: Collection[str], **values: Any) -> None:
    revised = update(TABLE).where(TABLE.c.word.in_(words))
    connection.execute(revised.values(revision=TABLE.c.revision + 1, **values))


def take(connection: Connection, close: Mapping[str, Any]) -> bool:
    """Remove a close's row. False if it was revised since it was read."""
    same = {name: close[name] for name in ("word", "slice", "revision")}
    return bool(connection.execute(delete(TABLE).filter_by(**same)).rowcount)


def awaits_close(table: Table) -> ColumnElement[bool]:
    return exists().where(TABLE.c.word == table.c.word, TABLE.c.slice == table.c.slice)
