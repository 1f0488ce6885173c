"""Discovered words, and what the user chose to do with them.

A discovered word has no row in `words`. It has a row here, its examples among the `samples`, and
perhaps an event.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import msgspec
import polars as pl
from sqlalchemy import Connection, delete, select

from wordtide.stream.errors import SettingsError
from wordtide.stream.records import EventType, Interval
from wordtide.stream.slices import SliceWidth, iso
from wordtide.stream.store import schema
from wordtide.stream.store.database import upsert
from wordtide.stream.store.events import Example, read_examples
from wordtide.stream.store.facts import Evidence
from wordtide.stream.store.store import Store

Kind = Literal["meaning", "word", "name"]  # "word" is a new word or phrase
Choice = Literal["watch", "ignore"]

KINDS: dict[Kind, str] = {
    "meaning": "New meanings",
    "word": "New words and phrases",
    "name": "Names",
}
COLUMNS = (
    {"word": str, "also": str, "time": str, "score": float, "kind": str, "confirmed": bool}
    | {"change": float, "share_before": float, "share_now": float}
    | {"used_like": str, "keywords": str}
)


@dataclass(frozen=True, slots=True)
class Facts:
    """What is stored about a discovered word. Its fields are part of the state's format."""

    kind: Kind
    also: list[str]  # words of the same event
    lemmas: list[str]  # that the row stands for, so that none is discovered again
    slice: int  # in which the change began
    seen: int  # the last slice in which the screen saw it
    is_sure: bool  # that the screen did not see it by chance
    score: float
    change: float | None
    news: EventType | None  # what the test for watched words found; None if nothing
    evidence: Evidence
    announced: int | None = None  # the slice of its event
    listed: bool = True  # False once it has given up its place


@dataclass(frozen=True, slots=True)
class Discovery:
    """A discovered word with the text of its examples."""

    word: str
    facts: Facts
    examples: list[Example]
    old_examples: list[Example]


def stored_facts(store: Store) -> dict[str, Facts]:
    rows = store.rows(schema.discoveries)
    return {row.word: msgspec.convert(row.facts, Facts) for row in rows if row.facts}


def listed_facts(store: Store) -> list[tuple[str, Facts]]:
    """The words that hold a place and that the user has not dealt with, strongest first."""
    hidden = dealt_with(store)
    rows = [row for row in stored_facts(store).items() if row[1].listed and row[0] not in hidden]
    return sorted(rows, key=lambda row: (-row[1].score, row[0]))


def count_discoveries(store: Store) -> dict[Kind, int]:
    return Counter(facts.kind for _, facts in listed_facts(store))


def read_discoveries(store: Store, most: int | None = None) -> list[Discovery]:
    """Strongest first."""
    rows = listed_facts(store)[:most]
    with store.database.reading() as connection:
        return [_with_text(connection, word, facts) for word, facts in rows]


def discovery_table(store: Store) -> pl.DataFrame:
    """discoveries.csv."""

    def value(share: Interval | None) -> float | None:
        return share.value if share else None

    width = SliceWidth.parse(store.meta("fixed")["slice"])
    rows = [
        (
            *(word, " ".join(facts.also), iso(width.start(facts.slice)), facts.score, facts.kind),
            *(facts.news is not None, facts.change),
            *(value(facts.evidence.before), value(facts.evidence.now)),
            *(" ".join(facts.evidence.substitutes), " ".join(facts.evidence.keywords)),
        )
        for word, facts in listed_facts(store)
    ]
    return pl.DataFrame(rows, COLUMNS, orient="row")


def chosen(store: Store, choice: Choice) -> list[str]:
    return [row.word for row in store.rows(schema.discoveries, choice=choice)]


def dealt_with(store: Store) -> set[str]:
    return {*chosen(store, "watch"), *chosen(store, "ignore")}


def reserved_words(store: Store) -> list[str]:
    """Those that discovery leaves alone: any that is or was watched, and any that is ignored."""
    tracked = {row.word for row in store.rows(schema.words) if row.word[:1].strip()}
    return sorted(tracked | dealt_with(store))


def choose(store: Store, word: str, choice: Choice | None) -> None:
    """Watch a discovered word, ignore any word for good, or take either back."""
    word = " ".join(word.lower().split())
    if not word.strip("=- ") or "|" in word:
        raise SettingsError(f"{word!r} is not one word or phrase")
    if choice != "ignore" and not store.rows(schema.discoveries, word=word):
        known = ", ".join(word for word, _ in listed_facts(store)[:30])
        raise SettingsError(f"{word!r} was not discovered" + (known and f"; these were: {known}"))
    if choice == "watch" and store.meta("live") is False:
        raise SettingsError(f'this state is a replay\'s; replay again with --watch "{word}"')
    with store.database.writing(alone=True) as connection:
        upsert(connection, schema.discoveries, [{"word": word, "choice": choice}])
        if choice == "ignore":
            its_events = select(schema.events.c.id).filter_by(word=word, discovered=True)
            connection.execute(delete(schema.outbox).where(schema.outbox.c.event.in_(its_events)))


def prune_discovered(connection: Connection, last: int) -> None:
    """Drop the events and examples of discovered words up to slice `last`."""
    events, samples = schema.events, schema.samples
    connection.execute(delete(events).where(events.c.discovered, events.c.slice <= last))
    untracked = samples.c.word.not_in(select(schema.words.c.word))
    connection.execute(delete(samples).where(untracked, samples.c.slice <= last))
    empty = schema.discoveries.c.facts.is_(None) & schema.discoveries.c.choice.is_(None)
    connection.execute(delete(schema.discoveries).where(empty))


def _with_text(connection: Connection, word: str, facts: Facts) -> Discovery:
    new, old = facts.evidence.examples, facts.evidence.old_examples
    uses = read_examples(connection, word, [*new, *old])
    return Discovery(word, facts, *([uses[r] for r in refs if r in uses] for refs in (new, old)))
