"""Commands that act on alerts. All work while a daemon runs."""

from typing import Any

import click

from wordtide.stream.cli.options import command, state_option
from wordtide.stream.cli.state import flag_only, opened, period_options
from wordtide.stream.settings import microseconds


@command("list")
@click.argument("word", required=False)
@period_options
@state_option
def list_alerts(word: str | None, since: str | None, until: str | None, state: str) -> None:
    """Show the alerts, or those of WORD, oldest first and each with its id."""
    from wordtide.stream.outputs import wording

    with opened(state, since, until) as views:
        if word is not None:
            views.require(word)
        events, calendar = views.events(word), wording.Calendar(views.width)
        judged = wording.judged(views.verdicts(word))
    for event in reversed(events):
        standing = event.verdict or ("muted" if event.muted else "")
        news = f"{event.word or wording.STREAM}: {wording.headline(event).lower()}"
        cells = event.id, calendar.slice(event.slice), news, wording.synopsis(event)
        click.echo("  ".join(filter(None, [*cells, standing and f"[{standing}]"])))
    click.echo(f"{wording.counted(len(events), 'alert')}{judged and '; '}{judged}.")


@command()
@click.argument("id")
@click.argument("verdict", type=click.Choice(["right", "wrong", "none"]))
@state_option
def mark(id: str, verdict: Any, state: str) -> None:
    """Judge the alert with this ID. One marked wrong does not come back."""
    from wordtide.stream.store.curation import judge_event

    with opened(state) as views:
        judge_event(views.store.database, id, None if verdict == "none" else verdict)
    click.echo(f"Alert {id} is {'no longer marked' if verdict == 'none' else f'marked {verdict}'}.")


@command()
@click.argument("word")
@flag_only("--for", "duration", default="1d", metavar="DURATION", help="How long, from now.")
@flag_only("--undo", is_flag=True, help="Let the word alert again.")
@state_option
def mute(word: str, duration: str, undo: bool, state: str) -> None:
    """Send no alerts about WORD for a while. They are still recorded."""
    from wordtide.stream.store.curation import mute_word

    with opened(state) as views:
        mute_word(views.store.database, word, None if undo else microseconds(duration))
    click.echo(f"{word} is {'no longer muted' if undo else f'muted for {duration}'}.")


alert = click.Group(
    "alert", commands=[list_alerts, mark, mute], help="List and judge alerts, or mute a word."
)
