"""Results as tables, for the CSV files and the Python API."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
import polars.selectors as cs

from wordtide.stream.records import Interval
from wordtide.stream.slices import iso
from wordtide.stream.store.discoveries import discovery_table
from wordtide.stream.store.groups import GroupSlice, read_groups
from wordtide.stream.store.views import Views, WordHistory

Rows = Iterator[tuple[Any, ...]]
GroupSlices = list[tuple[tuple[str, str, str], GroupSlice]]  # with word, group and time

FORMULA = r"^(\s*[=+\-@]|[\t\r])"
POLARITY = dict.fromkeys(("polarity", "polarity_low", "polarity_high"), float)
DRIFTS = {"sense_drift": float, "polarity_drift": float}
SHARE = {"sense": int, "share": float, "low": float, "high": float}
COLUMNS: dict[str, dict[str, Any]] = {
    "words": {"word": str, "uses": int, "status": str, "senses": int, "auto_antonym": bool}
    | {**POLARITY, **DRIFTS, "change": float},
    "slices": {"word": str, "time": str, "uses": int}
    | {**POLARITY, **DRIFTS, "closed": bool, "change": float},
    "senses": {"word": str, "time": str, **SHARE}
    | {"keywords": str, "name": str, "stage": str, **POLARITY, "substitutes": str},
    "probes": {"word": str, "group": str, "time": str, "score": float},
    "stream": {"time": str, "messages": int, **POLARITY, "closed": bool},
    "groups": {"word": str, "group": str, "time": str, "uses": int, **POLARITY},
    "group_senses": {"word": str, "group": str, "time": str, **SHARE, "sampled": int},
}


def csv_text(table: pl.DataFrame) -> str:
    """A leading apostrophe keeps text from running as a formula. Numbers stay numbers."""
    names = pl.Series(table.columns).str.replace(FORMULA, "'${1}")
    safe = table.with_columns(cs.string().str.replace(FORMULA, "'${1}"))
    return safe.rename(dict(zip(table.columns, names, strict=True))).write_csv(float_precision=4)


def with_iso_time(table: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("time").cast(pl.Datetime("us"))
    return table.with_columns(time.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))


def read_tables(views: Views) -> dict[str, pl.DataFrame]:
    parts = {name: [_frame(name, ())] for name in COLUMNS}
    for history in filter(None, map(views.history, views.words())):
        groups = _group_slices(views, history.summary.word)
        for name, rows in (
            ("words", _words(history)),
            ("slices", _slices(history)),
            ("senses", _senses(history)),
            ("probes", _probes(history)),
            ("groups", _groups(groups)),
            ("group_senses", _group_senses(groups)),
        ):
            parts[name].append(_frame(name, rows))
    parts["stream"].append(_frame("stream", _stream(views)))
    tables = {name: pl.concat(frames) for name, frames in parts.items()}
    return tables | {"discoveries": discovery_table(views.store)}


def _frame(name: str, rows: Iterable[tuple[Any, ...]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), COLUMNS[name], orient="row")


def _words(history: WordHistory) -> Rows:
    word = history.summary
    status = "set aside" if word.set_aside else "ok" if word.enough_data else "not enough data"
    senses = sum(sense.stage == "confirmed" for sense in word.senses)
    figures = *_ends(word.polarity), word.sense_drift, word.polarity_drift
    yield word.word, word.uses, status, senses, word.auto_antonym, *figures, word.change


def _slices(history: WordHistory) -> Rows:
    for one in history.slices:
        figures = *_ends(one.polarity), one.sense_drift, one.polarity_drift
        yield history.summary.word, iso(one.time), one.uses, *figures, one.closed, one.change


def _senses(history: WordHistory) -> Rows:
    senses = {sense.id: sense for sense in history.senses}
    for one in history.slices:
        for share in one.shares:
            sense = senses[share.sense]
            shown = *_ends(share.share), " ".join(share.keywords), sense.name, sense.stage
            more = *_ends(share.polarity), " ".join(sense.substitutes)
            yield history.summary.word, iso(one.time), sense.id, *shown, *more


def _probes(history: WordHistory) -> Rows:
    for one in history.slices:
        for group, score in one.probes.items():
            yield history.summary.word, group, iso(one.time), score


def _stream(views: Views) -> Rows:
    for one in views.stream():
        yield iso(one.time), one.uses, *_ends(one.polarity), one.closed


def _group_slices(views: Views, word: str) -> GroupSlices:
    return [
        ((word, group.name, iso(views.width.start(one.number))), one)
        for group in read_groups(views, word)
        for one in group.slices
    ]


def _groups(slices: GroupSlices) -> Rows:
    for key, one in slices:
        yield *key, one.uses, *_ends(one.polarity)


def _group_senses(slices: GroupSlices) -> Rows:
    for key, one in slices:
        for sense, share in one.shares.items():
            yield *key, sense, *_ends(share), one.sampled


def _ends(interval: Interval | None) -> tuple[float | None, ...]:
    return (interval.value, interval.low, interval.high) if interval else (None, None, None)
