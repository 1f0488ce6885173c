"""Removing what is stored: on request, when retention ends, and to bound the disk."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, func, select, update

from wordtide.stream.errors import StateError
from wordtide.stream.store import schema
from wordtide.stream.store.curation import IN_A_MERGE
from wordtide.stream.store.database import Database
from wordtide.stream.store.facts import LONGEST_NAME


@dataclass(frozen=True, slots=True)
class Erased:
    """Message ids and authors that an engine must drop from memory."""

    digests: frozenset[str]
    latest: int

    def __bool__(self) -> bool:
        return bool(self.digests)

    def covers(self, id: str, author: str | None) -> bool:
        return _digest("id", id) in self.digests or (
            author is not None and _digest("author", author) in self.digests
        )


def latest(connection: Connection) -> int:
    return connection.scalar(select(func.max(schema.erasures.c.number))) or 0


def since(connection: Connection, seen: int) -> Erased:
    rows = connection.execute(select(schema.erasures).where(schema.erasures.c.number > seen)).all()
    digests = frozenset(row.digest for row in rows)
    return Erased(digests, max((row.number for row in rows), default=seen))


def forget(database: Database, ids: Collection[str], authors: Collection[str]) -> int:
    """Erase these messages and everything by these authors. Returns the rows erased."""
    ids, authors = ([name[:LONGEST_NAME] for name in names] for names in (ids, authors))
    digests = [_digest("id", id) for id in ids] + [_digest("author", name) for name in authors]
    with database.writing(alone=True) as connection:
        erased = _forget_dead_letters(connection, [*ids, *authors])
        for table in (schema.samples, schema.waiting):
            named = table.c.id.in_(ids) | table.c.author.in_(authors)
            erased += connection.execute(delete(table).where(named)).rowcount
        connection.execute(schema.erasures.insert(), [{"digest": d} for d in digests])
    if not database.scrub():
        raise StateError("erased, but a reader keeps old pages in SQLite's log: run forget again")
    return erased


def expire_text(connection: Connection, now: int, retention: int) -> int:
    """Erase text that has been kept long enough. A replay's counts from when a daemon took over."""
    samples = schema.samples
    unstamped = samples.c.stored.is_(None) & samples.c.place.is_not(None)
    connection.execute(update(samples).where(unstamped).values(stored=now))
    seen_by_all = select(func.min(schema.positions.c.erasures_seen)).scalar_subquery()
    connection.execute(delete(schema.erasures).where(schema.erasures.c.number <= seen_by_all))
    return sum(
        connection.execute(delete(table).where(table.c.stored <= now - retention)).rowcount
        for table in (samples, schema.waiting, schema.memory, schema.dead_letters)
    )


def prune(connection: Connection, window: int, history: int) -> None:
    """Drop samples that left the window, unless an event shows them, and all beyond `history`.

    A sense stays for good if it was announced, or if the user named, muted or merged it.
    """
    marks = select(*schema.words.c["word", "closed"]).where(schema.words.c.closed.is_not(None))
    words = connection.execute(marks).all()

    def drop_older(table: Table, age: int, *only: ColumnElement[bool]) -> None:
        old = (table.c.word == bindparam("word")) & (table.c.slice <= bindparam("last"))
        limits = [{"word": word, "last": closed - age} for word, closed in words]
        if limits:
            connection.execute(delete(table).where(old, *only), limits)

    drop_older(schema.samples, window, ~schema.samples.c.pinned)
    for table in (schema.samples, schema.slices, schema.fits, schema.events):
        drop_older(table, max(history, window))
    senses = schema.senses.c
    wanted = senses.tracked | senses.announced | senses.muted | senses.name.is_not(None)
    drop_older(schema.senses, max(history, window), ~wanted, ~IN_A_MERGE)
    orphaned = schema.outbox.c.event.not_in(select(schema.events.c.id))
    connection.execute(delete(schema.outbox).where(orphaned))


def _forget_dead_letters(connection: Connection, names: Collection[str]) -> int:
    """They could not be parsed, so any that mentions a name goes."""
    table = schema.dead_letters
    needles = {form.encode() for name in names for form in (name, json.dumps(name)[1:-1])}
    letters = connection.execute(select(table.c.number, table.c.raw))
    numbers = [number for number, raw in letters if any(needle in raw for needle in needles)]
    return connection.execute(delete(table).where(table.c.number.in_(numbers))).rowcount


def _digest(kind: str, value: str) -> str:
    return hashlib.sha256(f"{kind}:{value}".encode()).hexdigest()
