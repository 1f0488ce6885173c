"""Results as tables, for the CSV files and the Python API."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import polars.selectors as cs

from wordtide.stream.records import Interval
from wordtide.stream.slices import iso
from wordtide.stream.store.views import Views, WordHistory

Rows = Iterator[tuple[Any, ...]]

FORMULA = r"^(\s*[=+\-@]|[\t\r])"
POLARITY = dict.fromkeys(("polarity", "polarity_low", "polarity_high"), float)
DRIFTS = {"sense_drift": float, "polarity_drift": float}


def csv_text(table: pl.DataFrame) -> str:
    """A leading apostrophe keeps text from running as a formula. Numbers stay numbers."""
    names = pl.Series(table.columns).str.replace(FORMULA, "'${1}")
    safe = table.with_columns(cs.string().str.replace(FORMULA, "'${1}"))
    return safe.rename(dict(zip(table.columns, names, strict=True))).write_csv(float_precision=4)


def read_tables(views: Views) -> dict[str, pl.DataFrame]:
    parts = {name: [pl.DataFrame(schema=columns)] for name, (columns, _) in TABLES.items()}
    for history in filter(None, map(views.history, views.words())):
        for name, (columns, rows) in TABLES.items():
            parts[name].append(pl.DataFrame(list(rows(history)), columns, orient="row"))
    return {name: pl.concat(frames) for name, frames in parts.items()}


def _words(history: WordHistory) -> Rows:
    word = history.summary
    status = "ok" if word.enough_data else "not enough data"
    senses = sum(sense.stage == "confirmed" for sense in word.senses)
    figures = *_ends(word.polarity), word.sense_drift, word.polarity_drift
    yield word.word, word.uses, status, senses, word.auto_antonym, *figures


def _slices(history: WordHistory) -> Rows:
    for one in history.slices:
        figures = *_ends(one.polarity), one.sense_drift, one.polarity_drift
        yield history.summary.word, iso(one.time), one.uses, *figures, one.closed


def _senses(history: WordHistory) -> Rows:
    senses = {sense.id: sense for sense in history.senses}
    for one in history.slices:
        for share in one.shares:
            sense = senses[share.sense]
            shown = *_ends(share.share), " ".join(share.keywords), sense.name, sense.stage
            yield history.summary.word, iso(one.time), sense.id, *shown, *_ends(share.polarity)


def _probes(history: WordHistory) -> Rows:
    for one in history.slices:
        for group, score in one.probes.items():
            yield history.summary.word, group, iso(one.time), score


def _ends(interval: Interval | None) -> tuple[float | None, ...]:
    return (interval.value, interval.low, interval.high) if interval else (None, None, None)


TABLES: dict[str, tuple[dict[str, Any], Any]] = {
    "words": (
        {"word": str, "uses": int, "status": str, "senses": int, "auto_antonym": bool}
        | POLARITY
        | DRIFTS,
        _words,
    ),
    "slices": (
        {"word": str, "time": str, "uses": int, **POLARITY, **DRIFTS, "closed": bool},
        _slices,
    ),
    "senses": (
        {"word": str, "time": str, "sense": int, "share": float, "low": float, "high": float}
        | {"keywords": str, "name": str, "stage": str, **POLARITY},
        _senses,
    ),
    "probes": ({"word": str, "group": str, "time": str, "score": float}, _probes),
}
