"""How a worker knows the messages that it has already had."""

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.stream.daemon.intake import Batch
from wordtide.stream.sources.polls import UNDATED, Position


def unseen(batch: Batch, position: Position) -> Batch:
    """Drop the messages that a router has sent before, in an earlier envelope or in this one.

    A record that is newer than all before it is no repeat, whatever its offset. Its topic has been
    made anew, and the offsets count from there.
    """
    keep, start, seen = np.ones(len(batch), bool), 0, dict(position)
    for name, length in batch.runs:
        offsets, stamps = (a[start : start + length] for a in (batch.offsets, batch.stamps))
        fresh = offsets >= seen.get(name, 0)
        if (newest := seen.get(_newest_key(name), UNDATED)) != UNDATED:
            fresh |= (stamps[~fresh] > newest).any()
        if fresh.any():
            _note(seen, name, offsets[fresh], stamps[fresh])
        keep[start : start + length] = fresh
        start += length
    return batch if keep.all() else batch.only(keep)


def seen_after(batch: Batch, count: int, before: Position) -> Position:
    seen, start = dict(before), 0
    for name, length in batch.runs:
        if (stop := min(start + length, count)) > start:
            _note(seen, name, batch.offsets[start:stop], batch.stamps[start:stop])
        start += length
    return seen


def _note(seen: Position, name: str, offsets: Ints, stamps: Ints) -> None:
    seen[name] = int(offsets[-1]) + 1
    seen[_newest_key(name)] = max(seen.get(_newest_key(name), UNDATED), int(stamps.max()))


def _newest_key(name: str) -> str:
    return f"{name}#newest"
