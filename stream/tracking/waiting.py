"""Uses that arrived before their slice opened: in a grace period, or from a leading partition."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlalchemy import Row

from wordtide.stream.records import wall_clock
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.erasure import Erased
from wordtide.stream.tracking.sampling import detached

COLUMNS = pl.Schema(
    {
        "slice": pl.Int64(),
        "arrival": pl.Int64(),
        "id": pl.String(),
        "time": pl.Int64(),
        "text": pl.String(),
        "start": pl.Int32(),
        "end": pl.Int32(),
        "author": pl.String(),
        "label": pl.Float64(),
        "group": pl.String(),
        "fields": pl.String(),
        "stored": pl.Int64(),
    }
)
NOBODY = pl.DataFrame(schema=COLUMNS)


class Waiting:
    """Only those that still wait at a commit are ever written."""

    def __init__(self, key: str, stored: Sequence[Row[Any]]) -> None:
        self._key = key
        rows = [[getattr(row, name) for name in COLUMNS] for row in stored]
        self._uses = pl.DataFrame(rows, COLUMNS, orient="row") if rows else NOBODY
        self._arrivals = self._saved = max((row.arrival + 1 for row in stored), default=0)
        self.slices: set[int] = {row.slice for row in stored}

    def __len__(self) -> int:
        return len(self._uses)

    def hold(self, uses: pl.DataFrame) -> None:
        arrival = pl.int_range(self._arrivals, self._arrivals + len(uses))
        absent = {name: None for name in ("label", "group", "fields") if name not in uses}
        held = uses.with_columns(arrival=arrival, stored=wall_clock(), **absent)
        self._uses = pl.concat([self._uses, held[COLUMNS.names()].cast(COLUMNS)])
        self._arrivals += len(uses)
        self.slices.update(uses["slice"].unique())

    def uses(self, number: int) -> pl.DataFrame:
        return self._uses.filter(slice=number)

    def dismiss(self, number: int, changes: Changes) -> None:
        for arrival in self.uses(number)["arrival"]:
            if arrival < self._saved:
                changes.drop(schema.waiting, self._key, number, arrival)
        self._keep(pl.col("slice") != number)

    def save(self, changes: Changes) -> None:
        if self._saved < self._arrivals:
            for row in self._uses.filter(pl.col("arrival") >= self._saved).iter_rows(named=True):
                changes.put(schema.waiting, self._key, row.pop("slice"), row.pop("arrival"), **row)
            self._uses, self._saved = detached(self._uses), self._arrivals

    def erase(self, erased: Erased) -> None:
        names = self._uses["id", "author"].iter_rows()
        self._keep(pl.Series([not erased.covers(*pair) for pair in names], dtype=pl.Boolean))

    def expire(self, stored_until: int) -> None:
        self._keep(pl.col("stored") > stored_until)

    def _keep(self, kept: pl.Expr | pl.Series) -> None:
        if self.slices:
            self._uses = self._uses.filter(kept)
            self.slices = set(self._uses["slice"].unique())
