"""`wordtide reset`: the way back for a word that was set aside."""

import click

from wordtide.stream.cli.options import command, state_option
from wordtide.stream.cli.state import opened


@command()
@click.argument("word")
@state_option
def reset(word: str, state: str) -> None:
    """Start a damaged model of WORD afresh. Its senses and their alerts go with a sense model."""
    from wordtide.stream.tracking import resetting

    with opened(state) as views:
        parts = resetting.reset(views.store, word)
    click.echo(f"The {' and '.join(parts)} of {word} will be learned afresh.")
