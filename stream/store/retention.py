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
from wordtide.stream.store.events import IS_ANNOUNCED
from wordtide.stream.store.store import Store

OF_USES = schema.samples, schema.uses
OTHERS_WITH_TEXT = schema.waiting, schema.memory, schema.dead_letters


class Retention:
    """`window` and `history` are in slices, and `retention` in microseconds."""

    def __init__(
        self, store: Store, width: SliceWidth, window: int, history: int, retention: int
    ) -> None:
        self._store, self._width, self._retention = store, width, retention
        self._window, self._history = window, history
        self._oldest_use = 0  # none was stored earlier; this spares a large index

    def apply(self) -> None:
        now, replay = wall_clock(), self._store.meta("replay")
        last = now - self._retention
        spared = replay["closed"] if replay and last < replay["taken_over"] else None
        with self._store.database.writing(alone=True) as connection:
            _prune(connection, self._window, self._history, spared)
            erasure.drop_seen(connection)
            expired = sum(_expire(connection, table, last) for table in OTHERS_WITH_TEXT)
            if (oldest := self._oldest_use) <= last:
                self._stamp_replayed(connection, now)
                expired += sum(_expire(connection, table, last) for table in OF_USES)
                stamps = (connection.scalar(select(func.min(t.c.stored))) for t in OF_USES)
                oldest = min([now, *filter(None, stamps)])
        self._oldest_use = oldest
        if expired:
            self._store.database.scrub()

    def _stamp_replayed(self, connection: Connection, now: int) -> None:
        """A replay's text counts from when a daemon took over."""
        present = self._width.number(now)
        later = counts_from(present, self._width, now)
        for table in OF_USES:
            begins = case((table.c.slice < present, now), else_=later)
            connection.execute(update(table).where(table.c.stored.is_(None)).values(stored=begins))


def counts_from(number: int, width: SliceWidth, now: int) -> int:
    """When retention begins for an open slice's text. It cannot wait for a close that may not come.

    A slice that the wall clock has not passed gets until the present one's end.
    """
    present = width.number(now)
    return now if number < present else width.start(present + 1)


def _expire(connection: Connection, table: Table, last: int) -> int:
    old = delete(table).where(table.c.stored <= last)
    if table is schema.samples:
        old = old.where(~backlog.awaits_close(table))
    return connection.execute(old).rowcount


def _prune(connection: Connection, window: int, history: int, spared: int | None) -> None:
    """Keep each word's latest `window` samples and `history` slices, and all up to slice `spared`.

    Only stored slices count, so a jump in time deletes nothing. An event's examples and sense
    stay as long as it does. What the user's choices rest on stays for good.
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
    drop(schema.events, last, schema.events.c.verdict.is_distinct_from("wrong"))
    wanted = senses.tracked | IS_ANNOUNCED | senses.muted | senses.name.is_not(None)
    drop(schema.senses, last, ~wanted, ~IN_A_MERGE)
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
