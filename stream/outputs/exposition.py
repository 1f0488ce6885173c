"""What /metrics answers. The figures of many words come from a snapshot, so no scrape waits."""

import gzip
import threading
import time
from collections.abc import Callable

from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.registry import Collector

from wordtide.stream.outputs.metrics import ServiceMetrics, WordCollector
from wordtide.stream.store.views import Views

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
QUICK_BYTES = 100_000  # about 100 words; no more than this is rendered afresh for each scrape
OLDEST_SECONDS = 150  # above the longest scrape interval that Prometheus can use


class Snapshot:
    """A slow rendering is done in the background, for the scrape after the one that asks."""

    def __init__(self, render: Callable[[], bytes]) -> None:
        self._render, self._rendering = render, threading.Lock()
        self._text, self._at = b"", 0.0

    def text(self) -> bytes:
        if len(self._text) <= QUICK_BYTES or time.monotonic() - self._at > OLDEST_SECONDS:
            self.refresh()
        elif not self._rendering.locked():
            threading.Thread(target=self.refresh, name="metrics", daemon=True).start()
        return self._text

    def refresh(self) -> None:
        with self._rendering:
            self._at, self._text = time.monotonic(), self._render()


class Exposition:
    """A router has no views and so no word metrics; `wordtide serve` has no service."""

    def __init__(self, views: Views | None, service: ServiceMetrics | None = None) -> None:
        self._live: list[Collector] = [ProcessCollector(registry=None), service] if service else []
        words = views and WordCollector(views, lambda word: not service or service.owns(word))
        self._words = Snapshot(lambda: generate_latest(words) if words else b"")

    def answer(self, gzipped: bool = False) -> tuple[bytes, dict[str, str]]:
        """The body and its headers."""
        text = b"".join([*map(generate_latest, self._live), self._words.text()])
        headers = {"Content-Type": CONTENT_TYPE}
        if gzipped:
            return gzip.compress(text, 1), headers | {"Content-Encoding": "gzip"}
        return text, headers
