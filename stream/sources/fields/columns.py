"""Picks the fields that matter out of records or a table, as string columns named by path."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import polars as pl

from wordtide.stream.sources.fields.choice import FieldChoice, plain_name
from wordtide.stream.sources.fields.retweets import is_list, join_included, retweeted_text

Record = Mapping[str, Any]

_NOTHING: Record = {}


def record_columns(records: Sequence[Record], choice: FieldChoice) -> pl.DataFrame:
    """One row per record, and a column for each candidate field that any of them fills."""
    columns: dict[str, pl.Series] = {}
    for path, values in _record_fields(records, choice, ""):
        column = _strings(values)
        if column.null_count() < len(column):
            # "a.b" can be a key as well as a path.
            columns[path] = columns[path].fill_null(column) if path in columns else column
    return pl.DataFrame(columns or None, height=len(records))


def table_columns(
    schema: Mapping[str, Any], choice: FieldChoice, parent: pl.Expr | None = None, prefix: str = ""
) -> Iterator[pl.Expr]:
    """Expressions that do the same for a typed table, such as a Parquet file."""
    for name, kind in schema.items():
        column = pl.nth(list(schema).index(name)) if parent is None else parent.struct.field(name)
        path = prefix + name
        if isinstance(kind, pl.Struct) and plain_name(path) in choice.branches:
            yield from table_columns(kind.to_schema(), choice, column, f"{path}.")
        elif plain_name(path) in choice.leaves and not (kind.is_nested() or is_list(path)):
            if isinstance(kind, pl.Datetime):
                column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            elif kind.is_float():  # pandas makes floats of integers when one is missing
                column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            yield column.cast(pl.String).alias(path)


def _record_fields(
    records: Sequence[Record], choice: FieldChoice, prefix: str
) -> Iterator[tuple[str, list[Any]]]:
    keys = set[str]().union(*records)
    if "includes" in keys and not prefix:
        records = [join_included(record) if "includes" in record else record for record in records]
    for key in sorted(keys, key=str):
        path = f"{prefix}{key}"
        name = plain_name(path)
        if name in choice.leaves or name in choice.branches:
            values = [record.get(key) for record in records]
            if is_list(path):
                values = [retweeted_text(value) for value in values]
            if name in choice.leaves:
                yield path, values
            if name == "media":  # Instagram keeps a post's caption with its first picture
                values = [
                    value[0] if value and isinstance(value, list) else value for value in values
                ]
            if name in choice.branches:
                inner = [value if isinstance(value, dict) else _NOTHING for value in values]
                yield from _record_fields(inner, choice, f"{path}.")


def _strings(values: list[Any]) -> pl.Series:
    try:
        # Among strings, Polars itself refuses any other kind of value.
        kinds = {str} if type(values[0]) is str else set(map(type, values)) - {type(None)}
        if kinds <= {str}:
            return pl.Series(values, dtype=pl.String)
        if kinds == {int}:
            return pl.Series(values, dtype=pl.Int64).cast(pl.String)
    except (TypeError, ValueError, OverflowError):
        pass  # mixed kinds, a lone surrogate or a huge number
    return pl.Series([as_string(value) for value in values], dtype=pl.String)


def as_string(value: object) -> str | None:
    if isinstance(value, list):
        value = _rich_text(value)
    if value is None or isinstance(value, dict):
        return None
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _rich_text(runs: list[Any]) -> str | None:
    """Chat exports write styled text as ["so ", {"type": "bold", "text": "sick"}]."""
    texts: list[Any] = [run.get("text") if isinstance(run, dict) else run for run in runs]
    if texts == runs or set(map(type, texts)) != {str}:
        return None
    quoted = [isinstance(run, dict) and run.get("type") == "blockquote" for run in runs]
    return "".join(
        "\n" if is_quoted else text for text, is_quoted in zip(texts, quoted, strict=True)
    )
