"""Stored state with full windows, for any number of words."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

from sqlalchemy import Table

from bench.corpus import dated, planted, words_matching
from bench.timing import Bench, replay
from wordtide.stream.records import STATE_FILE
from wordtide.stream.settings import Settings
from wordtide.stream.store import schema

FULL_SLICES, USES_PER_SLICE = Settings.window + 2, Settings.sample + 10
REPLAYED = 2
SPARE_SENSES = range(101, 108)  # so that each word has the most series that /metrics allows
TABLES = schema.words, schema.parts, schema.slices, schema.fits, schema.senses, schema.samples


def full_state(bench: Bench, count: int) -> tuple[Path, list[str]]:
    """Replaying 1,000 windows would take an hour, so most words get a copy of another's rows."""
    texts = bench.corpus.texts(200_000)
    words = words_matching(texts, count, count / 50_000)
    first, state = words[:REPLAYED], Path(mkdtemp(dir=bench.folder))
    uses = planted(bench.corpus.texts(REPLAYED * FULL_SLICES * USES_PER_SLICE), first)
    replay(bench.file("windows.jsonl", dated(uses, FULL_SLICES)), first, state)
    copies = [(word, first[place % REPLAYED]) for place, word in enumerate(words)][REPLAYED:]
    with closing(sqlite3.connect(state / STATE_FILE, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        _copy(database, schema.senses, "word, ?", "sense = 1", [(n,) for n in SPARE_SENSES])
        for table in TABLES:
            _copy(database, table, "?", "word = ?", copies)
        database.execute("UPDATE samples SET stored = 1e6 * strftime('%s') WHERE place >= 0")
    return state, words


def _copy(database: sqlite3.Connection, table: Table, key: str, where: str, values: list) -> None:
    """Insert rows again, with `key` in place of their first columns."""
    rest = ", ".join(f'"{column.name}"' for column in table.c[key.count(",") + 1 :])
    copy = f"INSERT INTO {table} SELECT {key}, {rest} FROM {table} WHERE {where}"
    database.executemany(copy, values)
