"""`wordtide replay` and `wordtide demo`."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wordtide.stream.cli.options import (
    DAEMON_ONLY,
    command,
    files_argument,
    out_option,
    setting_options,
    settings_from,
)
from wordtide.stream.settings import Settings
from wordtide.stream.sources.ahead import read_ahead

if TYPE_CHECKING:
    import polars as pl

BATCHES_AHEAD = 32  # so that reading goes on while the rest of the program is imported
DEMO = Settings(watch=("energy", "power", "security", "climate", "program", "union"), slice="10y")


@command()
@files_argument
@out_option(default="wordtide-out")
@setting_options(without=DAEMON_ONLY)
def replay(files: Sequence[Path], out: Path, **values: Any) -> None:
    """Report on the watched words in files or folders. Rows may be in any order."""
    settings = settings_from(values, Settings)
    settings.require_words()
    from tqdm import tqdm

    from wordtide.stream.sources.files import Skipped, read_files

    def read() -> Iterator["pl.DataFrame"]:
        with _progress("Reading", unit="B") as on_progress:
            yield from read_files(files, choice, on_progress, tqdm.write, skipped.add)

    choice, skipped = settings.field_choice(), Skipped()
    with read_ahead(read(), BATCHES_AHEAD) as batches:
        _replay(batches, skipped, settings, out)


@command()
@out_option(default="wordtide-demo")
def demo(out: Path) -> None:
    """Replay the State of the Union addresses, from 1790 on."""
    from wordtide.stream.replay.demo import sentences
    from wordtide.stream.sources.files import read_table

    table = sentences()
    click.echo(f"Watching {', '.join(DEMO.watch)} in the State of the Union, decade by decade.")
    _replay(read_table(table, DEMO.field_choice()), {}, DEMO, out)


def _replay(
    batches: Iterator["pl.DataFrame"], skipped: Mapping[str, int], settings: Settings, out: Path
) -> None:
    from wordtide.stream.replay.run import run_replay

    with _progress("Tracking", unit=" uses") as on_progress:
        run_replay(batches, skipped, settings, out, on_progress, click.echo)
    from wordtide.stream.replay.summary import summary
    from wordtide.stream.store.store import Store
    from wordtide.stream.store.views import Views

    with Store(out) as store:
        views = Views(store)
        if not settings.slice:
            click.echo(f"Chose slices of {views.width} to suit the data; --slice sets another.")
        click.echo("\n".join(summary(views, out)))


@contextmanager
def _progress(title: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """A bar that appears with its first report, and only on a terminal."""
    from tqdm import tqdm

    bar: Any = None

    def report(done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            hidden = not sys.stderr.isatty()
            bar = tqdm(None, title, total, leave=False, unit=unit, unit_scale=True, disable=hidden)
        bar.update(done - bar.n)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()
