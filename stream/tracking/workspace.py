"""What the tracks of one engine share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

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
    changes: Changes = field(default_factory=Changes)

    def __post_init__(self) -> None:
        self.polarity_inputs = PolarityInputs(self.settings)

    @property
    def log(self) -> Any:
        import structlog  # only when something has gone wrong, since a replay has no other use

        return structlog.get_logger()

    def rows(self, table: Table, *key: Any) -> list[Row]:
        """The rows whose key begins so, as the next commit will leave them.

        One that is not stored yet has only the columns that were set.
        """
        names = table.primary_key.columns.keys()
        stored = self.store.rows(table, **dict(zip(names, key, strict=False)))
        return self.changes.applied(table, key, [row._asdict() for row in stored])

    def row(self, table: Table, *key: Any) -> Row:
        return next(iter(self.rows(table, *key)), {})

    def load(self, key: str, part: str, build: Callable[[State], Model]) -> Model:
        """Make a model from its stored arrays, which are none at first."""
        row = self.changes.pending(schema.parts, key, part) or self.row(schema.parts, key, part)
        if not row:
            return build({})
        try:
            return build(unpack(row["arrays"]))
        except (LookupError, TypeError, ValueError) as error:
            raise DamagedModelError from error
