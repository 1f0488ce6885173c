"""Whether a word has come into use, judged against the size of the stream."""

import numpy as np
from scipy.special import betainc

from wordtide.models.arrays import Floats, Ints, State
from wordtide.models.senses.novelty import LASTING_USES, OLD_SLICES, OLD_USES
from wordtide.models.senses.space import Space
from wordtide.models.senses.usage import commonest_share

LEAST_RISE = 4.0  # in the word's rate
DOUBT = 1e-3


class Arrival:
    """Counts a word's first uses, until it has a history in which a new sense could show."""

    def __init__(self, state: State) -> None:
        self._decided = bool(state.get("decided", False))
        # Rows of a slice's number, its uses, its messages, and the slices that it stands for.
        self._counts: Floats = state.get("counts", np.zeros((0, 4)))

    def state(self) -> State:
        return {"decided": np.array(self._decided), "counts": self._counts}

    def add(self, number: int, uses: int, messages: float) -> None:
        if self._decided:
            return
        if not uses and len(self._counts) and not self._counts[-1, 1]:
            self._counts = np.vstack([self._counts[:-1], self._counts[-1] + [0, 0, messages, 1]])
        else:
            self._counts = np.vstack([self._counts, [number, uses, messages, 1]])
        if _has_history(self._counts[: -2 * OLD_SLICES, 1]):
            self._decide()

    def onset(self, authors: Ints) -> int | None:
        """The slice in which the word arrived. It is given once."""
        cuts = range(1, len(self._counts) - 1)
        doubts = {cut: doubt(self._counts[:cut], self._counts[cut:]) for cut in cuts}
        cut = min(doubts, key=doubts.__getitem__, default=0)
        if doubts.get(cut, 1) > DOUBT or commonest_share(authors) > 0.5 or not self._counts[-1, 1]:
            return None
        onset = int(self._counts[cut, 0])
        self._decide()
        return onset

    def _decide(self) -> None:
        self._decided, self._counts = True, self._counts[:0]


def doubt(before: Floats, after: Floats) -> float:
    """The chance of so few uses before, had the word's rate risen only `LEAST_RISE` times."""
    (_, old, silence, slices), (_, new, stream, _) = before.sum(axis=0), after.sum(axis=0)
    is_story = new - after[:, 1].max() < LASTING_USES
    if slices < OLD_SLICES or is_story or _has_history(before[:, 1]):
        return 1.0
    return float(betainc(new, old + 1, LEAST_RISE * stream / (LEAST_RISE * stream + silence)))


def only_grew(space: Space, onset: int) -> bool:
    """Whether its few uses from well before would pass among the new ones, as a season's do."""
    new, early = space.usage.slices >= onset, space.usage.slices < onset - 1
    if early.sum() < LASTING_USES:
        return False
    likeness = space.likeness(new)
    return bool(np.median(likeness[early]) > np.quantile(likeness[new], 0.1))


def _has_history(uses: Floats) -> bool:
    return bool(uses.sum() >= OLD_USES and np.count_nonzero(uses) >= OLD_SLICES)
