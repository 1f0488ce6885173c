"""Reads JSON Lines: by Polars while records are regular, and one by one where they are not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from wordtide.stream.sources.decoder import LARGEST_RECORD, NOT_JSON, NOT_UTF8, parse_records
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.fields.columns import table_columns
from wordtide.stream.sources.fields.guessing import guessed
from wordtide.stream.sources.fields.retweets import is_list
from wordtide.stream.sources.formats.batches import Batch, record_batch
from wordtide.stream.sources.formats.chunks import line_blocks
from wordtide.stream.sources.formats.encodings import STRAY_BYTES, despite_strays
from wordtide.stream.sources.formats.layout import Layout
from wordtide.stream.sources.formats.pages import may_wrap, unwrapped, wraps

# Polars spells out an object or a list that it finds in place of a string.
_ANY_NESTED = pl.any_horizontal(
    pl.all()
    .filter(pl.all().str.starts_with("{") | pl.all().str.starts_with("["))
    .str.contains(r'^(?:\{["}]|\[(?:[-0-9"{\[\]]|true|false|null))(?s:.*[\]}])?$')
    .any()
)
_NESTED_VALUE = re.compile(rb'"\s*:\s*[\[{]')  # without one, that was a title such as [1]


def json_line_batches(chunks: Iterable[bytes], choice: FieldChoice) -> Iterator[Batch]:
    layout, regular = None, False
    for line, count, block in line_blocks(chunks):
        columns = _read_at_once(block, layout, choice) if layout and regular else None
        if columns is not None and len(columns) == count:
            yield Batch(columns, range(line, line + count), choice)
            continue
        notes: list[str] = []
        records, places, faults = _parsed(block, line, choice, notes)
        if not records:
            continue
        if not layout:
            choice = guessed(choice, records)
            layout = Layout(choice)
        batch = record_batch(records, places, choice, faults, notes)
        layout.learn(batch)
        roles = choice.among(layout.filled)
        regular = all(roles[role] for role, named in choice.named.items() if named)
        regular = regular and len(batch.places) == count and _complete(batch.columns, choice)
        yield batch


def _parsed(
    block: bytes, first_line: int, choice: FieldChoice, notes: list[str]
) -> tuple[list[Any], list[int], dict[int, str]]:
    """Each record, its line, and the faults by index. A line may be a page of records."""
    lines = block.split(b"\n")
    places = [place for place, line in enumerate(lines, first_line) if line and not line.isspace()]
    records, faults = parse_records([lines[place - first_line] for place in places])
    if NOT_UTF8 in faults.values() and (text := despite_strays(block)):
        notes.append(STRAY_BYTES)
        return _parsed(text.encode(), first_line, choice, notes)
    if not (may_wrap(records) and any(wraps(r, choice, among_records=True) for r in records)):
        return records, places, faults
    flat: list[Any] = []
    flat_places, flat_faults = [], {}
    for row, record in enumerate(records):
        for inner in unwrapped(record) if wraps(record, choice, among_records=True) else (record,):
            if row in faults or not isinstance(inner, dict):
                flat_faults[len(flat)] = faults.get(row, NOT_JSON)
            flat.append(inner if isinstance(inner, dict) else {})
            flat_places.append(places[row])
    return flat, flat_places, flat_faults


def _read_at_once(block: bytes, layout: Layout, choice: FieldChoice) -> pl.DataFrame | None:
    """The fields that earlier records filled, or None if these records need a closer look."""
    paths = [*layout.filled]
    holds_another = any(other.startswith(f"{path}.") for path in paths for other in paths)
    if holds_another or len(block) > LARGEST_RECORD or any(map(is_list, paths)):
        return None
    schema = _schema(paths)
    try:
        columns = pl.read_ndjson(block, schema=schema).select(table_columns(schema, choice))
    except pl.exceptions.PolarsError:
        return None
    if not _complete(columns, choice) or (
        columns.select(_ANY_NESTED).item() and _NESTED_VALUE.search(block)
    ):
        return None
    return columns if layout.covers(block, sum(column.count() for column in columns)) else None


def _schema(paths: Sequence[str]) -> dict[str, Any]:
    inner: dict[str, list[str]] = {}
    for head, _, rest in (path.partition(".") for path in paths):
        inner.setdefault(head, []).extend([rest] if rest else [])
    return {head: pl.Struct(_schema(some)) if some else pl.String() for head, some in inner.items()}


def _complete(columns: pl.DataFrame, choice: FieldChoice) -> bool:
    """Whether every row has a text and a time."""
    roles = choice.among(columns.columns)
    return all(
        names and columns.select(pl.any_horizontal(pl.col(names).is_not_null()).all()).item()
        for names in [roles["text"] + roles["title"], *[roles["time"]] * (not choice.timeless)]
    )
