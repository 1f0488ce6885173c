"""A whole replay: read, track, write."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.replay.folder import staging
from wordtide.stream.replay.gathering import gather
from wordtide.stream.replay.language import with_language
from wordtide.stream.replay.period import within_period
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.tracking.polarity_inputs import PolarityInputs


def run_replay(
    batches: Iterable[pl.DataFrame],
    skipped: MutableMapping[str, int],
    settings: Settings,
    out: Path,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    say: Callable[[str], None] = lambda sentence: None,
    on_uses: Callable[[pl.DataFrame], None] | None = None,
) -> None:
    """Leave the state and the output files in `out`.

    `skipped` is read once the batches have ended. `on_progress` follows the tracking, and
    `say` is told what was decided for the user.
    """
    settings.require_words()
    settings, batches = with_language(settings, within_period(batches, settings, skipped), say)
    lexicon = PolarityInputs(
        settings
    ).lexicon  # a mistake in its files must not wait for a long read
    # Before the thread starts: this imports much of numba and SciPy, which two threads must not.
    matcher = Matcher(settings.watch, settings.language)
    with threadpool_limits(1, "blas"), staging(out) as scratch, ThreadPoolExecutor(1) as meanwhile:
        loading = meanwhile.submit(_load, settings, lexicon)
        gathered = gather(batches, skipped, matcher, settings, scratch)
        for note in gathered.notes:
            say(note)
        resources = loading.result()
        from wordtide.stream.replay.playing import play

        settings = replace(settings, slice=str(gathered.width))
        play(gathered, settings, resources, scratch, on_progress, on_uses)


def _load(settings: Settings, lexicon: Mapping[str, float]) -> Resources:
    """Import the engine and load its models while the input is being read."""
    import wordtide.stream.replay.playing  # noqa: F401
    from wordtide.stream.tracking.preloading import preload

    resources = settings.resources()
    preload(resources, lexicon, settings.embeddings)
    return resources
