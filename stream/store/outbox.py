"""Events that wait to be delivered: one row for each event and target, and no text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from wordtide.stream.store import schema
from wordtide.stream.store.database import Database, upsert
from wordtide.stream.store.events import Event, read_events

TABLE, EVENTS = schema.outbox, schema.events
WEBHOOKS = "webhooks"  # in `meta`: the targets last configured, and those that each replaced


@dataclass(frozen=True, slots=True)
class Delivery:
    event: Event
    attempts: int  # earlier ones


def enqueue(
    connection: Connection, news: Sequence[Mapping[str, Any]], targets: Sequence[str]
) -> None:
    """Queue fresh events, except those about a sense that is muted or merged into another."""
    senses = schema.senses
    silent = select(senses.c.sense).where(senses.c.muted | senses.c.merged_into.is_not(None))
    for item in news:
        if item["sense"] not in connection.scalars(silent.filter_by(word=item["word"])).all():
            rows = [{"event": item["id"], "target": t, "due": item["due"]} for t in targets]
            upsert(connection, TABLE, rows)


class Outbox:
    """Safe from any thread or process. Times are wall-clock microseconds."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def register(self, targets: Collection[str]) -> dict[str, list[str]]:
        """For each target, those of its kind that were gone when it was new."""
        with self._database.writing(alone=True) as connection:
            known = connection.scalar(select(schema.meta.c.value).filter_by(key=WEBHOOKS)) or {}
            gone = sorted({*known, *connection.scalars(select(TABLE.c.target))} - {*targets})
            replaced = {
                target: [
                    old
                    for old in known.get(target, gone)
                    if old not in targets and _kind(old) == _kind(target)
                ]
                for target in targets
            }
            upsert(connection, schema.meta, [{"key": WEBHOOKS, "value": replaced}])
        return replaced

    def hand_over(self, gone: str, heirs: Sequence[str]) -> None:
        """What waits for a target that is gone becomes due at once for each of its heirs."""
        taken = delete(TABLE).filter_by(target=gone).returning(TABLE.c.event)
        with self._database.writing() as connection:
            ids = connection.scalars(taken).all()
            rows = [{"event": id, "target": heir, "due": 0} for id in ids for heir in heirs]
            upsert(connection, TABLE, rows)

    def claim(
        self, target: str, now: int, lease: int, most: int = 1, **equal: Any
    ) -> list[Delivery]:
        """The next due deliveries, hidden from other senders until the lease ends.

        `equal` chooses by columns of the event.
        """
        is_due = (TABLE.c.target == target) & (TABLE.c.due <= now)
        due = select(TABLE.c.event).join(EVENTS, EVENTS.c.id == TABLE.c.event).filter_by(**equal)
        with self._database.reading() as connection:
            first = due.where(is_due).order_by(TABLE.c.due, TABLE.c.event).limit(most)
            if not (ids := connection.scalars(first).all()):
                return []
        take = update(TABLE).where(is_due, TABLE.c.event.in_(ids)).values(due=now + lease)
        with self._database.writing() as connection:
            taken = connection.execute(take.returning(TABLE.c.event, TABLE.c.attempts))
            attempts = {row.event: row.attempts for row in taken}
        with self._database.reading() as connection:
            query = select(EVENTS).where(EVENTS.c.id.in_(attempts))
            events = read_events(connection, query.order_by(EVENTS.c.slice, EVENTS.c.word))
        return [Delivery(event, attempts[event.id]) for event in events]

    def backlog_span(self, target: str) -> tuple[int, int] | None:
        """When the first and the last of the backlog's events that wait were detected."""
        query = select(func.min(EVENTS.c.detected), func.max(EVENTS.c.detected))
        query = query.join(TABLE, EVENTS.c.id == TABLE.c.event).filter_by(target=target)
        with self._database.reading() as connection:
            first, last = connection.execute(query.where(EVENTS.c.backlog)).one()
        return None if first is None else (first, last)

    def delivered(self, target: str, deliveries: Sequence[Delivery]) -> None:
        if deliveries:
            with self._database.writing() as connection:
                connection.execute(delete(TABLE).where(_rows_of(target, deliveries)))

    def retry(self, target: str, deliveries: Sequence[Delivery], at: int) -> None:
        """Count a failed attempt, and say when the next is due."""
        rows = update(TABLE).where(_rows_of(target, deliveries))
        with self._database.writing() as connection:
            connection.execute(rows.values(due=at, attempts=TABLE.c.attempts + 1))

    def postpone(self, target: str, until: int) -> None:
        sooner = update(TABLE).filter_by(target=target).where(TABLE.c.due < until)
        with self._database.writing() as connection:
            connection.execute(sooner.values(due=until))

    def pending(self) -> dict[str, int]:
        with self._database.reading() as connection:
            query = select(TABLE.c.target, func.count()).group_by(TABLE.c.target)
            return {target: count for target, count in connection.execute(query)}  # noqa: C416


def _kind(target: str) -> str:
    return target.partition("-")[0]


def _rows_of(target: str, deliveries: Sequence[Delivery]) -> ColumnElement[bool]:
    return (TABLE.c.target == target) & TABLE.c.event.in_([one.event.id for one in deliveries])
