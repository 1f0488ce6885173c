"""Progress bars for the commands that read files to their end."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordtide.stream.sources.ahead import read_ahead

if TYPE_CHECKING:
    import polars as pl

    from wordtide.stream.sources.fields.choice import FieldChoice
    from wordtide.stream.sources.files import Skipped

BATCHES_AHEAD = 32  # so that reading goes on while the rest of the program is imported


@contextmanager
def reading(
    files: Sequence[Path], choice: "FieldChoice"
) -> Iterator[tuple[Iterator["pl.DataFrame"], "Skipped"]]:
    """The files' messages, and the count of records that were none."""
    from tqdm import tqdm

    from wordtide.stream.sources.files import Skipped, read_files

    def read() -> Iterator["pl.DataFrame"]:
        with progress(unit="B") as report:
            yield from read_files(
                files, choice, partial(report, "Reading"), tqdm.write, skipped.add
            )

    skipped = Skipped()
    with read_ahead(read(), BATCHES_AHEAD) as batches:
        yield batches, skipped


@contextmanager
def progress(unit: str = "") -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each task in turn. It appears with its first report, and only on a terminal."""
    from tqdm import tqdm

    bars: dict[str, Any] = {}

    def close() -> None:
        for bar in bars.values():
            bar.close()

    def report(task: str, done: int, total: int) -> None:
        if task not in bars:
            close()
            style = {
                "unit": unit,
                "unit_scale": total >= 10_000,
                "disable": not sys.stderr.isatty(),
            }
            bars[task] = tqdm(None, task, total, leave=False, **style)
        bars[task].update(done - bars[task].n)

    try:
        yield report
    finally:
        close()
