"""What a daemon deletes as time passes: text when retention ends, the rest to bound the disk."""

from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    bindparam,
    case,
    delete,
    func,
    select,
    update,
)

from wordtide.stream.records import wall_clock
from wordtide.stream.slices import SliceWidth
from wordtide.stream.store import backlog, erasure, schema
from wordtide.stream.store.curation import IN_A_MERGE
from wordtide.stream.store.store import Store

WITH_TEXT = (schema.samples, schema.uses, schema.waiting, schema.memory, schema.dead_letters)


def tidy(store: Store, width: SliceWidth, window: int, history: int, retention: int) -> None:
    now, replay = wall_clock(), store.meta("replay")
    spared = replay["closed"] if replay and now < replay["taken_over"] + retention else None
    with store.database.writing(alone=True) as connection:
        _prune(connection, window, history, spared)
        erasure.drop_seen(connection)
        expired = _expire_text(connection, width, now, retention)
    if expired:
        store.database.scrub()


def counts_from(number: int, width: SliceWidth, now: int) -> int:
    """When retention begins for an open slice's text. It cannot wait for a close that may not come.

    A slice that the wall clock has not passed gets until the present one's end.
    """
    present = width.number(now)
    return now if number < present else width.start(present + 1)


def _expire_text(connection: Connection, width: SliceWidth, now: int, retention: int) -> int:
    """Erase text that has been kept long enough. A replay's counts from when a daemon took over."""
    present = width.number(now)
    for table in (schema.samples, schema.uses):
        begins = case((table.c.slice < present, now), else_=counts_from(present, width, now))
        connection.execute(update(table).where(table.c.stored.is_(None)).values(stored=begins))
    old = {table: table.c.stored <= now - retention for table in WITH_TEXT}
    old[schema.samples] &= ~backlog.awaits_close(schema.samples)
    return sum(connection.execute(delete(table).where(old[table])).rowcount for table in old)


def _prune(connection: Connection, window: int, history: int, spared: int | None) -> None:
    """Keep each word's latest `window` samples and `history` slices, and all up to slice `spared`.

    Only stored slices count, so a jump in time deletes nothing. An event's examples stay as long
    as it does. What the user's choices rest on stays for good, and so does an announced sense.
    """
    word, sealed = schema.words.c["word", "closed"]
    refitted = select(func.min(schema.backlog.c.slice) - 1).where(schema.backlog.c.word == word)
    marks = select(word, func.coalesce(refitted.scalar_subquery(), sealed)).where(
        sealed.is_not(None)
    )
    words = [{"word": word, "closed": closed} for word, closed in connection.execute(marks)]

    def drop(table: Table, last: Any, *only: ColumnElement[bool]) -> None:
        old = [table.c.word == bindparam("word"), table.c.slice <= last]
        old += [] if spared is None else [table.c.slice > spared]
        if words:
            connection.execute(delete(table).where(*old, *only), words)

    drop(schema.samples, _latest_beyond(schema.samples, window), ~schema.samples.c.pinned)
    last, senses = _latest_beyond(schema.slices, max(history, window)), schema.senses.c
    wanted = senses.tracked | senses.announced | senses.muted | senses.name.is_not(None)
    drop(schema.senses, last, ~wanted, ~IN_A_MERGE)
    drop(schema.events, last, schema.events.c.verdict.is_distinct_from("wrong"))
    for table in (schema.samples, schema.fits, schema.slices):  # `last` reads slices, so it is last
        drop(table, last)
    orphaned = schema.outbox.c.event.not_in(select(schema.events.c.id))
    connection.execute(delete(schema.outbox).where(orphaned))


def _latest_beyond(table: Table, count: int) -> Any:
    """The latest of a word's closed slices in the table that has `count` others after it."""
    rows = table.alias().c
    closed = select(rows.slice).where(rows.word == bindparam("word"))
    # With DISTINCT, SQLite answers an offset past the end with the last row in place of NULL.
    closed = closed.where(rows.slice <= bindparam("closed")).group_by(rows.slice)
    return closed.order_by(rows.slice.desc()).offset(count).limit(1).scalar_subquery()
