"""What /metrics answers. The figures of many words come from a snapshot, so no scrape waits."""

import gzip
import threading
import time
from collections.abc import Callable

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, ProcessCollector, generate_latest
from prometheus_client.registry import Collector

from wordtide.stream.outputs.metrics import ServiceMetrics, WordCollector
from wordtide.stream.store.views import Views

QUICK_SECONDS = 0.03  # of CPU; what takes no longer is rendered afresh for each scrape
OLDEST_SECONDS = 150  # above the longest scrape interval that Prometheus can use


class Snapshot:
    """A slow rendering is done in the background, for the scrape after the one that asks."""

    def __init__(self, render: Callable[[], bytes]) -> None:
        self._render, self._rendering = render, threading.Lock()
        self._text, self._at, self._cost = b"", 0.0, 0.0

    def text(self) -> bytes:
        if self._cost <= QUICK_SECONDS or time.monotonic() - self._at > OLDEST_SECONDS:
            self.refresh()
        elif not self._rendering.locked():
            threading.Thread(target=self.refresh, name="metrics", daemon=True).start()
        return self._text

    def refresh(self) -> None:
        with self._rendering:
            at, started = time.monotonic(), time.thread_time()
            self._text = self._render()
            self._at, self._cost = at, time.thread_time() - started


class Exposition:
    """A router has no views and so no word metrics; `wordtide serve` has no service."""

    def __init__(self, views: Views | None, service: ServiceMetrics | None = None) -> None:
        self._live: list[Collector] = [ProcessCollector(registry=None), service] if service else []
        words = views and WordCollector(views, lambda word: not service or service.owns(word))
        self._words = Snapshot(lambda: generate_latest(words) if words else b"")

    def answer(self, gzipped: bool = False) -> tuple[bytes, dict[str, str]]:
        """The body and its headers."""
        text = b"".join([*map(generate_latest, self._live), self._words.text()])
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        if gzipped:
            return gzip.compress(text, 1), headers | {"Content-Encoding": "gzip"}
        return text, headers
