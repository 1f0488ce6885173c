"""`python -m tests.reference` rewrites docs/reference.md's tables from the commands themselves."""

from collections import defaultdict
from pathlib import Path

import click

from wordtide.stream.cli.main import main

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MARK = "<!-- The rest is written by python -m tests.reference -->\n"


def updated(page):
    return page.partition(MARK)[0] + MARK + "\n".join([*_command_table(), *_option_tables(), ""])


def _commands(group=main, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from _commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _command_table():
    yield from ("", "## Commands", "", "| Command | What it does |", "|---|---|")
    for name, command in _commands():
        context = click.Context(command)
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        yield _row(f"`{usage}`", command.help.partition("\n\n")[0])


def _option_tables():
    """Each option once, under the commands that take it."""
    takers, rows = defaultdict(list), defaultdict(list)
    for name, command in _commands():
        for option in command.params:
            if isinstance(option, click.Option) and option.name != "config":
                takers[_option_row(option)].append(name)
    for row, names in takers.items():
        groups = dict.fromkeys(name.split()[0] for name in names)
        rows[tuple(groups if len(names) > 1 else names)].append(row)
    yield from ("", "## Options", "", "| Option | Default | Meaning |", "|---|---|---|")
    for names, some in rows.items():
        yield _row(f"**{', '.join(names)}**", "", "")
        yield from some


def _option_row(option):
    default = option.to_info_dict()["default"]
    names = option.opts + ([] if default is False else option.secondary_opts)
    is_blank = default is False or default in (None, ())
    shown = "" if is_blank else "on" if default is True else str(default)
    return _row(", ".join(f"`{name}`" for name in names), shown, option.help or "")


def _row(*cells):
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
