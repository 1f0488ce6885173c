"""A router matches its share of the topic and sends the uses on. It keeps no state.

It acknowledges a batch only once every shard's envelope is in Kafka, and sends none before the
last is. So after a crash a shard may see a message twice, but never a gap.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from kafka import KafkaProducer
from kafka.errors import KafkaError

from wordtide.stream.daemon.envelopes import seal
from wordtide.stream.daemon.intake import Batch, Intake
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.status import Status
from wordtide.stream.daemon.watching import WatchList
from wordtide.stream.sources.framing import Framing
from wordtide.stream.sources.kafka import KafkaSource
from wordtide.stream.sources.kafka_client import TIMEOUT_MS, connect
from wordtide.stream.sources.polls import NotYetError, Poll

LARGEST_ENVELOPE = 900_000  # brokers accept a megabyte by default
RETRY_SECONDS = 1
REPORT_SECONDS = 5  # a router has no pages, so its problems go to the workers this often
PRODUCER_DEFAULTS = {
    "enable_idempotence": False,  # the workers drop duplicates anyway
    "acks": "all",
    "retries": 0,
    "max_block_ms": TIMEOUT_MS,
}


class Router:
    def __init__(self, settings: RunSettings, status: Status, watch_list: WatchList) -> None:
        self._settings, self._status, self._watch_list = settings, status, watch_list
        self._intake = Intake(settings, Framing(settings.schema_registry))
        self._source = KafkaSource(str(settings.topic), settings.kafka_options(), None, shared=True)
        self._producer: Any = None
        self._shards, self._report_at = 0, 0.0

    def run(self) -> None:
        with closing(self._source):
            while self._persist(self._connect):
                poll = self._source.poll()
                if not self._route(poll):
                    break
                self._source.acknowledge(poll.position(len(poll.values)))
                self._status.metrics.checkpoint_at = time.time()
                self._watch_list.refresh(self._intake.watch)
        if self._producer:
            self._producer.close(TIMEOUT_MS / 1000)

    def _route(self, poll: Poll) -> bool:
        """False if told to stop before all was sent."""
        while not self._status.stopping.is_set():
            try:
                batch = self._intake.digest(poll)
            except NotYetError as error:
                self._status.report("records", str(error))
                self._forward(self._intake.digest(Poll([])))
                self._source.keep_alive()
                self._status.stopping.wait(RETRY_SECONDS)
            else:
                self._status.report("records", None)
                return self._forward(batch)
        return False

    def _forward(self, batch: Batch) -> bool:
        self._status.beat(self._source, self._intake.problems)
        problems = self._status.problems()
        is_due = problems and time.monotonic() > self._report_at
        if not (len(batch) or batch.read_until or is_due):
            return True
        self._report_at = time.monotonic() + REPORT_SECONDS
        parts = pieces(replace(batch, problems=problems), self._shards)
        return all(self._persist(self._send, part) for part in parts)

    def _persist(self, action: Callable[..., None], *arguments: Any) -> bool:
        """Try until it works, or return False once told to stop."""
        while not self._status.stopping.is_set():
            self._status.beat(self._source, {})
            try:
                action(*arguments)
            except KafkaError as error:
                problem = f"The uses topic cannot be written ({type(error).__name__})."
                self._status.report("uses topic", problem)
                self._source.keep_alive()
                self._status.stopping.wait(RETRY_SECONDS)
            else:
                self._status.report("uses topic", None)
                return True
        return False

    def _connect(self) -> None:
        if self._producer is None:
            options = PRODUCER_DEFAULTS | self._settings.kafka_options()
            self._producer = connect(KafkaProducer, options)
        if not self._shards:
            self._shards = len(self._producer.partitions_for(self._settings.uses_topic))

    def _send(self, envelopes: list[bytes]) -> None:
        topic = self._settings.uses_topic
        sent = [self._producer.send(topic, e, partition=shard) for shard, e in enumerate(envelopes)]
        for future in sent:
            future.get(timeout=6 * TIMEOUT_MS / 1000)


def pieces(batch: Batch, shards: int) -> Iterator[list[bytes]]:
    """The batch's envelopes, halved until each fits in a Kafka record."""
    envelopes = seal(batch, shards)
    if max(map(len, envelopes)) <= LARGEST_ENVELOPE or len(batch) == 1:
        yield envelopes
        return
    early = np.arange(len(batch)) < len(batch) // 2
    yield from pieces(replace(batch.only(early), read_until={}), shards)
    yield from pieces(batch.only(~early), shards)
