"""`wordtide export` and `wordtide citations`: stored state to files."""

from pathlib import Path

import click

from wordtide.stream.cli.curate import sense_number
from wordtide.stream.cli.options import command, out_option, state_option
from wordtide.stream.cli.state import opened, period_options


@command()
@state_option
@out_option(required=True)
@period_options
@click.option("--openmetrics", is_flag=True, help="Also write metrics.om, to backfill Prometheus.")
def export(state: str, out: Path, since: str | None, until: str | None, openmetrics: bool) -> None:
    """Write the report and data files from stored state. A daemon may be running."""
    from wordtide.stream.outputs import exports
    from wordtide.stream.web.report import write_report

    with opened(state, since, until) as views:
        exports.export(views, out, write_report, openmetrics)
    click.echo(f"Report: {out / 'report.html'}")


@command()
@click.argument("word")
@click.argument("sense", required=False)
@state_option
@period_options
def citations(
    word: str, sense: str | None, state: str, since: str | None, until: str | None
) -> None:
    """Print the stored uses of WORD, or of one SENSE, as CSV with their text."""
    from wordtide.stream.outputs.tables import csv_text, with_iso_time

    with opened(state, since, until) as views:
        views.require(word)
        number = None if sense is None else sense_number(views, word, sense)
        table = with_iso_time(views.citations(word, number))
    click.echo(csv_text(table).encode(), nl=False)
