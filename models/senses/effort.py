"""How much of a slice's sample the encoder reads: all for a word that moves, else a fifth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordtide.models.arrays import Ints, State

FIRST_USES = 2000  # are all read, to learn the word's senses
THINNING, THINNEST = 5, 30


@dataclass(slots=True)
class Effort:
    uses: int = 0  # read so far
    stirring: bool = True  # whether the last close saw what may become an event

    def places(self, size: int) -> Ints:
        """Those to read in a sample of this size, evenly spread."""
        is_still = self.uses >= FIRST_USES and not self.stirring
        count = min(max(size // THINNING, THINNEST), size) if is_still else size
        return np.arange(count) * size // max(count, 1)

    def state(self) -> State:
        return {"uses": np.array(self.uses), "stirring": np.array(self.stirring)}

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(int(state["uses"]), bool(state["stirring"])) if state else cls()
