"""wordtide from Python: `replay` a table, an iterable or a file, and `explain` a sentence."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from wordtide.stream.errors import WordtideError
from wordtide.stream.outputs.exports import USES
from wordtide.stream.outputs.tables import read_tables
from wordtide.stream.replay.run import run_replay
from wordtide.stream.settings import Settings
from wordtide.stream.sources.files import Skipped, read_files, read_table
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.explanation import Explanation, explain

__all__ = ["Explanation", "Replay", "WordtideError", "explain", "replay"]


@dataclass(frozen=True, slots=True)
class Replay:
    """The output files of the same names. Times are UTC datetimes in frames, ISO 8601 in events."""

    events: list[dict[str, Any]]
    uses: pl.DataFrame
    words: pl.DataFrame
    slices: pl.DataFrame
    senses: pl.DataFrame
    probes: pl.DataFrame
    skipped: dict[str, int]  # records that were not messages, by reason


def replay(
    messages: Any, watch: Sequence[str], *, out: str | Path | None = None, **settings: Any
) -> Replay:
    """Replay a pandas or Polars DataFrame, an iterable of dicts, or a file or folder.

    `settings` are the command's options, as in `slice="1d"` or `text_field="body"`. With `out`,
    the report, the data files and the state are kept in that folder.
    """
    chosen = Settings(watch=watch, **settings)
    skipped = Skipped()
    if isinstance(messages, str | Path):
        batches = read_files([messages], chosen.field_choice(), on_skip=skipped.add)
    else:
        batches = read_table(messages, chosen.field_choice(), on_skip=skipped.add)
    with TemporaryDirectory(prefix="wordtide-") as scratch:
        folder = Path(scratch if out is None else out)
        run_replay(batches, skipped, chosen, folder)
        with Store(folder) as store:
            tables = read_tables(Views(store))
        tables["uses"] = pl.read_ndjson((folder / "uses.jsonl").read_bytes(), schema=USES)
        events = [json.loads(line) for line in (folder / "events.jsonl").read_bytes().splitlines()]
    time = pl.col("^time$").str.to_datetime("%+", time_unit="us", time_zone="UTC")
    tables = {name: table.with_columns(time) for name, table in tables.items()}
    return Replay(events, skipped=dict(skipped), **tables)
