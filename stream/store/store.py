"""Opening the state, owning a position in it, and committing."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Row, Table, delete, func, insert, select, update

from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.records import Rejected, wall_clock
from wordtide.stream.store import backlog, erasure, outbox, schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.database import Database, upsert
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.location import lock_folder

DEAD_LETTERS = 1000
DEAD_LETTER_BYTES = 4096


class FencedError(StateError):
    """Another process has claimed the position, so this one may write no more."""


@dataclass(slots=True)
class Claim:
    """The right to move a shard's position, until somebody claims it again."""

    shard: int
    epoch: int
    position: Any
    counts: Counts
    erasures_seen: int


class Store:
    """Stored state. An `owner` creates or upgrades it and, on SQLite, shuts out other owners."""

    def __init__(self, location: str | Path, *, owner: bool = False) -> None:
        self.database = Database(location)
        self._lock = ExitStack()
        try:
            self._open(owner)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()
        self._lock.close()

    def rows(self, table: Table, **equal: Any) -> Sequence[Row[Any]]:
        """The rows whose columns have these values, in the order of their keys."""
        with self.database.reading() as connection:
            query = select(table).filter_by(**equal).order_by(*table.primary_key)
            return connection.execute(query).all()

    def meta(self, key: str) -> Any:
        return next((row.value for row in self.rows(schema.meta, key=key)), None)

    def check(self, fixed: Mapping[str, Any]) -> None:
        """Refuse settings that differ from those that shaped the stored models."""
        stored = self.meta("fixed") or fixed
        conflicts = [
            f"{name} was {stored[name]} and is now {fixed[name]}"
            for name in stored
            if stored[name] != fixed[name]
        ]
        if conflicts:
            raise SettingsError(
                f"the state in {self.database.name} was made with other settings: "
                f"{'; '.join(conflicts)}. Change them back, or give another --state."
            )

    def adopt(self, fixed: Mapping[str, Any], **free: Any) -> None:
        """Record settings. The `fixed` ones can never change."""
        with self.database.writing(alone=True) as connection:
            self.check(fixed)
            values = {"fixed": fixed, **free}
            upsert(connection, schema.meta, [{"key": k, "value": v} for k, v in values.items()])

    def watch(self, words: Sequence[str]) -> None:
        """Show exactly these words. The others keep their state."""
        with self.database.writing(alone=True) as connection:
            connection.execute(update(schema.words).values(watched=False))
            upsert(connection, schema.words, [{"word": word, "watched": True} for word in words])

    def divide(self, shards: int) -> None:
        """Record the number of shards. It decides which one owns a word, so it cannot change."""
        with self.database.writing(alone=True) as connection:
            if (stored := self.meta("shards") or shards) != shards:
                raise SettingsError(
                    f"the state in {self.database.name} is divided into {stored} shards, not "
                    f"{shards}. Use a uses topic with {stored} partitions, or another --state."
                )
            upsert(connection, schema.meta, [{"key": "shards", "value": shards}])

    def position(self, shard: int) -> Any:
        """As last committed, without claiming it."""
        return next((row.value for row in self.rows(schema.positions, shard=shard)), None)

    def claim(self, shard: int) -> Claim:
        """Take over a shard. From here on its earlier owner's commits fail."""
        table = schema.positions
        with self.database.writing(alone=True) as connection:
            row = connection.execute(select(table).filter_by(shard=shard)).first()
            epoch, position, counts = (
                (row.epoch, row.value, row.counts) if row else (0, None, Counts())
            )
            claim = Claim(shard, epoch + 1, position, counts, erasure.latest(connection))
            values = {"epoch": claim.epoch, "counts": counts, "erasures_seen": claim.erasures_seen}
            upsert(connection, table, [{"shard": shard, **values}])
        return claim

    def commit(
        self,
        claim: Claim,
        changes: Sequence[Changes],
        position: Any,
        counts: Counts,
        rejected: Sequence[Rejected] = (),
        targets: Sequence[str] = (),
    ) -> erasure.Erased:
        """Write all or nothing. Returns what was forgotten since the claim's last commit."""
        for some in changes:
            some.pack_states()
        with self.database.writing() as connection:
            _require_owner(connection, claim)
            erased = erasure.since(connection, claim.erasures_seen)
            moved = {"value": position, "counts": counts, "erasures_seen": erased.latest}
            connection.execute(update(schema.positions).filter_by(shard=claim.shard).values(moved))
            for some in changes:
                if erased:
                    some.drop_text(erased.covers)
                some.write(connection)
                outbox.enqueue(connection, some.news, targets)
            _keep_dead_letters(connection, rejected, with_text=not erased)
        claim.position, claim.counts, claim.erasures_seen = position, counts, erased.latest
        return erased

    def commit_close(
        self,
        claim: Claim,
        changes: Changes,
        close: Mapping[str, Any] | None,
        targets: Sequence[str],
    ) -> bool:
        """Exchange a row of the backlog for its results. False if it has to be done again."""
        changes.pack_states()
        with self.database.writing() as connection:
            _require_owner(connection, claim)
            if close and not backlog.take(connection, close):
                return False
            changes.write(connection)
            outbox.enqueue(connection, changes.news, targets)
        return True

    def _open(self, owner: bool) -> None:
        database, file = self.database, self.database.file
        if file and owner:
            self._lock.enter_context(lock_folder(file.parent))
            if not file.exists():
                _create(file)
        if file:
            _check_file(file, database.name)
        if owner and not file:
            database.upgrade()
        if not database.open():
            raise StateError(f"there is no wordtide state in {database.name}")
        if owner and file:
            database.upgrade()


def _require_owner(connection: Connection, claim: Claim) -> None:
    """A claim shuts out all other writers, so the answer holds to the end of the transaction."""
    epoch = connection.scalar(select(schema.positions.c.epoch).filter_by(shard=claim.shard))
    if epoch != claim.epoch:
        raise FencedError(f"another process has taken over shard {claim.shard}")


def _create(file: Path) -> None:
    """Made aside and then moved, so that a file without state in it can only be a damaged one."""
    aside = file.with_name(".wordtide-new")
    try:
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        with closing(Database(aside)) as database:
            database.upgrade()
        for log in ("-wal", "-shm"):  # of a file that was deleted; SQLite would apply them
            Path(f"{file}{log}").unlink(missing_ok=True)
        (aside / file.name).rename(file)
        aside.rmdir()
    except OSError as error:
        raise StateError(f"cannot keep state in {file.parent}: {error.strerror}") from None


def _check_file(file: Path, name: str) -> None:
    """Before SQLite opens it, which would take an empty file for a new database."""
    if file.parent.is_file():
        raise StateError(f"{name} is a file; give the folder that holds the state")
    if not file.is_file():
        raise StateError(f"there is no wordtide state in {name}")
    if not file.stat().st_size:
        raise StateError(f"{file} is empty: restore it from a backup, or delete it to start afresh")


def _keep_dead_letters(
    connection: Connection, rejected: Sequence[Rejected], with_text: bool
) -> None:
    """A digest cannot be looked for in raw bytes, so just after a `forget` none are kept."""
    if not rejected:
        return
    table, size = schema.dead_letters, DEAD_LETTER_BYTES if with_text else 0
    rows = [
        {"reason": r.reason, "origin": r.where, "raw": r.raw[:size], "stored": wall_clock()}
        for r in rejected[-DEAD_LETTERS:]
    ]
    connection.execute(insert(table), rows)
    newest = select(func.max(table.c.number)).scalar_subquery()
    connection.execute(delete(table).where(table.c.number <= newest - DEAD_LETTERS))
