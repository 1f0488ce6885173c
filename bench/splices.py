"""Streams of real sentences whose truth is known by construction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import Use
from wordtide.stream.replay.demo import sentences
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.reading import Reading, UseReader

WINDOW, ONSET, USES = 20, 10, 30  # slices, and uses in each
OLD, NEW, PLANTED = 500, 110, 290  # sentences that are read of each kind
# A word; a phrase that gives it another sense; a word that never changed, whose place it takes.
CASES = [
    ("security", "social security", "school"),
    ("service", "civil service", "tax"),
    ("interest", r"interest (rate|on|upon)|rate of interest|cent interest", "army"),
    ("power", "(foreign|european|great|maritime) powers", "bank"),
]
# The new kind's share, slice by slice, and whether it deserves an event.
SHARES = {
    "splice": ([0] * ONSET + [0.2, 0.3, 0.4, 0.4, 0.4, 0.4, 0.5, 0.5, 0.5], True),
    "shuffle": ([0.15] * 18, False),
    "story": ([0] * ONSET + [0.8] + [0] * 4, False),
    "growth": ([0.13] * ONSET + [0.6, 0.6, 0.6, 0.5], False),
    "season": ([0, 0.8] + [0] * ONSET + [0.5, 0.5, 0.5, 0.5], False),
}
FAR_SEASON = [0, 1] + [0] * 14 + [0.6] * 6  # the first has left the window when the second comes


@dataclass(frozen=True)
class Stream:
    kind: str
    pool: Reading
    slices: list[np.ndarray]  # rows of the pool
    new: Sequence[int] = field(default_factory=list)  # the rows that deserve an event
    window: int = WINDOW


def streams(short: bool) -> Iterator[Stream]:
    table, resources = sentences().unique("text", maintain_order=True), Resources()
    table = table.with_columns(pl.col("time").cast(pl.Int64), author=pl.lit(None, pl.String))
    for word, phrase, donor in CASES[:: 1 + short]:
        uses = Matcher([word]).find(table)
        has_phrase = pl.col("text").str.contains(f"(?i){phrase}")
        donors = Matcher([donor]).find(table).filter(~pl.col("text").str.contains(word))
        parts = _some(uses.filter(~has_phrase), OLD), _some(uses.filter(has_phrase), NEW)
        donated = _some(donors, PLANTED)
        yield from _streams(UseReader(word, resources, True), *parts, donated)
        own = UseReader(donor, resources, True).read(0, donated)
        yield Stream("real time", own, np.array_split(np.arange(len(donated)), ONSET))


def _streams(reader: UseReader, *parts: list[Use]) -> Iterator[Stream]:
    """The reader puts its word in each use's place, which plants it in the donor's sentences."""
    pool = reader.read(0, [use for part in parts for use in part])
    pool = replace(pool, usage=replace(pool.usage, original=np.ones(len(pool.usage), bool)))
    old, phrases, planted = np.split(np.arange(len(pool.usage)), np.cumsum([*map(len, parts)])[:2])
    for kind, (shares, is_news) in SHARES.items():
        yield Stream(kind, pool, _mixed(old, phrases, shares), phrases if is_news else [])
    yield Stream("planting", pool, _mixed(old, planted, [0] * ONSET + [0.25] * 8), planted)
    yield Stream("planted season", pool, _mixed(old, planted, SHARES["season"][0]))
    yield Stream("planted growth", pool, _mixed(old, planted, [0.22] * 8 + [0.66] * 6, 50))
    yield Stream("far season", pool, _mixed(old, phrases, FAR_SEASON, 15), window=8)
    authors = np.isin(pool.usage.places, phrases).astype(np.uint16)
    flooded = replace(pool, usage=replace(pool.usage, authors=authors))
    yield Stream("flood", flooded, _mixed(old, phrases, SHARES["splice"][0]))


def _some(uses: pl.DataFrame, count: int) -> list[Use]:
    """Evenly spread, and in order of time."""
    rows = np.unique(np.linspace(0, len(uses) - 1, count).astype(int))
    spans = uses.sort("time", maintain_order=True)[rows]["text", "start", "end"].iter_rows()
    return [Use("", 0, *span, None, 0.0) for span in spans]


def _mixed(
    old: np.ndarray, new: np.ndarray, shares: Sequence[float], uses: int = USES
) -> list[np.ndarray]:
    """Both kinds are shuffled in time, and no sentence comes twice."""
    rng, counts = np.random.default_rng(0), np.rint(np.multiply(shares, uses)).astype(int)
    olds = np.split(rng.permutation(old), np.cumsum(uses - counts))
    news = np.split(rng.permutation(new), np.cumsum(counts))
    return [np.concatenate(pair) for pair in zip(olds[:-1], news[:-1], strict=True)]
