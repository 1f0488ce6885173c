"""Erasing text on request, and telling the engines that still have it in memory."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, select

from wordtide.stream.store import memory, schema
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


def erase(
    connection: Connection, ids: Collection[str], authors: Collection[str]
) -> tuple[int, dict[str, list[str]]]:
    """Returns how many rows went, and by watched word the texts that had been sampled."""
    ids, authors = ([name[:LONGEST_NAME] for name in names] for names in (ids, authors))
    count, texts = _erase_dead_letters(connection, [*ids, *authors]), defaultdict(list)
    count += memory.forget(connection, ids, authors)
    for table in (schema.samples, schema.uses, schema.waiting):
        named = table.c.id.in_(ids) | table.c.author.in_(authors)
        rows = connection.execute(delete(table).where(named).returning(*table.c["word", "text"]))
        for word, text in rows:
            count += 1
            if table is schema.samples:
                texts[word].append(text)
    _record(connection, "id", ids)
    _record(connection, "author", authors)
    return count, texts


def drop_seen(connection: Connection) -> None:
    """Digests go once every shard has acted on them."""
    seen_by_all = select(func.min(schema.positions.c.erasures_seen)).scalar_subquery()
    connection.execute(delete(schema.erasures).where(schema.erasures.c.number <= seen_by_all))


def _record(connection: Connection, kind: str, values: Iterable[str]) -> None:
    if rows := [{"digest": _digest(kind, value)} for value in values]:
        connection.execute(schema.erasures.insert(), rows)


def _erase_dead_letters(connection: Connection, names: Collection[str]) -> int:
    """They could not be parsed, so any that mentions a name goes."""
    table = schema.dead_letters
    needles = {form.encode() for name in names for form in (name, json.dumps(name)[1:-1])}
    letters = connection.execute(select(table.c.number, table.c.raw))
    numbers = [number for number, raw in letters if any(needle in raw for needle in needles)]
    return connection.execute(delete(table).where(table.c.number.in_(numbers))).rowcount


def _digest(kind: str, value: str) -> str:
    return hashlib.sha256(f"{kind}:{value}".encode()).hexdigest()
