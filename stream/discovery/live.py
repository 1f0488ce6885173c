"""Discovery in a daemon: each close screens the remembered slices and tests a few candidates.

Everything follows from the memory and the stored facts, so a restart changes nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import polars as pl
from xxhash import xxh3_64_intdigest

from wordtide.models.discovery.corpus import OLD_PERIODS, Move
from wordtide.models.discovery.screen import is_beyond_chance
from wordtide.stream.discovery.candidates import Candidate, Screening
from wordtide.stream.discovery.memory import ranked
from wordtide.stream.discovery.places import Places
from wordtide.stream.discovery.ranking import rank
from wordtide.stream.discovery.stored import StoredMemory
from wordtide.stream.discovery.trial import Verdict, judge, leads
from wordtide.stream.discovery.vocabulary import Piece, pieces
from wordtide.stream.errors import StateError
from wordtide.stream.records import MEMORY, Rejected, wall_clock
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store import schema
from wordtide.stream.store.discoveries import prune_discovered, reserved_words
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.retention import counts_from
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.engine import Engine

TRIALS = 8  # at one close, at most
CANDIDATES = 100
RETRY_GROWTH = 1.5  # in the screen's evidence, before a word that failed is tested again
PROGRESS = "discovery"


@dataclass(frozen=True, slots=True)
class Limits:
    memory: int  # messages of each slice
    places: int
    alerts: int  # a day


@dataclass(frozen=True, slots=True)
class Progress:
    screened: int | None = None  # the latest slice
    failed: dict[str, tuple[int, float]] = field(default_factory=dict)  # slice and evidence


class DiscoveringEngine(Engine):
    """An engine that also takes the messages picked under the key MEMORY."""

    def __init__(
        self, settings: Settings, store: Store, resources: Resources, limits: Limits, **more: Any
    ) -> None:
        super().__init__(settings, store, resources, **more)
        self._memory = StoredMemory(store, limits.memory)
        self._places = Places(self._workspace, limits.places, limits.alerts)
        self._progress = msgspec.convert(store.meta(PROGRESS) or {}, Progress)
        self._pieces: dict[int, list[Piece]] = {}  # by the hash of a slice's ranks

    def observe(self, uses: pl.DataFrame) -> pl.DataFrame:
        """What it returns leaves the remembered messages out."""
        is_picked = uses["word"] == MEMORY
        picked = ranked(uses.filter(is_picked), self.settings.seed)
        numbers = pl.Series("slice", self.width.numbers(picked["time"].to_numpy()))
        for (number,), some in picked.hstack([numbers]).partition_by("slice", as_dict=True).items():
            if self.closed is None or number > self.closed:
                self._memory.add(number, some.drop("slice"))
        return super().observe(uses.filter(~is_picked))

    def closing(self, last: int) -> Iterator[None]:
        """Discovery goes first, so that `closed` moves only once it is done."""
        for number in self._memory.slices:
            screened = self._progress.screened
            if number <= last and (screened is None or number > screened):
                yield from self._close_memory(number)
        yield from super().closing(last)

    def commit(self, position: Any, counts: Counts, rejected: Sequence[Rejected] = ()) -> None:
        now = wall_clock()
        self._memory.save(self._workspace.changes, lambda n: counts_from(n, self.width, now))
        super().commit(position, counts, rejected)
        self._memory.committed()
        self._places.committed()

    def tidy(self) -> None:
        super().tidy()
        if self.closed is not None:
            with self.store.database.writing(alone=True) as connection:
                prune_discovered(connection, self.closed - self._places.lifetime)

    def _close_memory(self, number: int) -> Iterator[None]:
        """Nothing is changed before the last yield, after which a restart would repeat it all."""
        oldest, verdicts, moving = number - self.settings.window + 1, list[Verdict](), set[str]()
        try:
            if screening := self._screen(range(oldest, number + 1)):
                moving = screening.words(lambda move: _is_current(move, screening))
                untried = leads(self._candidates(screening), screening)
                for verdict in judge(untried, self.settings, self._workspace.resources):
                    verdicts.append(verdict)
                    yield
        except StateError:
            raise
        except Exception:  # the watched words must go on
            self._workspace.log.exception("discovery failed at a close")
        rows = [r for r in rank(verdicts) if r.verdict.news or r.verdict.candidate.is_code_word]
        self._places.update(number, rows, moving)
        failed = {word: why for word, why in self._progress.failed.items() if why[0] >= oldest}
        failed |= {v.candidate.word: (number, v.candidate.move.evidence) for v in verdicts}
        self._progress = replace(self._progress, screened=number, failed=failed)
        self._workspace.changes.put(schema.meta, PROGRESS, value=self._progress)
        self._memory.compact(number)
        for old in self._memory.slices:
            if old <= oldest:
                self._memory.drop(old)

    def _screen(self, numbers: range) -> Screening | None:
        held = [number for number in self._memory.slices if number in numbers]
        frames = [self._memory.messages(n).with_columns(slice=pl.lit(n, pl.Int64)) for n in held]
        if len(frames := [frame for frame in frames if len(frame)]) < OLD_PERIODS + 2:
            return None
        language, earlier, self._pieces = self._workspace.resources.language, self._pieces, {}
        every: list[Piece] = []
        for frame in frames:
            key = xxh3_64_intdigest(frame["rank"].to_numpy().tobytes())
            self._pieces[key] = earlier.get(key) or list(pieces(frame["text"], language))
            every += self._pieces[key]
        return Screening(pl.concat(frames), every, language)

    def _candidates(self, screening: Screening) -> list[Candidate]:
        def is_due(candidate: Candidate) -> bool:
            _, evidence = self._progress.failed.get(candidate.word, (0, 0.0))
            is_stronger = candidate.move.evidence >= RETRY_GROWTH * evidence
            return is_stronger and not self._places.covers(candidate)

        reserved = reserved_words(self.store)
        found = screening.candidates(
            CANDIDATES, reserved, lambda move: _is_current(move, screening)
        )
        return list(filter(is_due, found))[:TRIALS]


def _is_current(move: Move, screening: Screening) -> bool:
    return move.stop == screening.periods and is_beyond_chance(move)
