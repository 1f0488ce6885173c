"""`wordtide serve`: the live pages, from stored state alone."""

import signal
import threading

import click

from wordtide.stream.cli.options import command, setting_options, state_option
from wordtide.stream.cli.state import opened
from wordtide.stream.daemon.settings import RunSettings


@command()
@state_option
@setting_options(RunSettings, only=("listen", "public_url", "token"))
def serve(state: str, listen: str, public_url: str | None, token: str | None) -> None:
    """Serve the pages from stored state. A daemon may be running."""
    from wordtide.stream.web.server import serve_state

    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with opened(state) as views:
        server = serve_state(listen, views, public_url, token)
        click.echo(f"Serving http://{listen.rpartition(':')[0]}:{server.port}/ until Ctrl-C.")
        click.echo(f"To judge alerts and edit senses too, open {server.editing_link}")
        stopping.wait()
        server.stop()
