"""The HTTP server: pages, /metrics, /healthz and /readyz, on background threads."""

import logging
import secrets
import socket
import threading
from ipaddress import ip_address
from typing import Any, Protocol
from urllib.parse import urlencode, urlsplit

from flask import Flask, Response, request
from waitress import wasyncore
from waitress.server import create_server

from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.outputs.exposition import Exposition
from wordtide.stream.store.views import Views
from wordtide.stream.web.editing import Token
from wordtide.stream.web.site import Site

LARGEST_FORM = 1 << 17  # bytes: room for a seed's sentences in any script


class Health(Protocol):
    """Each check returns None if all is well, or else the reason."""

    def live(self) -> str | None: ...

    def ready(self) -> str | None: ...

    def problems(self) -> list[str]:
        """The causes in full, for the overview."""


class StateHealth:
    """The health of a process that only reads the state."""

    def __init__(self, views: Views) -> None:
        self._views = views

    def live(self) -> None:
        return None

    def ready(self) -> str | None:
        try:
            self._views.counts()
        except StateError:
            return "waiting for the store"
        return None

    def problems(self) -> list[str]:
        return []


class Server:
    """A WSGI application being served, until `stop`."""

    def __init__(self, app: Flask, listener: socket.socket) -> None:
        self.port: int = listener.getsockname()[1]
        self.editing_link: str | None = None  # opens the pages with the right to make changes
        self._channels: dict[int, Any] = {}
        self._server: Any = create_server(
            app,
            map=self._channels,
            sockets=[listener],
            threads=8,
            max_request_body_size=LARGEST_FORM,
            asyncore_use_poll=True,
            ident="wordtide",
        )
        self._thread = threading.Thread(target=self._server.run, name="http", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._server.task_dispatcher.shutdown()
        # The loop ends when it has no channels left, and only its own thread may close them.
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
        self._thread.join()


def serve(
    address: str,
    views: Views | None,
    metrics: Exposition,
    health: Health,
    public_url: str | None = None,
    token: str | None = None,
) -> Server:
    """Listen on HOST:PORT. Without views, as in a router, there are no pages."""
    listener, token = _listen(address), token or secrets.token_urlsafe(24)
    app = Flask(__name__, static_folder=None)
    app.add_url_rule(
        "/metrics", "metrics", lambda: metrics.answer(request.accept_encodings["gzip"] > 0)
    )
    app.add_url_rule("/healthz", "healthz", lambda: _verdict(health.live()))
    app.add_url_rule("/readyz", "readyz", lambda: _verdict(health.ready()))
    if views:
        hosts = _page_hosts(listener, public_url)
        site = Site(views, hosts, Token(token, public_url), health.problems)
        app.register_blueprint(site.blueprint())
    # A browser's burst of requests is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = Server(app, listener)
    if views:
        home = public_url or f"http://{address.rpartition(':')[0]}:{server.port}"
        server.editing_link = f"{home.rstrip('/')}/?{urlencode({'token': token})}"
    return server


def serve_state(
    address: str, views: Views, public_url: str | None = None, token: str | None = None
) -> Server:
    """Serve with no daemon behind, and so no figures about a service."""
    return serve(address, views, Exposition(views), StateHealth(views), public_url, token)


def _listen(address: str) -> socket.socket:
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or parts.port is None:
            raise ValueError("expected HOST:PORT, such as 127.0.0.1:9464")
        family = socket.AF_INET6 if ":" in parts.hostname else socket.AF_INET
        return socket.create_server((parts.hostname, parts.port), family=family)
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot listen on {address}: {error}. Change --listen.") from None


def _page_hosts(listener: socket.socket, public_url: str | None) -> set[str] | None:
    """On loopback, a web site must not read the pages by pointing its own name at this machine."""
    own = listener.getsockname()[0]
    if not ip_address(own).is_loopback:
        return None
    return {own, "localhost", "127.0.0.1", "::1", urlsplit(public_url or "").hostname or own}


def _verdict(problem: str | None) -> Response:
    return Response(f"{problem or 'ok'}\n", 503 if problem else 200, mimetype="text/plain")
