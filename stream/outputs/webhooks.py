"""Deliver alerts from the store's outbox to webhooks, at least once each."""

import hashlib
import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx2
import structlog

from wordtide.stream.errors import SettingsError
from wordtide.stream.outputs.metrics import ServiceMetrics
from wordtide.stream.outputs.slack import slack_message
from wordtide.stream.outputs.wording import word_link
from wordtide.stream.records import wall_clock
from wordtide.stream.store.outbox import Delivery, Outbox
from wordtide.stream.store.views import Event

TIMEOUT_SECONDS = 10
LEASE_SECONDS = 60  # longer than an attempt, so that no other worker sends the same alert
LONGEST_WAIT_SECONDS = 900
POLL_SECONDS = 1.0

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Target:
    """A webhook. Its URL is a secret, so the store, logs and metrics know it only by `key`."""

    url: str = field(repr=False)
    slack: bool = False

    def __post_init__(self) -> None:
        try:
            url = httpx2.URL(self.url)
            usable = url.scheme in ("http", "https") and bool(url.host)
        except (httpx2.InvalidURL, ValueError):
            usable = False
        if not usable:
            raise SettingsError("a webhook must be a URL that begins with http:// or https://")

    @property
    def key(self) -> str:
        digest = hashlib.sha256(self.url.encode()).hexdigest()[:10]
        return f"{'slack' if self.slack else 'json'}-{digest}"


class Deliverer:
    """One thread for each target, so that a dead one holds up nothing else."""

    def __init__(
        self,
        outbox: Outbox,
        targets: Sequence[Target],
        service: ServiceMetrics,
        public_url: str | None = None,
    ) -> None:
        self._outbox, self._service, self._public_url = outbox, service, public_url
        self._keys = [target.key for target in targets]
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._drain, args=[target], name=target.key, daemon=True)
            for target in dict.fromkeys(targets)
        ]

    def start(self) -> None:
        for name in ("httpx2", "httpcore2"):  # below this level they log each URL
            logging.getLogger(name).setLevel(logging.WARNING)
        for thread in self._threads:
            self._service.delivery_failures.labels(thread.name)  # a series that starts at 0
            log.info("delivering alerts", target=thread.name)
            thread.start()

    def stop(self) -> None:
        """An attempt that is still under way after a moment is made again when its lease ends."""
        self._stopping.set()
        deadline = time.monotonic() + 2
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(deadline - time.monotonic())

    def _drain(self, target: Target) -> None:
        while not self._stopping.is_set():
            delivery = None
            try:
                pending = self._outbox.pending()
                self._service.deliveries_pending = {key: pending.get(key, 0) for key in self._keys}
                if delivery := self._outbox.claim(target.key, wall_clock(), LEASE_SECONDS * 10**6):
                    self._attempt(target, delivery)
            except Exception as error:  # the thread must outlive any fault of the store
                log.warning("outbox unavailable", target=target.key, error=type(error).__name__)
            if not delivery:
                self._stopping.wait(POLL_SECONDS)

    def _attempt(self, target: Target, delivery: Delivery) -> None:
        event = delivery.event
        problem = None if event.muted else _post(target.url, event.id, self._body(target, event))
        if problem is None:
            self._outbox.delivered(event.id, target.key)
            return
        wait = min(2**delivery.attempts, LONGEST_WAIT_SECONDS)
        self._service.delivery_failures.labels(target.key).inc()
        log.warning("delivery failed", target=target.key, id=event.id, cause=problem, retry_in=wait)
        self._outbox.retry(event.id, target.key, wall_clock() + wait * 10**6)

    def _body(self, target: Target, event: Event) -> dict[str, Any]:
        page = self._public_url and f"{self._public_url.rstrip('/')}/{word_link(event.word)}"
        return slack_message(event, page) if target.slack else event.as_json() | {"url": page}


def _post(url: str, event_id: str, body: dict[str, Any]) -> str | None:
    """What went wrong, if anything. An error's own words may quote the URL, so they stay out."""
    headers = {"Idempotency-Key": event_id, "User-Agent": "wordtide"}
    try:
        # Streamed, so that the reply's body is never read, however long it is.
        with httpx2.stream(
            "POST", url, json=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            return None if reply.is_success else f"HTTP {reply.status_code}"
    except Exception as error:
        return type(error).__name__
