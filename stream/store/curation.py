"""What a user says about words, senses and events. It shows at once, and lasts through refits."""

from collections.abc import Sequence
from typing import Any, get_args

from sqlalchemy import Connection, select, tuple_, update

from wordtide.stream.errors import SettingsError
from wordtide.stream.records import wall_clock
from wordtide.stream.slices import DAY
from wordtide.stream.store import schema
from wordtide.stream.store.database import Database, upsert
from wordtide.stream.store.events import Verdict
from wordtide.stream.store.muting import withdraw_muted

SENSES = schema.senses
LONGEST_NAME = 100
LONGEST_MUTE_DAYS = 366

_MERGED = SENSES.alias().c
IN_A_MERGE = SENSES.c.merged_into.is_not(None) | tuple_(*SENSES.c["word", "sense"]).in_(
    select(_MERGED.word, _MERGED.merged_into).where(_MERGED.merged_into > 0)  # uses the index
)


def name_sense(database: Database, word: str, sense: int, name: str) -> None:
    """An empty name removes the name."""
    with database.writing(alone=True) as connection:
        _set(connection, word, _find(connection, word, sense).sense, name=_checked(name) or None)


def mute_sense(database: Database, word: str, sense: int, muted: bool = True) -> None:
    with database.writing(alone=True) as connection:
        _set_family(connection, word, _find(connection, word, sense).sense, muted=muted)
        withdraw_muted(connection, word)


def merge_senses(database: Database, word: str, keep: int, drop: int) -> None:
    """The model learns of it at its next refit."""
    with database.writing(alone=True) as connection:
        kept, dropped = _find(connection, word, keep), _find(connection, word, drop)
        if kept.sense == dropped.sense:
            raise SettingsError(f"{keep} and {drop} are already one sense of {word!r}")
        _set_family(connection, word, dropped.sense, merged_into=kept.sense)
        _set(connection, word, kept.sense, name=kept.name or dropped.name)


def seed_sense(
    database: Database, word: str, name: str, examples: Sequence[tuple[str, int, int]]
) -> None:
    """Ask for a sense like these uses from the next refit on. With no uses, take that back."""
    if not (name := _checked(name)):
        raise SettingsError("give the sense a name")
    this = (schema.seeds.c.word == word) & (schema.seeds.c.name == name)
    with database.writing(alone=True) as connection:
        if examples:
            row = {"word": word, "name": name, "examples": examples, "sense": None}
            upsert(connection, schema.seeds, [row])
        elif not connection.execute(schema.seeds.delete().where(this)).rowcount:
            raise SettingsError(f"{word!r} has no seed called {name!r}")


def mute_word(database: Database, word: str, duration: int | None) -> None:
    """For `duration` microseconds of the wall clock from now. None ends the mute."""
    if (duration or 0) > LONGEST_MUTE_DAYS * DAY:
        raise SettingsError(f"a mute lasts at most {LONGEST_MUTE_DAYS}d; or stop watching the word")
    now, this = wall_clock(), {"word": word, "watched": True}
    with database.writing(alone=True) as connection:
        if not (row := connection.execute(select(schema.words).filter_by(**this)).first()):
            raise SettingsError(f"{word!r} is not watched")
        since = row.muted_since if (row.muted_until or 0) > now else now
        span = {"muted_since": since, "muted_until": now + (duration or 0)}
        connection.execute(update(schema.words).filter_by(**this).values(span))
        if duration:
            its_events = select(schema.events.c.id).filter_by(word=word)
            connection.execute(schema.outbox.delete().where(schema.outbox.c.event.in_(its_events)))


def judge_event(database: Database, id: str, verdict: Verdict | None) -> None:
    """A wrong sense is muted too, which keeps it in the model: its uses cannot be news again."""
    if verdict not in (*get_args(Verdict), None):
        raise SettingsError("an alert is either right or wrong")
    with database.writing(alone=True) as connection:
        if not (event := connection.execute(select(schema.events).filter_by(id=id)).first()):
            raise SettingsError(f"there is no alert {id!r}")
        connection.execute(update(schema.events).filter_by(id=id).values(verdict=verdict))
        if event.type == "new_sense" and "wrong" in (verdict, event.verdict):
            _set(connection, event.word, event.sense, muted=verdict == "wrong")
        withdraw_muted(connection, event.word)


def _checked(name: str) -> str:
    if len(name) > LONGEST_NAME:
        raise SettingsError(f"a sense's name has at most {LONGEST_NAME} characters")
    return name.strip()


def _find(connection: Connection, word: str, sense: int) -> Any:
    """The sense's row or, if it was merged, that of the sense it joined."""
    rows = {row.sense: row for row in connection.execute(select(SENSES).filter_by(word=word))}
    if sense not in rows:
        known = sorted(id for id, row in rows.items() if row.merged_into is None)
        others = f"its senses are {', '.join(map(str, known))}" if known else "it has none yet"
        raise SettingsError(f"{word!r} has no sense {sense}; {others}")
    return rows.get(rows[sense].merged_into, rows[sense])


def _set(connection: Connection, word: str, sense: int, **values: Any) -> None:
    connection.execute(update(SENSES).filter_by(word=word, sense=sense).values(values))


def _set_family(connection: Connection, word: str, sense: int, **values: Any) -> None:
    """For the sense, and those that were merged into it."""
    members = (SENSES.c.sense == sense) | (SENSES.c.merged_into == sense)
    connection.execute(update(SENSES).filter_by(word=word).where(members).values(values))
