"""Commands that question or correct stored state. All work while a daemon runs."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from wordtide.stream.cli.options import command, state_option
from wordtide.stream.cli.state import flag_only, opened
from wordtide.stream.errors import SettingsError

if TYPE_CHECKING:
    from wordtide.stream.store.summaries import Sense
    from wordtide.stream.store.views import Views


@command()
@click.argument("word")
@click.argument("sentence")
@state_option
def explain(word: str, sentence: str, state: str) -> None:
    """Show the sense and polarity of WORD in SENTENCE. Nothing is learned from it."""
    from wordtide.stream.tracking import explanation

    found = explanation.explain(state, word, sentence)
    click.echo(f"sense: {_described(found.sense) if found.sense else 'not enough data'}")
    polarity = "none in this language" if found.polarity is None else f"{found.polarity:+.2f}"
    click.echo(f"polarity: {polarity}")


@command("list")
@click.argument("word")
@state_option
def list_senses(word: str, state: str) -> None:
    """Show the senses of WORD."""
    with opened(state) as views:
        click.echo("\n".join(map(_described, _senses(views, word))) or "not enough data")


@command()
@click.argument("word")
@click.argument("sense")
@click.argument("name")
@state_option
def name(word: str, sense: str, name: str, state: str) -> None:
    """Give a sense a name. An empty NAME removes it."""
    from wordtide.stream.store.curation import name_sense

    with opened(state) as views:
        number = sense_number(views, word, sense)
        name_sense(views.store.database, word, number, name)
    click.echo(f"Sense {number} of {word} is now {f'called {name}' if name else 'unnamed'}.")


@command()
@click.argument("word")
@click.argument("keep")
@click.argument("drop")
@state_option
def merge(word: str, keep: str, drop: str, state: str) -> None:
    """Make sense DROP part of sense KEEP. This cannot be undone."""
    from wordtide.stream.store.curation import merge_senses

    with opened(state) as views:
        kept, dropped = sense_number(views, word, keep), sense_number(views, word, drop)
        merge_senses(views.store.database, word, kept, dropped)
    click.echo(f"Sense {dropped} of {word} is now part of sense {kept}.")


@command()
@click.argument("word")
@click.argument("sense")
@flag_only("--undo", is_flag=True, help="Let the sense alert again.")
@state_option
def mute(word: str, sense: str, undo: bool, state: str) -> None:
    """Stop a sense's alerts. It is still tracked."""
    from wordtide.stream.store.curation import mute_sense

    with opened(state) as views:
        number = sense_number(views, word, sense)
        mute_sense(views.store.database, word, number, muted=not undo)
    click.echo(f"Sense {number} of {word} is {'no longer' if undo else 'now'} muted.")


@command()
@click.argument("word")
@click.argument("name")
@click.argument("sentences", nargs=-1)
@flag_only("--undo", is_flag=True, help="Remove the seed called NAME.")
@state_option
def seed(word: str, name: str, sentences: Sequence[str], undo: bool, state: str) -> None:
    """Look for a sense of WORD, called NAME, that is used as in the SENTENCES."""
    from wordtide.stream.store.curation import seed_sense
    from wordtide.stream.tracking import seeding

    with opened(state) as views:
        if undo:
            seed_sense(views.store.database, word, name, [])
            click.echo(f"The seed {name} of {word} is removed.")
        else:
            seeding.seed(views.store, word, name, sentences)
            click.echo(f"Seeded {name}. It counts from the next slice, or the next replay.")


sense = click.Group(
    "sense",
    commands=[list_senses, name, merge, mute, seed],
    help="List, name, merge, mute or seed senses. Give one by number, name or keyword.",
)


@command()
@flag_only("--id", multiple=True, metavar="ID", help="A message to erase; may be repeated.")
@flag_only("--author", multiple=True, metavar="NAME", help="An author whose messages to erase.")
@state_option
def forget(id: Sequence[str], author: Sequence[str], state: str) -> None:
    """Erase stored text by message id or author."""
    from wordtide.stream.tracking import forgetting

    if not (id or author) or not all([*id, *author]):
        raise click.UsageError("say what to erase, with --id or --author")
    with opened(state) as views:
        erased = forgetting.forget(views.store, id, author)
    click.echo(f"Erased {erased} stored texts. Files already exported still hold theirs.")


def _senses(views: "Views", word: str) -> list["Sense"]:
    history = views.history(views.require(word))
    return history.senses if history else []


def sense_number(views: "Views", word: str, given: str) -> int:
    """The sense that a number, a name or a keyword stands for."""
    senses = _senses(views, word)
    if re.fullmatch("[0-9]{1,9}", given):
        return int(given)
    named = [sense for sense in senses if sense.name == given]
    fitting = named or [sense for sense in senses if given.lower() in sense.keywords]
    if len(fitting) == 1:
        return fitting[0].id
    listed = "".join(f"\n  {_described(sense)}" for sense in fitting or senses)
    problem = "more than one sense" if fitting else "no sense"
    raise SettingsError(f"{given!r} fits {problem} of {word!r}; give its number{listed}")


def _described(sense: "Sense") -> str:
    from wordtide.stream.outputs.wording import used_like

    name = f' "{sense.name}"' if sense.name else ""
    stage = f"{sense.stage}, muted" if sense.muted else sense.stage
    facts = filter(None, [stage, ", ".join(sense.keywords), used_like(sense.substitutes)])
    return f"{sense.id}{name} ({'; '.join(facts)})"
