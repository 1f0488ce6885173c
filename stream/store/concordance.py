"""Sampled uses with the sense that the last fit gave them."""

from typing import Any

import polars as pl
from sqlalchemy import Connection, Table, exists, select

from wordtide.stream.store import schema
from wordtide.stream.store.events import Example, source_link
from wordtide.stream.store.merging import merges_of
from wordtide.stream.store.period import Period

SAMPLES = schema.samples
USES_PER_QUERY = 500
COLUMNS = {"word": str, "slice": int, "rank": int, "place": int, "id": str, "time": int}
SPAN = {"text": str, "start": int, "end": int}
CITED = SPAN | {"group": str, "fields": pl.Object}


def read_sampled_uses(
    connection: Connection, word: str, period: Period, sense: int | None = None, **more: Any
) -> pl.DataFrame:
    """Oldest first. `more` gives further columns and their types."""
    uses = _frame(connection, SAMPLES, word, period, COLUMNS | {"polarity": float} | more)
    uses = uses.join(_assigned(connection, word), on=["slice", "place"], how="left")
    return _of_sense(connection, word, uses.sort("time", "rank"), sense)


def read_citations(
    connection: Connection, word: str, period: Period, sense: int | None
) -> pl.DataFrame:
    named = connection.execute(select(*schema.senses.c["sense", "name"]).filter_by(word=word))
    names = pl.col("sense").replace_strict(dict(named.all()), default=None)
    uses = _every_use(connection, word, period, sense)
    if uses is None:
        uses = read_sampled_uses(connection, word, period, sense, **CITED)
    kept = [fields or {} for fields in uses["fields"]]
    name = names.cast(str).alias("sense_name")
    uses = uses.select("word", "time", "id", "sense", name, "polarity", *SPAN, "group")
    for column in dict.fromkeys(column for fields in kept for column in fields):
        title = f"source_{column}" if column in uses.columns else column
        uses = uses.with_columns(pl.Series(title, [row.get(column) for row in kept], pl.String))
    return uses


def with_text(connection: Connection, word: str, chosen: pl.DataFrame) -> list[Example]:
    spans: dict[tuple[int, int], list[Any]] = {}
    for some in chosen.iter_slices(USES_PER_QUERY):
        query = select(*SAMPLES.c["slice", "rank", *SPAN, "fields"]).where(
            SAMPLES.c.word == word,
            SAMPLES.c.slice.between(some["slice"].min(), some["slice"].max()),
            SAMPLES.c.rank.in_(some["rank"].to_list()),
        )
        spans |= {(number, rank): span for number, rank, *span in connection.execute(query)}
    uses = chosen["slice", "rank", "id", "time", "polarity", "sense"].iter_rows()
    examples = []
    for number, rank, id, time, polarity, sense in uses:
        text, start, end, fields = spans[number, rank]
        examples.append(Example(id, time, text, start, end, polarity, sense, source_link(fields)))
    return examples


def _every_use(
    connection: Connection, word: str, period: Period, sense: int | None
) -> pl.DataFrame | None:
    """None unless a replay was asked to keep every use."""
    if not connection.scalar(select(exists().where(schema.uses.c.word == word))):
        return None
    columns = {"word": str, "id": str, "time": int, "arrival": int, "polarity": float, "sense": int}
    uses = _frame(connection, schema.uses, word, period, columns | CITED)
    return _of_sense(connection, word, uses.sort("time", "arrival"), sense)


def _frame(
    connection: Connection, table: Table, word: str, period: Period, columns: dict[str, Any]
) -> pl.DataFrame:
    query = select(*table.c[*columns]).filter_by(word=word).where(period.has_time(table.c.time))
    rows = connection.execute(query).all()
    return pl.DataFrame(list(zip(*rows, strict=True)) or None, columns, orient="col")


def _of_sense(
    connection: Connection, word: str, uses: pl.DataFrame, sense: int | None
) -> pl.DataFrame:
    merges = merges_of(connection.execute(select(schema.senses).filter_by(word=word)))
    uses = uses.with_columns(pl.col("sense").replace(merges))
    return uses if sense is None else uses.filter(sense=merges.get(sense, sense))


def _assigned(connection: Connection, word: str) -> pl.DataFrame:
    fits = connection.execute(select(*schema.fits.c["slice", "assigned"]).filter_by(word=word))
    by_slice = pl.DataFrame(
        list(map(tuple, fits)), {"slice": int, "sense": list[int]}, orient="row"
    )
    uses = by_slice.with_columns(place=pl.int_ranges(pl.col("sense").list.len()))
    return uses.explode("sense", "place")
