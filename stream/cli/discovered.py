"""`wordtide discovered`: what to do with the words that a daemon found. It may be running."""

from typing import TYPE_CHECKING

import click

from wordtide.stream.cli.options import command, state_option
from wordtide.stream.cli.state import opened

if TYPE_CHECKING:
    from wordtide.stream.store.discoveries import Choice


@command("list")
@state_option
def list_words(state: str) -> None:
    """Show the discovered words, strongest first, and those that you watch or ignore."""
    from wordtide.stream.store.discoveries import chosen, listed_facts

    with opened(state) as views:
        store = views.store
        lines = [f"{word}\t{facts.kind}\t{facts.score:.2f}" for word, facts in listed_facts(store)]
        lines += [f"{word}\twatched" for word in chosen(store, "watch")]
        lines += [f"{word}\tignored" for word in chosen(store, "ignore")]
    click.echo("\n".join(lines) or "No word has been discovered.")


@command()
@click.argument("word")
@state_option
def watch(word: str, state: str) -> None:
    """Move a discovered word to the watch list."""
    _choose(state, word, "watch", "is watched from now on")


@command()
@click.argument("word")
@state_option
def ignore(word: str, state: str) -> None:
    """Never discover WORD again."""
    _choose(state, word, "ignore", "will not be discovered again")


@command()
@click.argument("word")
@state_option
def undo(word: str, state: str) -> None:
    """Take back a watch or an ignore."""
    _choose(state, word, None, "is left to discovery again")


def _choose(state: str, word: str, choice: "Choice | None", outcome: str) -> None:
    from wordtide.stream.store.discoveries import choose

    with opened(state) as views:
        choose(views.store, word, choice)
    click.echo(f"{word} {outcome}.")


discovered = click.Group(
    "discovered",
    commands=[list_words, watch, ignore, undo],
    help="List, watch or ignore the words that were discovered.",
)
