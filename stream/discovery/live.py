"""Discovery in a daemon: each close screens the remembered slices and tests a few candidates.

Everything follows from the memory and the stored facts, so a restart changes nothing.
"""

from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

import msgspec
import polars as pl
from xxhash import xxh3_64_intdigest

from wordtide.models.discovery.corpus import OLD_PERIODS, Move
from wordtide.models.discovery.screen import is_beyond_chance
from wordtide.stream.discovery.candidates import Candidate, Screening
from wordtide.stream.discovery.cascade import worth_testing
from wordtide.stream.discovery.memory import ranked
from wordtide.stream.discovery.places import Places, lifetime
from wordtide.stream.discovery.ranking import rank
from wordtide.stream.discovery.stored import StoredMemory
from wordtide.stream.discovery.trial import Verdict, judge, leads
from wordtide.stream.discovery.vocabulary import Piece, pieces
from wordtide.stream.errors import StateError
from wordtide.stream.records import MEMORY
from wordtide.stream.resources import Resources
from wordtide.stream.settings import Settings
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Row
from wordtide.stream.store.discoveries import prune_discovered, reserved_words
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.tracking.workspace import Workspace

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
        self._limits = limits  # first, since closes left by an earlier engine begin at once
        self._pieces: dict[int, list[Piece]] = {}  # by the hash of a slice's ranks
        super().__init__(settings, store, resources, **more)
        self._memory = StoredMemory(self._workspace, limits.memory)

    def observe(self, uses: pl.DataFrame) -> pl.DataFrame:
        """What it returns leaves the remembered messages out."""
        is_picked = uses["word"] == MEMORY
        picked = ranked(uses.filter(is_picked), self.settings.seed)
        numbers = pl.Series("slice", self.width.numbers(picked["time"].to_numpy()))
        for (number,), some in picked.hstack([numbers]).partition_by("slice", as_dict=True).items():
            if self.closed is None or number > self.closed:
                self._memory.add(number, some.drop("slice"))
        return super().observe(uses.filter(~is_picked))

    def tidy(self) -> None:
        super().tidy()
        if (screened := _progress(self.store).screened) is not None:
            with self.store.database.writing(alone=True) as connection:
                prune_discovered(connection, screened - lifetime(self.settings))

    def _save(self) -> None:
        super()._save()
        self._memory.save()

    def _seal_stream(self, number: int) -> None:
        super()._seal_stream(number)
        self._memory.release(number)
        self._workspace.queue(MEMORY, number, urgency=0)

    def _close(self, close: Row, workspace: Workspace) -> None:
        if close["word"] == MEMORY:
            self._close_memory(close["slice"], workspace)
        else:
            super()._close(close, workspace)

    def _close_memory(self, number: int, workspace: Workspace) -> None:
        memory, progress = StoredMemory(workspace, self._limits.memory), _progress(self.store)
        places = Places(workspace, self._limits.places, self._limits.alerts)
        oldest, verdicts, moving = number - self.settings.window + 1, list[Verdict](), set[str]()
        try:
            if screening := self._screen(memory, range(oldest, number + 1)):
                moving = screening.words(lambda move: _is_current(move, screening))
                untried = leads(self._candidates(screening, places, progress), screening)
                for verdict in judge(untried, self.settings, workspace.resources):
                    verdicts.append(verdict)
                    self._backlog.cancel_if_stopping()
        except (StateError, CancelledError):
            raise
        except Exception:  # the memory must go on
            workspace.log.exception("discovery failed at a close")
        rows = [r for r in rank(verdicts) if r.verdict.news or r.verdict.candidate.is_code_word]
        places.update(number, rows, moving)
        failed = {word: why for word, why in progress.failed.items() if why[0] >= oldest}
        failed |= {v.candidate.word: (number, v.candidate.move.evidence) for v in verdicts}
        workspace.changes.put(schema.meta, PROGRESS, value=Progress(number, failed))
        if number in memory.slices:
            memory.compact(number)
        for old in memory.slices:
            if old <= oldest:
                memory.drop(old)
        memory.save()

    def _screen(self, memory: StoredMemory, numbers: range) -> Screening | None:
        held = [number for number in memory.slices if number in numbers]
        frames = [memory.messages(n).with_columns(slice=pl.lit(n, pl.Int64)) for n in held]
        if len(frames := [frame for frame in frames if len(frame)]) < OLD_PERIODS + 2:
            return None
        language, earlier, self._pieces = self._workspace.resources.language, self._pieces, {}
        every: list[Piece] = []
        for frame in frames:
            key = xxh3_64_intdigest(frame["rank"].to_numpy().tobytes())
            self._pieces[key] = earlier.get(key) or list(pieces(frame["text"], language))
            every += self._pieces[key]
        return Screening(pl.concat(frames), every, language)

    def _candidates(
        self, screening: Screening, places: Places, progress: Progress
    ) -> list[Candidate]:
        def is_due(candidate: Candidate) -> bool:
            _, evidence = progress.failed.get(candidate.word, (0, 0.0))
            is_stronger = candidate.move.evidence >= RETRY_GROWTH * evidence
            return is_stronger and not places.covers(candidate)

        reserved = reserved_words(self.store)
        found = screening.candidates(
            CANDIDATES, reserved, lambda move: _is_current(move, screening)
        )
        return worth_testing(list(filter(is_due, found)), TRIALS)


def _progress(store: Store) -> Progress:
    return msgspec.convert(store.meta(PROGRESS) or {}, Progress)


def _is_current(move: Move, screening: Screening) -> bool:
    return move.stop == screening.periods and is_beyond_chance(move)
