"""Whether a process can keep up with its closes."""

from collections.abc import Sequence

from wordtide.stream.slices import SliceWidth
from wordtide.stream.tracking.backlog import THREADS

HIGHEST_LOAD = 0.8


def close_load(seconds: Sequence[float], width: SliceWidth) -> float:
    """The part of a slice's length that its closes take, from what each word's latest took."""
    return max([sum(seconds) / THREADS, *seconds]) / (width.length / 1e6)


def pace_problem(load: float) -> str | None:
    if load <= HIGHEST_LOAD:
        return None
    return (
        f"Closing a slice takes over {HIGHEST_LOAD:.0%} of its length. At 100%, events come ever "
        "later, and then reading waits. Add cores or workers, or watch fewer words."
    )
