"""Small tables for a notebook. Polars' own would cut a message off after 30 characters."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import polars as pl

MOST_ROWS = 15


def as_html(lines: Iterable[str], tables: Mapping[str, pl.DataFrame]) -> str:
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return paragraphs + "".join(_table(name, rows) for name, rows in tables.items() if len(rows))


def as_text(lines: Iterable[str], tables: Mapping[str, pl.DataFrame]) -> str:
    return "\n".join([*lines, *(f"{name}: {rows}" for name, rows in tables.items() if len(rows))])


def _table(name: str, table: pl.DataFrame) -> str:
    rows = "".join(_row("td", row) for row in table.head(MOST_ROWS).iter_rows())
    caption = name + (f": the first {MOST_ROWS} of {len(table):,}" * (len(table) > MOST_ROWS))
    return f"<table><caption>{caption}</caption>{_row('th', table.columns)}{rows}</table>"


def _row(tag: str, values: Iterable[Any]) -> str:
    texts = ("" if v is None else f"{v:.2f}" if isinstance(v, float) else str(v) for v in values)
    return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"
