"""An even sample of the uses that have left the window, and the examples of seeded senses."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordtide.models.arrays import Floats, Ints, State, nest, unnest
from wordtide.models.senses.usage import Usage

MOST_USES = 400


@dataclass(frozen=True, slots=True)
class Memory:
    usage: Usage
    lots: Floats  # the lowest are kept; a seed's is minus the id of its sense

    @property
    def seeds(self) -> Ints:
        """For each use, the sense that it is an example of, or 0."""
        return np.maximum(-self.lots, 0).astype(np.int64)

    def add(self, usage: Usage, lots: Floats) -> Self:
        usage, lots = self.usage.join(usage), np.concatenate([self.lots, lots])
        kept = np.sort(np.argsort(lots, kind="stable")[: MOST_USES + (lots < 0).sum()])
        return type(self)(usage.take(kept), lots[kept])

    def merge(self, keep: int, drop: int) -> Self:
        return type(self)(self.usage, np.where(self.lots == -drop, -keep, self.lots))

    def state(self) -> State:
        return {**nest("usage", self.usage.state()), "lots": self.lots}

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(Usage.restore(unnest("usage", state)), state.get("lots", np.zeros(0)))
