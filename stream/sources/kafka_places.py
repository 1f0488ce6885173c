"""Our place in each partition: an offset, and a checksum of the last record that was read.

A topic that is deleted and made again reuses its offsets. So reading resumes one record early,
and if that record is not the one that was there, the partition is read from its start.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import structlog
from kafka import TopicPartition

from wordtide.stream.sources.polls import Position

log = structlog.get_logger()


def name_of(partition: Any) -> str:
    return f"{partition.topic}/{partition.partition}"


def partition_named(name: str) -> Any:
    topic, number = name.split("/")
    return TopicPartition(topic, int(number))


def mark_key(name: str) -> str:
    """Where a position keeps the offset and checksum of a partition's last record."""
    return f"{name}#last"


class Fetched:
    """What is needed of a poll's records. Keeping them whole would tax the garbage collector."""

    def __init__(self) -> None:
        self.values: list[bytes | None] = []
        self.offsets: list[int] = []
        self.stamps: list[int] = []  # milliseconds, or -1
        self.runs: list[tuple[str, int]] = []

    def add(self, partition: Any, records: Sequence[Any]) -> None:
        if records:
            self.values += [record.value for record in records]
            self.offsets += [record.offset for record in records]
            self.stamps += [record.timestamp or -1 for record in records]
            self.runs.append((name_of(partition), len(records)))

    def position_after(self, count: int) -> Position:
        position: Position = {}
        start = 0
        for name, length in self.runs:
            if start < count:
                row = min(start + length, count) - 1
                position[name] = self.offsets[row] + 1
                position[mark_key(name)] = _mark(
                    self.offsets[row], self.stamps[row], self.values[row]
                )
            start += length
        return position


class Places:
    def __init__(self) -> None:
        self._following: dict[str, int | None] = {}
        self._marks: dict[str, list[int] | None] = {}
        self._unchecked: set[str] = set()

    def restore(self, name: str, position: Position) -> None:
        self._following[name], self._marks[name] = position.get(name), position.get(mark_key(name))

    def seek(self, consumer: Any, partition: Any) -> None:
        name = name_of(partition)
        self._unchecked.discard(name)
        if mark := self._marks[name]:
            self._unchecked.add(name)
            consumer.seek(partition, mark[0])
        elif (offset := self._following[name]) is not None:
            consumer.seek(partition, offset)
        else:
            consumer.seek_to_beginning(partition)

    def unread(self, consumer: Any, partition: Any, records: list[Any]) -> list[Any]:
        """Those of the fetched records that come after our place, which moves on past them."""
        name = name_of(partition)
        if name in self._unchecked:
            self._unchecked.remove(name)
            if self._is_replaced(name, records[0]):
                log.warning("the topic was made anew; reading from its start", partition=name)
                self.restore(name, {})
                self.seek(consumer, partition)
                return []
            records = [record for record in records if record.offset >= self._following[name]]
        if records:
            self._following[name], self._marks[name] = records[-1].offset + 1, _of(records[-1])
        return records

    def _is_replaced(self, name: str, first: Any) -> bool:
        """A later record proves nothing, since retention or compaction may have taken ours."""
        mark = self._marks[name]
        return mark is not None and first.offset <= mark[0] and _of(first) != mark


def _of(record: Any) -> list[int]:
    return _mark(record.offset, record.timestamp or -1, record.value)


def _mark(offset: int, timestamp: int, value: bytes | None) -> list[int]:
    return [offset, zlib.crc32(value or b"", timestamp % 2**32)]
