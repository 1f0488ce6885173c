"""Deliver alerts from the store's outbox to webhooks, at least once each."""

import logging
import threading
import time
from collections.abc import Sequence

import structlog

from wordtide.stream.outputs.metrics import ServiceMetrics
from wordtide.stream.outputs.slack import slack_digest
from wordtide.stream.outputs.targets import Failure, Target
from wordtide.stream.records import wall_clock
from wordtide.stream.slices import SECOND
from wordtide.stream.store.outbox import Delivery, Outbox

LEASE_SECONDS = 90  # longer than a round of attempts, so that no other worker sends the same alert
LONGEST_WAIT_SECONDS = 900
POLL_SECONDS = 1.0
MOST_APART = 5  # more alerts about a backlog than this reach Slack as one digest
MOST_IN_A_DIGEST = 5000
SETTLE_SECONDS = 5  # catching up is over once this long after its last event has been read
FINISHING_SECONDS = 60

log = structlog.get_logger()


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
        self._predecessors: dict[str, list[str]] = {}
        self._stopping, self._finishing = threading.Event(), False
        self._threads = [
            threading.Thread(target=self._drain, args=[target], name=target.key, daemon=True)
            for target in targets
        ]

    def start(self) -> None:
        for name in ("httpx2", "httpcore2"):  # below this level they log each URL
            logging.getLogger(name).setLevel(logging.WARNING)
        self._predecessors = self._outbox.register(self._keys)
        for thread in self._threads:
            self._service.delivery_failures.labels(thread.name)  # a series that starts at 0
            log.info("delivering alerts", target=thread.name)
            thread.start()

    def finish(self) -> None:
        """The stream has ended, so send what is due. What fails waits for the next start."""
        self._finishing = True
        self._join(FINISHING_SECONDS)

    def stop(self) -> None:
        """An attempt that is still under way after a moment is made again when its lease ends."""
        self._stopping.set()
        self._join(2)

    def _join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(deadline - time.monotonic())

    def _drain(self, target: Target) -> None:
        while not self._stopping.is_set():
            deliveries, finishing = [], self._finishing
            try:
                self._survey()
                if deliveries := self._claim(target):
                    self._attempt(target, deliveries)
            except Exception as error:  # the thread must outlive any fault of the store
                log.warning("outbox unavailable", target=target.key, error=type(error).__name__)
            if finishing and not deliveries:
                return
            self._stopping.wait(0 if deliveries else POLL_SECONDS)

    def _survey(self) -> None:
        """Workers that still have the old URL may go on queueing for it, so look every time."""
        pending = self._outbox.pending()
        for gone in pending:
            if heirs := [key for key in self._keys if gone in self._predecessors[key]]:
                self._outbox.hand_over(gone, heirs)
        self._service.deliveries_pending = {key: pending.get(key, 0) for key in self._keys}

    def _claim(self, target: Target) -> list[Delivery]:
        terms = target.key, wall_clock(), LEASE_SECONDS * SECOND
        if not target.slack:
            return self._outbox.claim(*terms)
        if (fresh := self._outbox.claim(*terms, backlog=False)) or self._is_catching_up(target):
            return fresh
        return self._outbox.claim(*terms, MOST_IN_A_DIGEST, backlog=True)

    def _is_catching_up(self, target: Target) -> bool:
        if self._finishing or not (span := self._outbox.backlog_span(target.key)):
            return False
        is_overdue = wall_clock() - span[0] > LONGEST_WAIT_SECONDS * SECOND
        return not is_overdue and self._service.read_until < span[1] + SETTLE_SECONDS * SECOND

    def _attempt(self, target: Target, deliveries: list[Delivery]) -> None:
        wanted = [one for one in deliveries if target.wants(one.event)]
        self._outbox.delivered(target.key, [d for d in deliveries if not target.wants(d.event)])
        if len(wanted) > MOST_APART:
            digest = slack_digest([one.event for one in wanted], self._public_url)
            self._conclude(target, wanted, target.post(f"digest-{wanted[0].event.id}", digest))
            return
        for place, one in enumerate(wanted):
            failure = target.send(one.event, self._public_url)
            self._conclude(target, wanted[place:] if failure else [one], failure)
            if failure:
                return

    def _conclude(self, target: Target, sent: list[Delivery], failure: Failure | None) -> None:
        if failure is None:
            self._outbox.delivered(target.key, sent)
            return
        wait = max(min(2 ** sent[0].attempts, LONGEST_WAIT_SECONDS), failure.retry_after)
        self._service.delivery_failures.labels(target.key).inc()
        facts = {"target": target.key, "id": sent[0].event.id, "cause": failure.cause}
        log.warning("delivery failed", **facts, retry_in=wait)
        self._outbox.retry(target.key, sent, wall_clock() + int(wait * SECOND))
        if failure.retry_after:  # it speaks of the whole target, not of one alert
            self._outbox.postpone(target.key, wall_clock() + int(failure.retry_after * SECOND))
            self._stopping.wait(failure.retry_after)
