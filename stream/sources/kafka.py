"""A Kafka topic as a source, read alone or shared out by a consumer group."""

import itertools
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from wordtide.stream.records import wall_clock
from wordtide.stream.sources.kafka_client import TIMEOUT_MS, connect
from wordtide.stream.sources.polls import LINGER_SECONDS, Poll, Position, Source, offsets_after

BATCH_RECORDS = 50_000
CHECK_SECONDS = 1.0
# If a response lands just as it is polled, the client sleeps for 100 ms or until the timeout.
FLOWING_MS = 5
# A held partition is still read once in so many polls, in case its lead came from wrong dates.
HELD_POLLS = 20
# After an outage, producers need a while to deliver what they held. Until then, a partition that
# looks read to its end is not.
RECOVERY_SECONDS = 10.0

CONSUMER_DEFAULTS = {
    "auto_offset_reset": "earliest",
    "fetch_max_wait_ms": 200,
    "isolation_level": "read_committed",
    "max_poll_records": 5000,
}


class KafkaSource(Source):
    """Partitions are named "topic/number".

    `resume` gives the offset at which to start a partition, or None for one never read; without
    it, the group's committed offsets decide. Unless `shared`, this process reads every partition
    and joins no group, so a restart waits for no rebalance.
    """

    def __init__(
        self,
        topic: str,
        options: Mapping[str, Any],
        resume: Callable[[str], int | None] | None,
        shared: bool = False,
    ) -> None:
        self._topic, self._resume, self._shared = topic, resume, shared
        self._options = {**CONSUMER_DEFAULTS, **options, "enable_auto_commit": False}
        self._consumer: Any = None
        self._partitions: list[str] = []
        self._polls, self._new_leases = itertools.count(1), itertools.count()
        self.leases: dict[str, int] = {}
        self._joining, self._flowing = shared, False
        self._acknowledged: Position = {}
        self._committed: Position = {}
        self._ends: dict[str, tuple[int, int]] = {}  # an end offset and when it was seen
        self._check_at = self._trust_at = 0.0
        self.problem = "connecting to Kafka"

    def poll(self) -> Poll:
        values: list[bytes | None] = []
        runs: list[tuple[str, int]] = []
        offsets: list[int] = []
        read_until: dict[str, int] = {}
        leases = {}
        try:
            self._check()
            self._steer(self.held if next(self._polls) % HELD_POLLS else ())
            leases = dict(self.leases)
            deadline = time.monotonic() + LINGER_SECONDS
            while len(values) < BATCH_RECORDS and (left := deadline - time.monotonic()) > 0:
                for partition, records in self._fetch(left).items():
                    values += [record.value for record in records]
                    offsets += [record.offset for record in records]
                    runs.append((_name(partition), len(records)))
            read_until = self._caught_up()
        except KafkaError as error:
            self._fail(error)
        numbered = np.array(offsets, np.int64)
        position = partial(offsets_after, runs, numbered)
        return Poll(self._partitions, values, runs, numbered, position, read_until, leases)

    def keep_alive(self) -> None:
        if self._shared and self._consumer:
            with suppress(KafkaError):
                self._consumer.pause(*self._consumer.assignment())
                self._fetch(0)

    def acknowledge(self, position: Position) -> None:
        self._acknowledged = self._acknowledged | position

    def close(self) -> None:
        if self._consumer:
            with suppress(KafkaError):
                self._commit(partial(self._consumer.commit, timeout_ms=TIMEOUT_MS))
            self._consumer.close(autocommit=False, timeout_ms=TIMEOUT_MS)

    def _fetch(self, seconds: float) -> dict[Any, list[Any]]:
        # The client throws away a join that completes between two polls.
        timeout_ms = 2000 if self._joining else FLOWING_MS if self._flowing else 1000 * seconds
        fetched: dict[Any, list[Any]] = self._consumer.poll(timeout_ms)
        self._flowing = bool(fetched)
        return fetched

    def _fail(self, error: Exception) -> None:
        maybe_missing = self._consumer and not self._partitions
        or_else = f" or has no topic {self._topic}" if maybe_missing else ""
        self.problem, self._ends = f"Kafka is unavailable{or_else} ({type(error).__name__})", {}
        self._trust_at = time.monotonic() + RECOVERY_SECONDS
        time.sleep(LINGER_SECONDS)

    def _check(self) -> None:
        """Look for new partitions and ask where each ends, which also proves the brokers alive."""
        if self._consumer is None:
            self._consumer = self._connect()
        if self._partitions and (self._joining or time.monotonic() < self._check_at):
            return
        try:
            self._find_partitions()
            self._find_ends()
        finally:
            self._check_at = time.monotonic() + CHECK_SECONDS

    def _connect(self) -> Any:
        consumer = connect(KafkaConsumer, self._options)
        if self._shared:
            consumer.subscribe([self._topic], listener=_Listener(self._assigned, self._revoked))
        return consumer

    def _find_partitions(self) -> None:
        if not self._partitions:
            # This gives up in time, where asking for a topic not seen yet would wait for ever.
            self._consumer.end_offsets([TopicPartition(self._topic, 0)], TIMEOUT_MS)
        numbers = sorted(self._consumer.partitions_for_topic(self._topic))
        if len(numbers) > len(self._partitions):
            found = [TopicPartition(self._topic, number) for number in numbers]
            self._partitions = [_name(partition) for partition in found]
            if not self._shared:
                self._consumer.assign(found)

    def _find_ends(self) -> None:
        now, assigned = wall_clock(), list(self._consumer.assignment())
        ends = self._consumer.end_offsets(assigned, TIMEOUT_MS)
        self.problem = None
        if time.monotonic() >= self._trust_at:
            self._ends = {_name(each): (end, now) for each, end in ends.items()} | self._ends
        self.lag = sum(end - min(max(self._offset(each), 0), end) for each, end in ends.items())
        self._commit(self._consumer.commit_async)

    def _offset(self, partition: Any) -> int:
        offset = self._consumer.position(partition, 0) if _name(partition) in self.leases else None
        return -1 if offset is None else int(offset)

    def _caught_up(self) -> dict[str, int]:
        done = [name for name, (end, _) in self._ends.items() if self._offset(_parse(name)) >= end]
        return {name: self._ends.pop(name)[1] for name in done}

    def _commit(self, send: Callable[[dict[Any, Any]], object]) -> None:
        """Tell the group how far we are. With `resume`, that is only for tools that show lag."""
        mine = {name: at for name, at in self._acknowledged.items() if name in self.leases}
        if mine and mine != self._committed:
            send({_parse(name): OffsetAndMetadata(at, "", -1) for name, at in mine.items()})
            self._committed = mine

    def _steer(self, held: Collection[str]) -> None:
        """Start the partitions that have no lease, and pause those that are held."""
        if self._joining:
            return
        assigned = self._consumer.assignment()
        self._consumer.pause(*assigned)
        for partition in assigned:
            name = _name(partition)
            if name not in self.leases:
                self._seek(partition)
                self.leases[name] = next(self._new_leases)
            if name not in held:
                self._consumer.resume(partition)

    def _seek(self, partition: Any) -> None:
        if self._resume is None:
            return
        if (offset := self._resume(_name(partition))) is not None:
            self._consumer.seek(partition, offset)
        elif self._options["auto_offset_reset"] == "latest":
            self._consumer.seek_to_end(partition)
        else:
            self._consumer.seek_to_beginning(partition)

    def _assigned(self, partitions: Collection[Any]) -> None:
        self._consumer.pause(*partitions)
        self._joining = False

    def _revoked(self, partitions: Collection[Any]) -> None:
        self._joining, self._acknowledged = True, {}
        for partition in partitions:
            self.leases.pop(_name(partition), None)


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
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


def _name(partition: Any) -> str:
    return f"{partition.topic}/{partition.partition}"


def _parse(name: str) -> Any:
    topic, number = name.split("/")
    return TopicPartition(topic, int(number))
