"""Tables that are slow to build and needed at every start."""

import uuid
from collections.abc import Callable
from contextlib import suppress

import polars as pl

from wordtide.stream.hub import cache_folder

_VERSION = 1  # raise it when what a table holds changes


def cached_table(name: str, build: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """Read the table from the cache folder, or build it and save it there if that is writable."""
    file_name = f"{name}-v{_VERSION}.arrow"
    with suppress(OSError, pl.exceptions.PolarsError):
        return pl.read_ipc((cache_folder() / file_name).read_bytes())
    table = build()
    with suppress(OSError):
        partial = cache_folder() / f"{uuid.uuid4().hex}.partial"
        table.write_ipc(partial)
        partial.replace(partial.with_name(file_name))
    return table
