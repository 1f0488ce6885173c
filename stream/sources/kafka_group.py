"""Dealings with a consumer group: as a member, or from outside, for tools that show lag."""

import threading
from collections.abc import Callable, Collection, Mapping
from typing import Any

import structlog
from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata
from kafka.errors import KafkaError

from wordtide.stream.sources.kafka_client import TIMEOUT_MS, connect
from wordtide.stream.sources.kafka_places import partition_named

GROUP_OPTIONS = ("group_id", "group_instance_id")
RETRY_SECONDS = 60
CLOSING_SECONDS = 2

log = structlog.get_logger()


def commitments(offsets: Mapping[str, int]) -> dict[Any, Any]:
    return {partition_named(name): OffsetAndMetadata(at, "", -1) for name, at in offsets.items()}


class Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self,
        assigned: Callable[[Collection[Any]], None],
        revoked: Callable[[Collection[Any]], None],
    ) -> None:
        self._assigned, self._revoked = assigned, revoked

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        self._assigned(assigned)

    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        self._revoked(revoked)


class OffsetCopier:
    """Has its own thread and client, so that reading needs no coordinator and no group's ACL."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._offsets: dict[Any, Any] = {}
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="offsets", daemon=True)
        self._failing = False

    def copy(self, offsets: dict[Any, Any]) -> None:
        self._offsets = offsets
        self._wanted.set()
        if self._thread.ident is None and self._options.get("group_id"):
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._wanted.set()
        if self._thread.is_alive():
            self._thread.join(CLOSING_SECONDS)

    def _run(self) -> None:
        consumer, is_last = None, False
        while not is_last and self._wanted.wait():
            self._wanted.clear()
            is_last = self._closing.is_set()
            try:
                consumer = consumer or connect(KafkaConsumer, self._options)
                consumer.commit(self._offsets, timeout_ms=TIMEOUT_MS)
                self._failing = False
            except KafkaError as error:
                self._back_off(error)
        if consumer:
            consumer.close(autocommit=False, timeout_ms=TIMEOUT_MS)

    def _back_off(self, error: Exception) -> None:
        if not self._failing:
            log.warning("offsets are not being copied to the group", cause=type(error).__name__)
        self._failing = True
        self._closing.wait(RETRY_SECONDS)
        self._wanted.set()
