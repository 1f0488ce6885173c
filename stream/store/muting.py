"""Which events the user has asked not to be told of. They are still recorded and shown."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Row, func, select

from wordtide.stream.store import schema

SENSES, WORDS, EVENTS = schema.senses.c, schema.words.c, schema.events.c

FIXED = select(schema.meta.c.value).filter_by(key="fixed")
MUTED_OR_MERGED = select(
    SENSES.word, SENSES.sense, func.coalesce(SENSES.merged_into, SENSES.sense), SENSES.muted
).where(SENSES.muted | SENSES.merged_into.is_not(None))
MUTED_WORDS = select(*WORDS["word", "muted_since", "muted_until"]).where(WORDS.muted_until > 0)
WRONG = select(schema.events).filter_by(verdict="wrong")


class Muting:
    def __init__(self, connection: Connection) -> None:
        self._window: int = connection.execute(FIXED).scalar_one()["window"]
        self._kept, self._senses = {}, set()
        for word, sense, kept, is_muted in connection.execute(MUTED_OR_MERGED):
            self._kept[word, sense] = kept
            if is_muted:
                self._senses.add((word, kept))
        self._words = {word: range(*span) for word, *span in connection.execute(MUTED_WORDS)}
        self._wrong = defaultdict(list)
        for event in connection.execute(WRONG):
            self._wrong[_subject(event)].append(event)

    def covers(self, event: Row[Any]) -> bool:
        if event.verdict:
            return bool(event.verdict == "wrong")
        sense = event.word, self._kept.get((event.word, event.sense), event.sense)
        return (
            sense in self._senses
            or event.detected in self._words.get(event.word, ())
            or any(self._repeats(event, wrong) for wrong in self._wrong[_subject(event)])
        )

    def _repeats(self, event: Row[Any], wrong: Row[Any]) -> bool:
        """The same news within a window. A shift is the same if it goes the same way as far."""
        if not 0 < event.slice - wrong.slice <= self._window:
            return False
        new, old = event.evidence, wrong.evidence
        if not (new.before and new.now and old.before and old.now):
            return True
        same_way = (new.now.value > new.before.value) == (old.now.value > old.before.value)
        return bool(same_way and new.now.low <= old.now.high and old.now.low <= new.now.high)


def _subject(event: Row[Any]) -> tuple[str, str, int | None]:
    return event.word, event.type, event.sense


def withdraw_muted(connection: Connection, word: str) -> None:
    """Take the word's muted events out of the queue for webhooks."""
    queued = EVENTS.id.in_(select(schema.outbox.c.event))
    events = connection.execute(select(schema.events).filter_by(word=word).where(queued)).all()
    ids = [event.id for event in filter(Muting(connection).covers, events)]
    connection.execute(schema.outbox.delete().where(schema.outbox.c.event.in_(ids)))
