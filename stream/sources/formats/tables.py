"""Reads typed tables: Parquet files, data frames and any iterable of records."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from wordtide.stream.sources.faults import FormatError
from wordtide.stream.sources.fields.choice import FieldChoice, field_paths
from wordtide.stream.sources.fields.columns import Record, table_columns
from wordtide.stream.sources.fields.guessing import SAMPLE_RECORDS, guessed
from wordtide.stream.sources.formats.batches import BATCH_ROWS, Batch, record_batches

Table = pl.DataFrame | pl.LazyFrame | Iterable[Record]


def table_batches(table: Table, choice: FieldChoice) -> Iterator[Batch]:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return _frame_batches(table.lazy(), choice)
    if isinstance(table, Mapping):
        raise FormatError("this is one dict; give a list of dicts, or make a DataFrame of it")
    if not isinstance(table, Iterable):
        raise FormatError(f"give a DataFrame or a list of dicts, not {type(table).__name__}")
    if hasattr(table, "itertuples"):
        table = _pandas_records(table)
    return record_batches(_checked(table), choice)


def _frame_batches(frame: pl.LazyFrame, choice: FieldChoice) -> Iterator[Batch]:
    schema = frame.collect_schema()
    fields = field_paths(_outline(schema))
    choice = guessed(choice, frame.head(SAMPLE_RECORDS).collect().to_dicts())
    picked = frame.select(table_columns(schema, choice))
    yield Batch(picked.head(0).collect(), (), choice, fields)
    row = 1
    for columns in picked.collect_batches(chunk_size=4 * BATCH_ROWS):
        yield Batch(columns, range(row, row + len(columns)), choice, fields)
        row += len(columns)


def _outline(schema: Mapping[str, Any]) -> dict[str, object]:
    return {
        name: _outline(kind.to_schema()) if isinstance(kind, pl.Struct) else None
        for name, kind in schema.items()
    }


def _pandas_records(frame: Any) -> Iterator[Record]:
    """Polars would need pyarrow to take the frame whole. A named index counts as a column."""
    for start in range(0, len(frame), BATCH_ROWS):
        part = frame.iloc[start : start + BATCH_ROWS]
        part = part.reset_index(drop=all(n is None or n in part for n in part.index.names))
        yield from part.astype(object).where(part.notna(), None).to_dict("records")


def _checked(records: Iterable[Record]) -> Iterator[Record]:
    for row, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            problem = f"expected a dict with a text and a time, not a {type(record).__name__}"
            raise FormatError(problem, row)
        yield record
