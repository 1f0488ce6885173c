"""wordtide from Python: `replay` or `compare` messages, and `explain` a sentence."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from wordtide.stream.comparison.api import Comparison, compare
from wordtide.stream.errors import WordtideError
from wordtide.stream.outputs import notebook
from wordtide.stream.outputs.tables import read_tables
from wordtide.stream.outputs.wording import counted
from wordtide.stream.replay.run import run_replay
from wordtide.stream.settings import Settings, checked
from wordtide.stream.sources.fields.choice import KEPT
from wordtide.stream.sources.files import Skipped, read_any
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.explanation import Explanation, explain

__all__ = ["Comparison", "Explanation", "Replay", "WordtideError", "compare", "explain", "replay"]

USE_COLUMNS = pl.Schema(
    {"id": str, "word": str, "time": int, "sense": int, "polarity": float}
    | {"text": str, "start": int, "end": int, "row": int}
)


@dataclass(frozen=True, slots=True, repr=False)
class Replay:
    """The output files of the same names. Times are UTC datetimes in frames, ISO 8601 in events.

    `uses` also has each use's text, its message's `row` in the input, and that row's `index`.
    """

    events: list[dict[str, Any]]
    uses: pl.DataFrame
    words: pl.DataFrame
    slices: pl.DataFrame
    senses: pl.DataFrame
    probes: pl.DataFrame
    stream: pl.DataFrame
    groups: pl.DataFrame
    group_senses: pl.DataFrame
    discoveries: pl.DataFrame
    skipped: dict[str, int]  # records that were not messages, by reason
    notes: list[str]  # what was decided for the caller, such as the fields and the language

    def __repr__(self) -> str:
        return notebook.as_text(self._lines(), self._shown())

    def _repr_html_(self) -> str:
        return notebook.as_html(self._lines(), self._shown())

    def _lines(self) -> list[str]:
        sizes = {"word": len(self.words), "use": len(self.uses), "event": len(self.events)}
        listed = ", ".join(counted(size, name) for name, size in sizes.items())
        return [f"Replay: {listed}", *self.notes]

    def _shown(self) -> dict[str, pl.DataFrame]:
        events = [
            {name: event[name] for name in ("time", "type", "word")}
            | {"keywords": " ".join(event["keywords"][:5])}
            | {"example": next((use["text"] for use in event["examples"]), None)}
            for event in self.events
        ]
        words = self.words.sort("change", descending=True, nulls_last=True)
        return {
            "events": pl.DataFrame(events, infer_schema_length=None),
            "words": words["word", "uses", "status", "senses", "change", "polarity"],
            "discoveries": self.discoveries,
        }


def replay(
    messages: Any, watch: Sequence[str] = (), *, out: str | Path | None = None, **settings: Any
) -> Replay:
    """Replay a pandas or Polars DataFrame, an iterable of dicts, or a file or folder.

    With no word to watch, it discovers some. `settings` are the command's options, as in
    `slice="1d"`. With `out`, the report, the data files and the state are kept in that folder.
    """
    chosen, skipped = Settings.of(watch=watch, **settings), Skipped()
    choice = replace(chosen.field_choice(), position=True)
    uses, notes = list[pl.DataFrame](), list[str]()
    batches = read_any(messages, choice, notes.append, skipped.add)
    with TemporaryDirectory(prefix="wordtide-") as scratch:
        folder = Path(scratch if out is None else checked("out", out, Path))
        run_replay(batches, skipped, chosen, folder, say=notes.append, on_uses=uses.append)
        with Store(folder) as store:
            tables = read_tables(Views(store))
        events = [json.loads(line) for line in (folder / "events.jsonl").read_bytes().splitlines()]
    time = pl.col("^time$").str.to_datetime("%+", time_unit="us", time_zone="UTC")
    tables = {name: table.with_columns(time) for name, table in tables.items()}
    return Replay(events, _uses(uses, messages), **tables, skipped=dict(skipped), notes=notes)


def _uses(frames: list[pl.DataFrame], messages: Any) -> pl.DataFrame:
    renamed = [frame.with_columns(row="position") for frame in frames]
    uses = pl.concat([pl.DataFrame(schema=USE_COLUMNS), *renamed], how="diagonal_relaxed")
    own = {name: name.removeprefix(KEPT) for name in uses.columns if name.startswith(KEPT)}
    taken = {*USE_COLUMNS, "index", "group"}
    return uses.select(
        *USE_COLUMNS,
        _index(messages, uses["row"]),
        pl.col("^group$"),
        *(pl.col(kept).alias(f"source_{n}" if n in taken else n) for kept, n in own.items()),
    ).with_columns(pl.col("time").cast(pl.Datetime("us", "UTC")), pl.col("polarity").round(6))


def _index(messages: Any, rows: pl.Series) -> pl.Series:
    """A pandas frame's own labels. Any other input is indexed by its rows."""
    if getattr(getattr(messages, "index", None), "nlevels", 0) != 1 or rows.is_empty():
        return rows.alias("index")
    return pl.Series("index", messages.index[rows.to_numpy()].tolist(), strict=False)
