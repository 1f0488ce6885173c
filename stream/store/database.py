"""Connections and transactions, the same over SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.records import STATE_FILE
from wordtide.stream.store import migrations, schema

SQLITE_PRAGMAS = (
    "page_size = 16384",  # of a new file; the longest sampled use then needs no page of its own
    "journal_mode = WAL",
    "synchronous = FULL",
    "secure_delete = ON",
    "journal_size_limit = 67108864",
)
BUSY_SECONDS = 60
FROZEN_SECONDS = 20.0  # a writer silent for this long loses its transaction to one that waits
LOCK_KEY = int.from_bytes(b"wordtide")
LOCK_NOT_AVAILABLE = "55P03"

# PostgreSQL's idle_in_transaction_session_timeout misses a client that froze part of the way
# through a batch of statements, because that session counts as active.
END_FROZEN_WRITERS = text("""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
      AND (classid::bigint << 32 | objid::bigint) = :key
      AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => :seconds)
""")


class Database:
    """`location` is a folder, which holds an SQLite file, or a PostgreSQL URL.

    State of an earlier format is read as it lies, and upgraded before anything is written to it.
    """

    def __init__(self, location: str | Path) -> None:
        self._stand_ins: list[str] = []
        self.file: Path | None = None
        self._turn = threading.RLock()  # SQLite's own lock has writers sleep, and try again
        if "://" in str(location):
            self._engine = _postgres(str(location))
            self.name = self._engine.url.set(drivername="postgresql", query={}).render_as_string()
        else:
            self.file = Path(location).expanduser().absolute() / STATE_FILE
            self._engine = _sqlite(self.file)
            self.name = str(location)

    def open(self) -> bool:
        """Whether there is any state."""
        with self.reading() as connection:
            found = migrations.stored_format(connection, self.name)
            if found is not None and found < schema.FORMAT:
                self._stand_ins = migrations.stand_ins(connection)
        return found is not None

    def upgrade(self) -> None:
        """Create the tables, or bring them up to date. Of several processes, the first does it."""
        with self._transaction(alone=True) as connection:
            if migrations.stored_format(connection, self.name) != schema.FORMAT:
                migrations.upgrade(connection)
        self._stand_ins = []

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A consistent snapshot, which holds up no writer."""
        with self._connection() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            if self._stand_ins:
                self._stand_in(connection)
            yield connection

    @contextmanager
    def writing(self, alone: bool = False) -> Iterator[Connection]:
        """One transaction. With `alone` it shuts out other writers, as SQLite always does."""
        if self._stand_ins:
            self.upgrade()
        with self._transaction(alone) as connection:
            yield connection

    def scrub(self) -> bool:
        """Empty SQLite's log of the old pages in it. False if a long read is in the way."""
        if not self.file:
            return True
        with self._turn, self._connection() as connection:
            return not connection.execute(text("PRAGMA wal_checkpoint(TRUNCATE)")).one()[0]

    def close(self) -> None:
        self._engine.dispose()

    def _stand_in(self, connection: Connection) -> None:
        if migrations.stored_format(connection, self.name) == schema.FORMAT:
            self._stand_ins = []  # a daemon has upgraded it meanwhile
        for statement in self._stand_ins:
            connection.exec_driver_sql(statement)

    @contextmanager
    def _transaction(self, alone: bool) -> Iterator[Connection]:
        with self._turn if self.file else nullcontext(), self._connection() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                _lock(connection, alone)
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise StateError(f"cannot use the state in {self.name}: {cause}") from error


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows that all have the same columns, or set those columns where the key exists."""
    if connection.dialect.name == "sqlite":
        insert: Any = sqlite.insert(table)
    else:
        from sqlalchemy.dialects import postgresql

        insert = postgresql.insert(table)
    if rows:
        values = {name: insert.excluded[name] for name in rows[0]}
        keys = table.primary_key.columns.keys()
        changed = {name: value for name, value in values.items() if name not in keys}
        connection.execute(insert.on_conflict_do_update(index_elements=keys, set_=changed), rows)


def _lock(connection: Connection, alone: bool) -> None:
    """Wait for PostgreSQL's other writers, for as long as they show signs of life."""
    lock = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
    while True:
        try:
            connection.exec_driver_sql(
                f"SET LOCAL lock_timeout = '{FROZEN_SECONDS / 4}s'; SELECT {lock}({LOCK_KEY});"
                "SET LOCAL lock_timeout = DEFAULT"
            )
            return
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) != LOCK_NOT_AVAILABLE:
                raise
        connection.rollback()
        connection.execute(END_FROZEN_WRITERS, {"key": LOCK_KEY, "seconds": FROZEN_SECONDS})


def _sqlite(file: Path) -> Engine:
    # The driver's own transactions skip reads and cannot lock early, so they are turned off.
    options = {"timeout": BUSY_SECONDS, "isolation_level": None}
    url = URL.create("sqlite", database=str(file))
    engine = create_engine(url, connect_args=options, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for pragma in SQLITE_PRAGMAS:
            cast(sqlite3.Connection, connection).execute(f"PRAGMA {pragma}")

    return engine


def _postgres(location: str) -> Engine:
    try:
        url = make_url(location)
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise ArgumentError
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={} if "connect_timeout" in url.query else {"connect_timeout": 10},
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except (ArgumentError, ValueError):
        raise SettingsError("state must be a folder or postgresql://USER@HOST/DATABASE") from None
    except ImportError:
        raise SettingsError("PostgreSQL needs: pip install 'psycopg[binary]'") from None
