"""A whole comparison: read, choose the words, track them over two slices, write."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from wordtide.stream.comparison.choosing import DISCOVERED_USES, Collector, screen_sides
from wordtide.stream.comparison.sides import WIDTH, Sides
from wordtide.stream.comparison.words import (
    SIDES,
    ComparedWord,
    compared_words,
    tables,
    with_discoveries,
)
from wordtide.stream.discovery.candidates import Candidate
from wordtide.stream.discovery.memory import REPLAY_BYTES, Memory
from wordtide.stream.errors import SettingsError
from wordtide.stream.outputs import notebook
from wordtide.stream.outputs.folder import SUMMARY, check_ours, publish, writing_to
from wordtide.stream.outputs.tables import csv_text
from wordtide.stream.records import STATE_FILE
from wordtide.stream.replay.language import with_language
from wordtide.stream.replay.period import within_period
from wordtide.stream.replay.run import Progress
from wordtide.stream.settings import Settings
from wordtide.stream.slices import DAY, iso
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.web.pages import Pages

SCORED_PER_SAMPLED = 10  # uses of a watched word, whose polarity is cheap beside their sense


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    """The output files of the same names. In `words`, a is the first side and b the second."""

    sides: tuple[str, ...]
    messages: tuple[int, ...]  # on each side
    words: pl.DataFrame
    senses: pl.DataFrame
    discoveries: pl.DataFrame

    def __repr__(self) -> str:
        return notebook.as_text([self._title()], {"words": self.words})

    def _repr_html_(self) -> str:
        return notebook.as_html([self._title()], {"words": self.words})

    def _title(self) -> str:
        return f"Comparison: {self.sides[0]} and {self.sides[1]}"


def run_comparison(
    batches: Iterable[pl.DataFrame],
    skipped: MutableMapping[str, int],
    sides: Sides,
    settings: Settings,
    out: Path,
    on_progress: Progress = lambda task, done, total: None,
    say: Callable[[str], None] = lambda sentence: None,
) -> Comparison:
    check_ours(out)
    if (out / STATE_FILE).exists():
        raise SettingsError(f"{out} holds the state of a replay or a daemon; give another --out")
    settings, batches = with_language(settings, within_period(batches, settings, skipped), say)
    settings = replace(settings, discover=settings.discover or not settings.watch)
    collectors, found = _collect(batches, sides, settings, on_progress)
    counts = sum((collector.counts for collector in collectors), Counter[tuple[str, int]]())
    with (
        writing_to(out),
        TemporaryDirectory(prefix=".wordtide-", dir=out) as name,
        Store(scratch := Path(name), owner=True) as store,
    ):
        words = [*settings.watch, *sorted({one.word for some in found for one in some})]
        uses = pl.concat(collector.uses() for collector in collectors)
        _track(uses, replace(settings, watch=words, slice=WIDTH, window=2), store, on_progress)
        compared = with_discoveries(compared_words(Views(store), counts), settings.watch, found)
        frames = tables(compared, sides.names, None if sides.split is None else iso(sides.split))
        result = Comparison(sides.names, tuple(sides.messages), **frames)
        _write_files(result, dict(skipped), settings.discover, scratch)
        _write_report(result, compared, Views(store), scratch / "report.html")
        publish(scratch, out)
    return result


def _collect(
    batches: Iterable[pl.DataFrame], sides: Sides, settings: Settings, on_progress: Progress
) -> tuple[list[Collector], list[list[Candidate]]]:
    watched = Collector(settings.watch, SCORED_PER_SAMPLED * settings.sample, settings)
    memories = [Memory(settings.seed, REPLAY_BYTES // 2) for _ in SIDES]
    for batch in batches:
        for memory, messages in zip(memories, sides.divide(batch), strict=True):
            watched.add(messages)
            if settings.discover:
                memory.add(messages)
    sides.require_both()
    if not settings.discover:
        return [watched], [[], []]
    on_progress("Screening", 0, 1)
    remembered = [memory.messages() for memory in memories]
    found = screen_sides(remembered, settings)
    discovered = Collector([one.word for some in found for one in some], DISCOVERED_USES, settings)
    for messages in remembered:
        discovered.add(messages)
    return [watched, discovered], found


def _track(uses: pl.DataFrame, settings: Settings, store: Store, on_progress: Progress) -> None:
    with Engine(settings, store, settings.resources(), live=False) as engine:
        engine.begin(SIDES[0])
        for side in SIDES:
            engine.observe(uses.filter(time=side * DAY))
            engine.close_through(side)
            engine.seal()
        total = engine.unfinished.total()
        engine.commit(None, Counts())
        for left in engine.finishing():
            on_progress("Comparing", total - left, total)
        on_progress("Comparing", total, total)


def _write_files(result: Comparison, skipped: dict[str, int], discover: bool, folder: Path) -> None:
    for name in ("words", "senses", *["discoveries"] * discover):
        (folder / f"{name}.csv").write_bytes(csv_text(getattr(result, name)).encode())
    sides = [{"name": n, "messages": m} for n, m in zip(result.sides, result.messages, strict=True)]
    summary = {"generator": "wordtide", "sides": sides, "skipped": skipped}
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")


def _write_report(
    result: Comparison, words: Sequence[ComparedWord], views: Views, path: Path
) -> None:
    pages = Pages(views, lambda word: "#", live=False)
    page = pages.render("comparison", sides=result.sides, messages=result.messages, words=words)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(pages.document("Comparison", [page]))
