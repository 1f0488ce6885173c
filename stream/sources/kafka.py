"""A Kafka topic as a source, read alone or shared out by a consumer group."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from kafka import KafkaConsumer
from kafka.errors import KafkaError

from wordtide.stream.records import wall_clock
from wordtide.stream.sources.kafka_client import TIMEOUT_MS, connect, end_offsets, partitions_of
from wordtide.stream.sources.kafka_group import GROUP_OPTIONS, Listener, OffsetCopier, commitments
from wordtide.stream.sources.kafka_places import Fetched, Places, name_of, partition_named
from wordtide.stream.sources.polls import LINGER_SECONDS, UNDATED, Poll, Position, Source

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
    "fetch_max_wait_ms": 200,
    "isolation_level": "read_committed",
    "max_poll_records": 5000,
}


class KafkaSource(Source):
    """Partitions are named "topic/number".

    `resume` gives the stored position that would hold a partition; without it, the group's
    committed offsets decide. Unless `shared`, this process reads every partition and joins no
    group, so a restart waits for no rebalance.
    """

    def __init__(
        self,
        topic: str,
        options: Mapping[str, Any],
        resume: Callable[[str], Position] | None,
        shared: bool = False,
    ) -> None:
        self._topic, self._resume, self._shared = topic, resume or self._group_position, shared
        # `latest` is only for the very first start. Ever after, it would skip unread records.
        self._from_latest = options.get("auto_offset_reset") in ("latest", "largest")
        fixed = {"enable_auto_commit": False, "auto_offset_reset": "earliest"}
        self._options = {**CONSUMER_DEFAULTS, **options, **fixed}
        self._copier = None if shared else OffsetCopier(self._options)
        self._consumer: Any = None
        self._partitions: list[str] = []
        self._places = Places()
        self._starts: Position = {}  # for partitions that `latest` has yet to start
        self._polls, self._new_leases = itertools.count(1), itertools.count()
        self.leases: dict[str, int] = {}
        self._interrupted: set[str] = set()  # their topic may have been replaced meanwhile
        self._joining, self._flowing = shared, False
        self._acknowledged: Position = {}
        self._committed: Position = {}
        self._ends: dict[str, tuple[int, int]] = {}  # an end offset and when it was seen
        self._check_at = 0.0
        self._trust_at: dict[str, float] = defaultdict(float)
        self.problem = "Connecting to Kafka."

    def poll(self) -> Poll:
        fetched = Fetched()
        read_until: dict[str, int] = {}
        leases = {}
        try:
            self._check()
            self._steer(self.held if self.crowded or next(self._polls) % HELD_POLLS else ())
            leases = dict(self.leases)
            deadline = time.monotonic() + LINGER_SECONDS
            while len(fetched.values) < BATCH_RECORDS and (left := deadline - time.monotonic()) > 0:
                for partition, records in self._fetch(left).items():
                    fetched.add(partition, self._places.unread(self._consumer, partition, records))
            read_until = self._caught_up()
        except KafkaError as error:
            self._fail(error)
        starts = {name: self._starts.pop(name) for name in leases if name in self._starts}
        stamps = np.array(fetched.stamps, np.int64)
        return Poll(
            self._partitions,
            fetched.values,
            fetched.runs,
            np.array(fetched.offsets, np.int64),
            lambda count: starts | fetched.position_after(count),
            read_until,
            leases,
            np.where(stamps < 0, UNDATED, stamps * 1000),
        )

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
        if self._copier:
            self._copier.close()

    def _fetch(self, seconds: float) -> dict[Any, list[Any]]:
        # The client throws away a join that completes between two polls.
        timeout_ms = 2000 if self._joining else FLOWING_MS if self._flowing else 1000 * seconds
        fetched: dict[Any, list[Any]] = self._consumer.poll(timeout_ms)
        self._flowing = bool(fetched)
        return fetched

    def _fail(self, error: Exception) -> None:
        maybe_missing = self._consumer and not self._partitions
        or_else = f" or has no topic {self._topic}" if maybe_missing else ""
        self.problem = f"Kafka is unavailable{or_else} ({type(error).__name__})."
        self._interrupt(self._partitions)
        time.sleep(LINGER_SECONDS)

    def _interrupt(self, names: Collection[str]) -> None:
        self._interrupted.update(names)
        for name in names:
            self._ends.pop(name, None)
            self._trust_at[name] = time.monotonic() + RECOVERY_SECONDS

    def _check(self) -> None:
        """Look for new partitions and ask where each ends, which also proves the brokers alive."""
        if self._consumer is None:
            self._consumer = self._connect()
        if self._partitions and (self._joining or time.monotonic() < self._check_at):
            return
        try:
            self._find_partitions()
            self._find_ends()
            self._commit(self._consumer.commit_async)
        finally:
            self._check_at = time.monotonic() + CHECK_SECONDS

    def _connect(self) -> Any:
        if not self._shared:
            alone = {key: one for key, one in self._options.items() if key not in GROUP_OPTIONS}
            return connect(KafkaConsumer, alone)
        consumer = connect(KafkaConsumer, self._options)
        consumer.subscribe([self._topic], listener=Listener(self._assigned, self._revoked))
        return consumer

    def _find_partitions(self) -> None:
        found = partitions_of(self._consumer, self._topic)
        if len(found) <= len(self._partitions):
            return
        names = [name_of(partition) for partition in found]
        is_first = self._from_latest and not self._partitions
        if is_first and not any(name in self._resume(name) for name in names):
            ends = end_offsets(self._consumer, found)
            if len(ends) < len(found):
                raise KafkaError("a partition has no leader to say where it ends")
            self._starts = {name_of(partition): end for partition, end in ends.items()}
        self._partitions = names
        if not self._shared:
            self._consumer.assign(found)

    def _find_ends(self) -> None:
        now, assigned = wall_clock(), self._consumer.assignment()
        ends = end_offsets(self._consumer, assigned)
        lost = sorted(map(name_of, assigned - ends.keys()))
        self.problem = f"Kafka has no leader for {', '.join(lost)}." if lost else None
        self._interrupt(lost)
        for partition, end in ends.items():
            if time.monotonic() >= self._trust_at[name_of(partition)]:
                self._ends.setdefault(name_of(partition), (end, now))
        self.lag = sum(end - min(max(self._offset(each), 0), end) for each, end in ends.items())

    def _offset(self, partition: Any) -> int:
        is_read = name_of(partition) in self.leases
        offset = self._consumer.position(partition, 0) if is_read else None
        return -1 if offset is None else int(offset)

    def _caught_up(self) -> dict[str, int]:
        ends = self._ends.items()
        done = [name for name, (end, _) in ends if self._offset(partition_named(name)) >= end]
        return {name: self._ends.pop(name)[1] for name in done}

    def _commit(self, send: Callable[[dict[Any, Any]], object]) -> None:
        """Tell the group how far we are. With `resume`, that is only for tools that show lag."""
        mine = {name: at for name, at in self._acknowledged.items() if name in self.leases}
        if mine and mine != self._committed:
            (self._copier.copy if self._copier else send)(commitments(mine))
            self._committed = mine

    def _group_position(self, name: str) -> Position:
        offset = self._consumer.committed(partition_named(name), timeout_ms=TIMEOUT_MS)
        return {} if offset is None else {name: offset}

    def _steer(self, held: Collection[str]) -> None:
        """Start the partitions that have no lease, and pause those that are held."""
        if self._joining:
            return
        assigned = self._consumer.assignment()
        self._consumer.pause(*assigned)
        for partition in assigned:
            name = name_of(partition)
            if name not in self.leases:
                self._start(name)
            elif name in self._interrupted:
                self._places.seek(self._consumer, partition)
            self._interrupted.discard(name)
            if name not in held:
                self._consumer.resume(partition)

    def _start(self, name: str) -> None:
        if name in (stored := self._resume(name)):
            self._starts.pop(name, None)
        self._places.restore(name, self._starts | stored)
        self._places.seek(self._consumer, partition_named(name))
        self.leases[name] = next(self._new_leases)

    def _assigned(self, partitions: Collection[Any]) -> None:
        self._consumer.pause(*partitions)
        self._joining = False

    def _revoked(self, partitions: Collection[Any]) -> None:
        self._joining, self._acknowledged = True, {}
        for partition in partitions:
            self.leases.pop(name_of(partition), None)
