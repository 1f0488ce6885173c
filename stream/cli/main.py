"""The `wordtide` command. Subcommands import their machinery only once they run."""

import atexit
import gc
import io
import os
import re
import sys
from pathlib import Path
from typing import Any

import click

from wordtide.stream.cli.alerts import alert
from wordtide.stream.cli.compare import compare
from wordtide.stream.cli.curate import explain, forget, sense
from wordtide.stream.cli.discovered import discovered
from wordtide.stream.cli.export import citations, export
from wordtide.stream.cli.preview import preview
from wordtide.stream.cli.replay import demo, replay
from wordtide.stream.cli.reset import reset
from wordtide.stream.cli.run import run, send_test_alert
from wordtide.stream.cli.serve import serve
from wordtide.stream.errors import WordtideError


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        variables = {
            name: text for name, text in os.environ.items() if name.startswith("WORDTIDE_")
        }
        for name, text in [*((ascii(os.fsencode(a))[1:], a) for a in args), *variables.items()]:
            # Python keeps bytes that it cannot decode as lone surrogates.
            if re.search("[\\ud800-\\udfff]", text) and not Path(text).is_file():
                raise click.ClickException(f"{name} is not UTF-8; set the terminal to UTF-8")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WordtideError as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=Commands,
    commands=[
        demo,
        preview,
        replay,
        compare,
        run,
        send_test_alert,
        serve,
        export,
        citations,
        explain,
        sense,
        alert,
        discovered,
        forget,
        reset,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="wordtide")
def main() -> None:
    """Tells you when a word you watch gains a new sense or changes polarity."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Words are refitted in parallel, so BLAS need not start threads of its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and results make millions of objects that all live on, so collect less often.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)  # nor once more on the way out
    # A thread that comes back from Polars or numba waits this long for one that runs Python.
    sys.setswitchinterval(0.001)
