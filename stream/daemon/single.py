"""One process that does everything: it reads all partitions and tracks all words."""

from collections.abc import Callable, Iterator, Sequence

from wordtide.stream.daemon.intake import Intake
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.shard import MOST_WAITING, Shard
from wordtide.stream.daemon.status import Problems
from wordtide.stream.sources.follow import FollowedFile, StandardInput
from wordtide.stream.sources.framing import LONGEST_MEMORY, Framing
from wordtide.stream.sources.polls import Poll, Position, Source

STRUCTURED = "#structured"  # where the position keeps what `Framing` has learned


class Single:
    def __init__(
        self, settings: RunSettings, open_shard: Callable[[int, Sequence[str]], Shard]
    ) -> None:
        self._shard = open_shard(0, settings.watch)
        self.shards = [self._shard]
        self.source = _source(settings, position := self._shard.position)
        # A place stored without that was in a topic of JSON.
        structured = position.get(STRUCTURED, LONGEST_MEMORY if position else 0)
        self._framing = Framing(settings.schema_registry, structured) if settings.kafka else None
        self._intake = Intake(settings, self._framing)

    @property
    def problems(self) -> Problems:
        return {**self._intake.problems, **self._shard.problems}

    def absorb(self, poll: Poll) -> Iterator[None]:
        if poll.partitions:
            batch = self._intake.digest(poll)
            learned = {STRUCTURED: self._framing.structured} if self._framing else {}
            yield from self._shard.absorb(batch, lambda count: poll.position(count) | learned)
            self.source.held = self._shard.clock.ahead()
            self.source.crowded = self._shard.engine.waiting > MOST_WAITING / 2

    def write(self) -> None:
        self.source.acknowledge(self._shard.write())

    def watch(self, words: Sequence[str]) -> None:
        self._intake.watch(words)
        self._shard.engine.set_watch(words)


def _source(settings: RunSettings, position: Position) -> Source:
    if settings.follow:
        return FollowedFile(settings.follow, position)
    if settings.stdin:
        return StandardInput(position)
    from wordtide.stream.sources.kafka import KafkaSource

    return KafkaSource(str(settings.topic), settings.kafka_options(), lambda _: position)
