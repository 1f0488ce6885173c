"""The messages that discovery remembers. There are too many for a row each, so rows hold many."""

import io
from collections.abc import Callable, Collection

import polars as pl
from sqlalchemy import Connection, select, update

from wordtide.stream.store import schema
from wordtide.stream.store.database import Database


def pack(messages: pl.DataFrame) -> bytes:
    # The oldest layout copies strings out, where the newest would keep erased text in its buffers.
    packed = io.BytesIO()
    messages.write_ipc_stream(packed, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return packed.getvalue()


def unpack(packed: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(packed)


def parts(database: Database) -> dict[int, list[int]]:
    """The numbers of each slice's parts."""
    found: dict[int, list[int]] = {}
    with database.reading() as connection:
        for number, part in connection.execute(select(*schema.memory.c["slice", "part"])):
            found.setdefault(number, []).append(part)
    return found


def without(packed: bytes, is_erased: Callable[[str, str | None], bool]) -> bytes:
    """Leave out the messages whose id and author meet the test."""
    messages = unpack(packed)
    kept = [not is_erased(id, author) for id, author in messages["id", "author"].iter_rows()]
    return pack(messages.filter(pl.Series(kept, dtype=pl.Boolean)))


def forget(connection: Connection, ids: Collection[str], authors: Collection[str]) -> int:
    """Erase these messages and everything by these authors. Returns how many there were."""
    table, erased = schema.memory, 0
    named = pl.col("id").is_in(list(ids)) | pl.col("author").is_in(list(authors))
    for key in connection.execute(select(table.c.slice, table.c.part)).mappings().all():
        stored = connection.execute(select(table.c.messages).filter_by(**key)).scalar_one()
        messages = unpack(stored)
        if len(kept := messages.remove(named)) < len(messages):
            connection.execute(update(table).filter_by(**key).values(messages=pack(kept)))
            erased += len(messages) - len(kept)
    return erased
