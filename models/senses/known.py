"""All that is known of one word's senses, and the few ways in which it can change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from wordtide.models.arrays import Flags, Ints, State, nest, unnest
from wordtide.models.senses.memory import Memory
from wordtide.models.senses.scan.model import InfiniteScan
from wordtide.models.senses.usage import Usage

NEVER = -(2**52)
MOST_DORMANT = 24


@dataclass(slots=True)
class Record:
    """What outlasts a sense's uses."""

    announced: int = NEVER  # the slice of its event
    held: bool = False  # a person relies on it
    peak: float = 0.0  # the highest share that it kept for two slices
    earlier_peak: float = 0.0  # the same, up to when it last faded
    centres: State = field(default_factory=dict)  # by view; from format 1, only the context's

    @property
    def protected(self) -> bool:
        """From splits and merges."""
        return self.announced != NEVER or self.held


class KnownSenses:
    """`usage` and `founders` have a row for each use in the sampler's window."""

    def __init__(self, window: int, state: State) -> None:
        self.window = window
        self.scan = InfiniteScan(window, unnest("scan", state) or None)
        self.usage = Usage.restore(unnest("usage", state))
        self.memory = Memory.restore(unnest("memory", state))
        # The uses for which a sense was announced. They keep it.
        self.founders: Flags = state.get("founders", np.zeros(0, bool))
        self.records = {
            int(sense): Record(
                int(told), bool(held), peak, earlier, unnest(f"centre.{sense:.0f}", state)
            )
            for sense, told, held, peak, earlier in state.get("records", np.zeros(0)).tolist()
        }

    def __getitem__(self, sense: int) -> Record:
        return self.records.setdefault(sense, Record())

    def state(self) -> State:
        records = sorted(self.records.items())
        rows = [(sense, r.announced, r.held, r.peak, r.earlier_peak) for sense, r in records]
        return {
            **nest("scan", self.scan.state()),
            **nest("usage", self.usage.state()),
            **nest("memory", self.memory.state()),
            **{f"centre.{s}.{view}": c for s, r in records for view, c in r.centres.items()},
            "records": np.array(rows, np.float64),
            "founders": self.founders,
        }

    def advance(
        self, number: int, usage: Usage, lemmas: Sequence[Sequence[str]], rng: Generator
    ) -> None:
        """Add a slice's uses, and remember a few of those that leave the window."""
        staying = self.usage.slices > number - self.window
        leaving = self.usage.take(~staying & self.usage.original)
        self.memory = self.memory.add(leaving, rng.random(len(leaving)))
        self.usage = self.usage.take(staying).join(usage)
        self.founders = np.append(self.founders[staying], np.zeros(len(usage), bool))
        self.scan.advance(number, lemmas)
        dormant = [sense for sense in self.dormant() if not self[sense].protected]
        for sense in sorted(dormant, key=lambda s: (-self[s].peak, -s))[MOST_DORMANT:]:
            del self.records[sense]

    def merge(self, keep: int, drop: int) -> None:
        """For good, as a person asks."""
        self.scan.merge(keep, drop)
        self.memory = self.memory.merge(keep, drop)
        dropped = self.records.pop(drop, Record())
        self[keep].announced = max(self[keep].announced, dropped.announced)

    def announce(self, sense: int) -> None:
        self[sense].announced = int(self.usage.slices[-1])

    def labels(self, rows: Ints) -> Ints:
        """The senses of some rows of the window. A remembered use, whose row is negative, has 0."""
        return np.where(rows < 0, 0, self.scan.labels[np.maximum(rows, 0)])

    def dormant(self) -> list[int]:
        """The senses that have no use in the window, and may return."""
        return sorted(self.records.keys() - set(self.scan.senses))

    def recognise(self, centres: State, others: State, senses: Iterable[int]) -> int | None:
        """The sense that is nearest to `centres`, if it is under half as far as `others` are.

        An announced sense need only be nearer than they are: its later forms are no news.
        """

        def nearness(record: Record) -> float:
            own = record.centres
            gaps = [[1 - centres[view] @ to[view] for to in (own, others)] for view in own]
            margin = np.log(2) * (record.announced == NEVER)
            return float(np.diff(np.log(np.maximum(gaps, 1e-3))).mean() - margin)

        near = {sense: nearness(self[sense]) for sense in senses if self[sense].centres}
        best = max(near, key=near.__getitem__, default=None)
        return best if best is not None and near[best] > 0 else None

    def pinned(self) -> Flags:
        protected = [sense for sense in self.scan.senses if self[sense].protected]
        return self.founders & np.isin(self.scan.labels, protected)
