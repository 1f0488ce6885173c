"""Stored state with full windows, for any number of words."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

import polars as pl
from sqlalchemy import Table

from bench.corpus import dated, planted
from bench.timing import Bench, replay
from tests.streams import WORD
from wordtide.stream.records import STATE_FILE
from wordtide.stream.settings import Settings
from wordtide.stream.store import schema

FULL_SLICES, USES_PER_SLICE = Settings.window + 2, Settings.sample + 10
SPARE_SENSES = range(101, 108)  # so that each word has the most series that /metrics allows
TABLES = schema.words, schema.parts, schema.slices, schema.fits, schema.senses, schema.samples
FIRST = f"={WORD}|=zq0"


def full_state(bench: Bench, count: int) -> tuple[Path, list[str]]:
    """Replaying 1,000 windows would take hours, so every word gets a copy of the first one's rows.

    All have the same first spelling, which is what the encoder reads, and each has a second of its
    own. So a word's new uses are like its window's if they come from `uses_of`.
    """
    words = [f"={WORD}|=zq{number}" for number in range(count)]
    state = Path(mkdtemp(dir=bench.folder))
    shutil.copy(_first_word(bench) / STATE_FILE, state)
    with closing(sqlite3.connect(state / STATE_FILE, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        # As a daemon would have left it.
        database.execute("UPDATE meta SET value = 'true' WHERE key = 'live'")
        database.execute("UPDATE samples SET stored = 1e6 * strftime('%s')")
        last = "(SELECT max(closed) FROM words)"
        database.execute(f"DELETE FROM samples WHERE slice <= {last} - {Settings.window}")
        _copy(database, schema.senses, "word, ?", "sense = 1", [(n,) for n in SPARE_SENSES])
        for table in TABLES:
            _copy(database, table, "?", "word = ?", [(word, FIRST) for word in words[1:]])
    return state, words


def plain_texts(bench: Bench, count: int, seed: int) -> pl.Series:
    return bench.corpus.texts(count, seed=seed).str.replace_all(f"(?i){WORD}", "bird")


def uses_of(bench: Bench, words: list[str], count: int, seed: int) -> pl.Series:
    """Texts with each of the words in turn."""
    return planted(plain_texts(bench, count, seed), [own_spelling(word) for word in words])


def own_spelling(word: str) -> str:
    return word.rpartition("=")[2]


def as_posts(messages: pl.DataFrame) -> pl.DataFrame:
    """With an id and an author of the usual lengths, which are stored with each sampled use."""
    number = pl.col("text").hash()
    return messages.with_columns(
        id=(number // 10).cast(pl.String), author="user" + (number % 10**7).cast(pl.String)
    )


def _first_word(bench: Bench) -> Path:
    if not ((folder := bench.folder / "one-word") / STATE_FILE).exists():
        uses = uses_of(bench, [FIRST], FULL_SLICES * USES_PER_SLICE, seed=0)
        replay(bench.file("windows.jsonl", as_posts(dated(uses, FULL_SLICES))), [FIRST], folder)
    return folder


def _copy(database: sqlite3.Connection, table: Table, key: str, where: str, values: list) -> None:
    """Insert rows again, with `key` in place of their first columns."""
    rest = ", ".join(f'"{column.name}"' for column in table.c[key.count(",") + 1 :])
    copy = f"INSERT INTO {table} SELECT {key}, {rest} FROM {table} WHERE {where}"
    database.executemany(copy, values)
