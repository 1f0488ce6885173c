"""A worker tracks the words of the shards that its consumer group gives it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import polars as pl
import structlog

from wordtide.stream.daemon.envelopes import COUNTING_SHARD, shard_of, unseal
from wordtide.stream.daemon.repeats import seen_after, unseen
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.shard import Shard
from wordtide.stream.daemon.status import Problems
from wordtide.stream.errors import InputError
from wordtide.stream.records import BACKGROUND, MEMORY, wall_clock
from wordtide.stream.sources.kafka import KafkaSource
from wordtide.stream.sources.kafka_places import mark_key
from wordtide.stream.sources.polls import Poll, Position
from wordtide.stream.store.store import FencedError, Store

REPORT_MICROSECONDS = 15 * 10**6  # for which a router's word of a problem holds

log = structlog.get_logger()


class Worker:
    """A shard is a partition of the uses topic. It is loaded anew for each lease on it."""

    def __init__(
        self,
        settings: RunSettings,
        open_shard: Callable[[int, Sequence[str]], Shard],
        store: Store,
    ) -> None:
        self._open_shard, self._store, self._words = open_shard, store, settings.watch
        self._shards: dict[tuple[str, int], Shard] = {}  # by partition and lease
        self._shard_count = 0
        self._owned: set[int] = set()
        self._reports: dict[str, int] = {}  # the routers' problems, and when each was last seen
        self._remembered = [MEMORY] if settings.discover else []
        options = settings.kafka_options()
        self.source = KafkaSource(str(settings.uses_topic), options, self._resume, shared=True)

    @property
    def shards(self) -> list[Shard]:
        """Those that are still this worker's."""
        self._drop_lost()
        return list(self._shards.values())

    @property
    def problems(self) -> Problems:
        since = wall_clock() - REPORT_MICROSECONDS
        self._reports = {problem: at for problem, at in self._reports.items() if at > since}
        found: dict[str, str | None] = {"clock": None, "dates": None}
        for shard in self.shards:
            found |= {part: problem for part, problem in shard.problems.items() if problem}
        return found | {"routers": " ".join(f"A router says: {p}" for p in self._reports) or None}

    def owns(self, word: str) -> bool:
        """The stream as a whole belongs to the shard that counts."""
        shard = COUNTING_SHARD if word == BACKGROUND else shard_of(word, self._shard_count or 1)
        return shard in self._owned

    def absorb(self, poll: Poll) -> Iterator[None]:
        self._drop_lost()
        self._open_gained(poll)
        names = [name for name, length in poll.runs for _ in range(length)]
        for row, name in enumerate(names):
            key = name, poll.leases.get(name, -1)
            if shard := self._shards.get(key):
                for _ in self._deliver(shard, name, poll, row):
                    yield
                    if key not in self._shards:  # lost meanwhile, so the rest is its next owner's
                        break

    def write(self) -> None:
        for (name, lease), shard in self._shards.copy().items():
            try:
                self.source.acknowledge({name: shard.write().get(name, 0)})
            except FencedError:
                if self.source.leases.get(name) == lease:
                    raise

    def watch(self, words: Sequence[str]) -> None:
        for (name, _), shard in self._shards.items():
            shard.engine.set_watch(words, self._share(words, name))
        self._words = words

    def _share(self, words: Sequence[str], partition: str) -> list[str]:
        return [word for word in words if shard_of(word, self._shard_count) == _number(partition)]

    def _resume(self, partition: str) -> Position:
        """The last owner may yet commit more; what is read twice for that reason is dropped."""
        return dict((self._store.position(_number(partition)) or {}).get("source", {}))

    def _drop_lost(self) -> None:
        for name, lease in list(self._shards):
            if self.source.leases.get(name) != lease:
                self._shards.pop((name, lease)).engine.stop(wait=False)
                self._owned = self._owned - {_number(name)}
                log.info("shard released", shard=_number(name))

    def _open_gained(self, poll: Poll) -> None:
        for name, lease in poll.leases.items():
            if (name, lease) not in self._shards and self.source.leases.get(name) == lease:
                self._shard_count = len(poll.partitions)
                self._store.divide(self._shard_count)
                shard = self._open_shard(_number(name), self._share(self._words, name))
                self._shards[name, lease] = shard
                self._owned = self._owned | {_number(name)}
                log.info("shard taken over", shard=_number(name))

    def _deliver(self, shard: Shard, name: str, poll: Poll, row: int) -> Iterator[None]:
        offset, mark = int(poll.offsets[row]), poll.position(row + 1)[mark_key(name)]
        try:
            batch = unseen(unseal(poll.values[row]), shard.position)
        except InputError as error:
            log.warning("record ignored", place=f"{name}:{offset}", problem=str(error))
            return
        self._reports |= dict.fromkeys(batch.problems, batch.at)
        before = shard.position

        def position(count: int) -> Position:
            own = {name: offset + (count == len(batch)), mark_key(name): mark}
            return seen_after(batch, count, before) | own

        if batch.partitions:
            # Routers notice a change of words at other moments than this worker does.
            own = self._share([*self._words, *self._remembered], name)
            watched = pl.col("word").is_in([BACKGROUND, *own])
            yield from shard.absorb(replace(batch, uses=batch.uses.filter(watched)), position)


def _number(partition: str) -> int:
    return int(partition.rpartition("/")[2])
