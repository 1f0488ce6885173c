"""A replay's second pass: uses go through the engine in time order, and every slice closes."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from wordtide.stream.outputs.exports import write_results
from wordtide.stream.records import STATE_FILE
from wordtide.stream.replay.gathering import Gathered
from wordtide.stream.replay.inheritance import inherit_curation, inherit_seeds
from wordtide.stream.replay.uses import OnUses, UseLog
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.engine import LONGEST_BACKLOG, Engine
from wordtide.stream.web.report import write_report


def play(
    gathered: Gathered,
    settings: Settings,
    resources: Resources,
    scratch: Path,
    on_progress: Callable[[int, int], None],
    on_uses: OnUses | None = None,
) -> None:
    """Leave the state and all output files in `scratch`, which lies inside the output folder."""
    with (
        Store(scratch, owner=True) as store,
        Engine(settings, store, resources, live=False) as engine,
    ):
        if is_repeated := (scratch.parent / STATE_FILE).exists():
            with Store(scratch.parent) as earlier:
                inherit_seeds(earlier, store)
        engine.count(gathered.volumes)
        log, done, total = UseLog(engine, scratch, on_uses), 0, len(gathered.order)
        for chunk in gathered.order.chunks():
            for number, uses in _by_slice(chunk, engine):
                _close_through(engine, number - 1, log, gathered.counts)
                log.add(uses, engine.observe(uses))
                on_progress(done := done + len(uses), total)
        assert engine.closed is not None
        _close_through(engine, engine.closed + 1, log, gathered.counts)
        engine.finish()
        log.finish()
        views = Views(store)
        if is_repeated:
            with Store(scratch.parent) as earlier:
                inherit_curation(Views(earlier), views)
        log.write(views)
        write_results(views, scratch, write_report)


def _by_slice(chunk: pl.DataFrame, engine: Engine) -> Iterator[tuple[int, pl.DataFrame]]:
    numbers = pl.Series("slice", engine.width.numbers(chunk["time"].to_numpy()))
    first = 0
    for count, number in numbers.rle().struct.unnest().iter_rows():
        yield number, chunk.slice(first, count)
        first += count


def _close_through(engine: Engine, last: int, log: UseLog, counts: Counts) -> None:
    """The next slices are scored while this one is encoded and refitted."""
    if last != engine.closed:
        log.before_closing(last)
        engine.finish(leaving=LONGEST_BACKLOG - 1)
        engine.close_through(last)
        engine.seal()
        engine.commit(None, counts)
