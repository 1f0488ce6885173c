"""What the commands on stored state share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wordtide.stream.cli.options import setting_options

if TYPE_CHECKING:
    from wordtide.stream.store.views import Views

period_options = setting_options(only=("since", "until"))
# What to erase or undo is said each time, never by a file or a variable.
flag_only = partial(click.option, allow_from_autoenv=False)


@contextmanager
def opened(
    state: str | Path, since: str | None = None, until: str | None = None
) -> Iterator["Views"]:
    from wordtide.stream.store.period import Period
    from wordtide.stream.store.store import Store
    from wordtide.stream.store.views import Views

    with Store(state) as store:
        yield Views(store, Period.parse(since, until))
