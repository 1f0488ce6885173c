"""`wordtide compare`."""

from collections.abc import Iterator, Mapping, Sequence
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
from wordtide.stream.settings import Settings

if TYPE_CHECKING:
    from wordtide.stream.comparison.run import Comparison

OVER_TIME = "slice", "window", "background", "probes", "every_use", "keep_field"


@command()
@files_argument
@click.option("--split", metavar="DATE", help="Compare the messages before this date and from it.")
@click.option("--groups", metavar="A,B", help="Compare these two values of --group-field.")
@out_option(default="wordtide-comparison")
@setting_options(without=DAEMON_ONLY + OVER_TIME)
def compare(
    files: Sequence[Path], split: str | None, groups: str | None, out: Path, **values: Any
) -> None:
    """Show which words two periods or two groups use differently, or how they use yours."""
    settings = settings_from(values, Settings)
    from wordtide.stream.comparison.run import run_comparison
    from wordtide.stream.comparison.sides import Sides

    sides = Sides(settings, split, [name.strip() for name in groups.split(",")] if groups else ())
    with reading(files, sides.field_choice()) as (batches, skipped), progress() as on_progress:
        result = run_comparison(batches, skipped, sides, settings, out, on_progress, click.echo)
    click.echo("\n".join([*_summary(result, skipped), f"Report: {out / 'report.html'}"]))


def _summary(result: "Comparison", skipped: Mapping[str, int]) -> Iterator[str]:
    from wordtide.stream.outputs.wording import counted
    from wordtide.stream.replay.summary import first_lines, skipped_lines

    sizes = zip(result.sides, result.messages, strict=True)
    first, second = (f"{name} ({counted(count, 'message')})" for name, count in sizes)
    yield f"Compared {first} with {second}."
    yield from skipped_lines(skipped)
    lines = [
        f"{word}: {status if change is None else f'change {change:.2f}'}"
        for word, change, status in result.words["word", "change", "status"].iter_rows()
    ]
    yield from first_lines(lines, "words.csv") if lines else ["No word differs beyond chance."]
