"""A replay's uses, kept on disk from when they are scored until their senses are known."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from wordtide.stream.outputs.exports import write_uses
from wordtide.stream.records import BACKGROUND, Use
from wordtide.stream.store import schema
from wordtide.stream.store.merging import merges_of
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.tracking.groups import with_group_and_fields
from wordtide.stream.tracking.track import use_row

KEY = ["word", "slice", "rank"]
OF_A_USE = ["id", "time", "text", "start", "end", "author", "polarity", "group", "fields"]
FILE_ROWS = 100_000
NO_SENSE = pl.lit(None, pl.Int64)

OnUses = Callable[[pl.DataFrame], None]


class UseLog:
    """`on_uses` gets all uses at the end, in order, with their text and their other columns.

    With `every_use`, a use outside the sample gets its sense as a sampled one does: from the last
    refit that has its slice in the window.
    """

    def __init__(self, engine: Engine, scratch: Path, on_uses: OnUses | None = None) -> None:
        self._engine, self._scratch, self._on_uses = engine, scratch, on_uses
        self._every_use = engine.settings.every_use
        self._held: list[pl.DataFrame] = []
        self._held_rows = 0
        self._files: list[Path] = []
        self._in_window: dict[Path, int] = {}  # with `every_use`, files of one slice each

    def add(self, uses: pl.DataFrame, scored: pl.DataFrame) -> None:
        """Uses of one slice, and what the engine made of them."""
        if not (self._every_use or self._on_uses):
            uses = uses["id", "word", "time"]
        uses = uses.hstack(scored).filter(pl.col("word") != BACKGROUND)
        if uses.is_empty():
            return
        self._held.append(uses.with_columns(pl.col("polarity").fill_nan(None), sense=NO_SENSE))
        self._held_rows += len(uses)
        if self._every_use or self._held_rows >= FILE_ROWS:
            self._save()
        if self._every_use:
            self._in_window[self._files[-1]] = uses["slice"][0]

    def before_closing(self, last: int) -> None:
        """Call it before the engine closes its open slice on the way to `last`."""
        closed = self._engine.closed
        if closed is not None and closed < last:
            oldest = closed + 2 - self._engine.settings.window
            for path in [path for path, number in self._in_window.items() if number < oldest]:
                self._engine.finish()
                self._classify(path)
                del self._in_window[path]

    def finish(self) -> None:
        """Once all slices have closed. Uses from before the word had any sense get one now."""
        self._save()
        for path in self._files if self._every_use else ():
            self._classify(path)

    def write(self, views: Views) -> None:
        write_uses(self._with_senses(views), self._scratch)

    def _save(self) -> None:
        if self._held:
            self._files.append(self._scratch / f"scored-{len(self._files)}.parquet")
            pl.concat(self._held, how="diagonal").write_parquet(self._files[-1], compression="lz4")
            self._held, self._held_rows = [], 0

    def _classify(self, path: Path) -> None:
        uses = pl.read_parquet(path, glob=False)
        unknown = uses.filter(pl.col("sense").is_null()).unique(
            KEY, keep="first", maintain_order=True
        )
        found = []
        for (word, number), some in unknown.partition_by("word", "slice", as_dict=True).items():
            by_rank = dict(zip(some["rank"], _records(some), strict=True))
            senses = self._engine.senses_of(word, number, by_rank)
            found += [(word, number, rank, sense) for rank, sense in senses.items()]
        if found:
            senses_found = pl.DataFrame(found, uses[*KEY, "sense"].schema, orient="row")
            _updated(uses, senses_found).write_parquet(path, compression="lz4")

    def _with_senses(self, views: Views) -> Iterator[pl.DataFrame]:
        """Exact copies of a sampled use have its rank, so they get its sense too."""
        if not self._files:
            return
        sampled = pl.concat(views.sampled_uses(word)[*KEY, "sense"] for word in views.words())
        arrivals = 0
        for path in self._files:
            uses = pl.read_parquet(path, glob=False)
            near = pl.col("slice").is_between(uses["slice"].min(), uses["slice"].max())
            uses = _updated(_merged(uses, views), sampled.filter(near))
            if self._every_use:
                _store(uses, arrivals, views)
            if self._on_uses:
                self._on_uses(uses)
            arrivals += len(uses)
            yield uses


def _records(uses: pl.DataFrame) -> list[Use]:
    columns = with_group_and_fields(uses).with_columns(pl.col("polarity").fill_null(float("nan")))
    return [Use(*row) for row in columns[OF_A_USE].iter_rows()]


def _updated(uses: pl.DataFrame, senses: pl.DataFrame) -> pl.DataFrame:
    joined = uses.join(senses, on=KEY, how="left", suffix=" found", maintain_order="left")
    return joined.with_columns(sense=pl.coalesce("sense found", "sense")).drop("sense found")


def _merged(uses: pl.DataFrame, views: Views) -> pl.DataFrame:
    """Merges that the run has inherited."""
    for word in uses.filter(pl.col("sense").is_not_null())["word"].unique():
        kept = pl.col("sense").replace(merges_of(views.store.rows(schema.senses, word=word)))
        uses = uses.with_columns(sense=pl.when(word=pl.lit(word)).then(kept).otherwise("sense"))
    return uses


def _store(uses: pl.DataFrame, first: int, views: Views) -> None:
    keys = uses["word", "slice", "sense"].with_row_index("arrival", first).iter_rows(named=True)
    rows = [key | use_row(use) for key, use in zip(keys, _records(uses), strict=True)]
    with views.store.database.writing() as connection:
        connection.execute(schema.uses.insert(), rows)
