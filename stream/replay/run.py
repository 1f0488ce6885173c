"""A whole replay: read, track, write."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from wordtide.stream.discovery.memory import Memory
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.replay.folder import staging
from wordtide.stream.replay.gathering import Gathered, gather
from wordtide.stream.replay.language import with_language
from wordtide.stream.replay.period import within_period
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.tracking.polarity_inputs import PolarityInputs

Progress = Callable[[str, int, int], None]  # what is being done, how much of it, and of how much


def run_replay(
    batches: Iterable[pl.DataFrame],
    skipped: MutableMapping[str, int],
    settings: Settings,
    out: Path,
    on_progress: Progress = lambda task, done, total: None,
    say: Callable[[str], None] = lambda sentence: None,
    on_uses: Callable[[pl.DataFrame], None] | None = None,
) -> None:
    """Leave the state and the output files in `out`. With no word to watch, discover some.

    `skipped` is read once the batches have ended. `on_progress` follows the work, and
    `say` is told what was decided for the user.
    """
    settings = replace(settings, discover=settings.discover or not settings.watch)
    settings, batches = with_language(settings, within_period(batches, settings, skipped), say)
    lexicon = PolarityInputs(
        settings
    ).lexicon  # a mistake in its files must not wait for a long read
    # Before the thread starts: this imports much of numba and SciPy, which two threads must not.
    matcher = Matcher(settings.watch, settings.language)
    with threadpool_limits(1, "blas"), staging(out) as scratch, ThreadPoolExecutor(1) as meanwhile:
        loading = meanwhile.submit(_load, settings, lexicon)
        memory = Memory(settings.seed)
        remember = memory.add if settings.discover else lambda messages: None
        gathered = gather(batches, skipped, matcher, settings, scratch, remember)
        for note in gathered.notes:
            say(note)
        resources = loading.result()
        from wordtide.stream.replay.playing import play

        settings = replace(settings, slice=str(gathered.width))
        if settings.discover:
            _discover(memory, gathered, settings, resources, scratch, on_progress)
        play(gathered, settings, resources, scratch, partial(on_progress, "Tracking"), on_uses)


def _discover(
    memory: Memory,
    gathered: Gathered,
    settings: Settings,
    resources: Resources,
    scratch: Path,
    on_progress: Progress,
) -> None:
    from wordtide.stream.discovery.finite import discover, find_leads

    on_progress("Screening", 0, 1)
    usual = pl.col("time").is_between(*gathered.span)
    leads = find_leads(memory.messages().filter(usual), settings, resources.language)
    discover(leads, settings, resources, scratch, partial(on_progress, "Testing words"))


def _load(settings: Settings, lexicon: Mapping[str, float]) -> Resources:
    """Import the engine and load its models while the input is being read."""
    import wordtide.stream.replay.playing  # noqa: F401
    from wordtide.stream.tracking.preloading import preload

    resources = settings.resources()
    preload(resources, lexicon, settings.embeddings)
    return resources
