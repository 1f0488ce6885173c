"""`wordtide replay` and `wordtide demo`."""

from collections.abc import Iterable, MutableMapping, Sequence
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
from wordtide.stream.cli.progress import progress, reading
from wordtide.stream.cli.state import opened
from wordtide.stream.settings import Settings

if TYPE_CHECKING:
    import polars as pl

DEMO = Settings(watch=("energy", "union"), slice="10y", discover=True, candidates=20)


@command()
@files_argument
@out_option(default="wordtide-out")
@setting_options(without=DAEMON_ONLY)
def replay(files: Sequence[Path], out: Path, **values: Any) -> None:
    """Report on the words that change in files or folders, or on those that you watch."""
    settings = settings_from(values, Settings)
    with reading(files, settings.field_choice()) as (batches, skipped):
        _replay(batches, skipped, settings, out)


@command()
@out_option(default="wordtide-demo")
def demo(out: Path) -> None:
    """Replay the State of the Union addresses, from 1790 on."""
    from wordtide.stream.replay.demo import sentences
    from wordtide.stream.sources.files import read_table

    table = sentences()
    click.echo("Looking for words that change in the State of the Union, decade by decade,")
    click.echo(f"and watching {', '.join(DEMO.watch)}.")
    _replay(read_table(table, DEMO.field_choice()), {}, DEMO, out)


def _replay(
    batches: Iterable["pl.DataFrame"],
    skipped: MutableMapping[str, int],
    settings: Settings,
    out: Path,
) -> None:
    from wordtide.stream.replay.run import run_replay

    with progress() as on_progress:
        run_replay(batches, skipped, settings, out, on_progress, click.echo)
    from wordtide.stream.replay.summary import summary

    with opened(out) as views:
        if not settings.slice:
            click.echo(f"Chose slices of {views.width} to suit the data; --slice sets another.")
        click.echo("\n".join(summary(views, out)))
