"""What the tracks of one engine share."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from sqlalchemy import Table

from wordtide.models.arrays import State
from wordtide.stream.errors import DamagedModelError
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes, Row, unpack
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.polarity_inputs import PolarityInputs

Model = TypeVar("Model")


@dataclass
class Workspace:
    settings: Settings
    store: Store
    resources: Resources
    live: bool
    shard: int = 0
    changes: Changes = field(default_factory=Changes)
    unwritten: list[Changes] = field(default_factory=list)  # earlier ones, in a commit under way

    def __post_init__(self) -> None:
        self.polarity_inputs = PolarityInputs(self.settings)

    @property
    def log(self) -> Any:
        import structlog  # only when something has gone wrong, since a replay has no other use

        return structlog.get_logger()

    def apart(self) -> Self:
        """For another thread: it has changes of its own, and otherwise sees only what is stored."""
        other = copy(self)
        other.changes, other.unwritten = Changes(), []
        return other

    def hand_over(self) -> list[Changes]:
        """All the changes that are not stored, to which nothing more is added."""
        self.unwritten, self.changes = [*self.unwritten, self.changes], Changes()
        return self.unwritten

    def queue(self, word: str, number: int, urgency: float, **more: Any) -> None:
        """Put a close in the backlog."""
        self.changes.put(schema.backlog, word, number, shard=self.shard, urgency=urgency, **more)

    def queued(self) -> list[Row]:
        """The closes that wait for a commit."""
        return [
            row for some in (*self.unwritten, self.changes) for row in some.rows(schema.backlog)
        ]

    def rows(self, table: Table, *key: Any) -> list[Row]:
        """The rows whose key begins so, as the next commit will leave them.

        One that is not stored yet has only the columns that were set.
        """
        names = table.primary_key.columns.keys()
        stored = self.store.rows(table, **dict(zip(names, key, strict=False)))
        rows = [row._asdict() for row in stored]
        for changes in (*self.unwritten, self.changes):
            rows = changes.applied(table, key, rows)
        return rows

    def row(self, table: Table, *key: Any) -> Row:
        return next(iter(self.rows(table, *key)), {})

    def load(self, key: str, part: str, build: Callable[[State], Model]) -> Model:
        """Make a model from its stored arrays, which are none at first."""
        if not (row := self.row(schema.parts, key, part)):
            return build({})
        try:
            return build(unpack(row["arrays"]))
        except (LookupError, TypeError, ValueError) as error:
            raise DamagedModelError from error
