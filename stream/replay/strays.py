"""Finds the dates that cannot belong with the rest, such as 1970 in a file of 2024.

A stray lies beyond a long gap, and is either very rare or a date that stands for "unknown".
"""

from collections import Counter
from datetime import UTC, date, datetime

import numpy as np

from wordtide.models.arrays import Ints
from wordtide.stream.slices import DAY

_SHORTEST_GAP = 180  # days
_GAP_IN_SPANS = 5  # for a rare date, in units of the time that all the rest covers
_GAP_IN_STEPS = 10  # for a placeholder, in units of the usual time between dates
_RARE = (3, 0.001, 0.1)  # so many messages or this share if more, but never above that share
# Where Unix, Excel, SQL Server, Windows, macOS and .NET start to count.
_ORIGINS = ("1970-01-01", "1899-12-31", "1900-01-01", "1753-01-01", "1601-01-01", "1904-01-01")
_PLACEHOLDERS = np.array([*_ORIGINS, "0001-01-01"], "datetime64[D]").astype(np.int64)


def tally(numbers: Ints) -> dict[int, int]:
    distinct, counts = np.unique(numbers, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))


class DayCounts:
    """How many messages each day has. Memory grows with the days, not the messages."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, times: Ints) -> None:
        self._counts.update(tally(times // DAY))

    @property
    def total(self) -> int:
        return self._counts.total()

    def within(self, span: tuple[int, int]) -> int:
        """How many messages lie in a span of whole days."""
        return sum(n for day, n in self._counts.items() if span[0] <= day * DAY <= span[1])

    def outside(self, span: tuple[int, int]) -> list[int]:
        """The start of each other day that has a message."""
        return sorted(day * DAY for day in self._counts if not span[0] <= day * DAY <= span[1])

    def usual_span(self, reach: int = 0) -> tuple[int, int]:
        """From the start of the first day to the end of the last that is no stray.

        A rare date within `reach` microseconds of the rest is none.
        """
        days, counts = np.array(sorted(self._counts.items())).T
        first, last = _usual_days(days, counts, reach // DAY)
        return first * DAY, (last + 1) * DAY - 1


def _usual_days(days: Ints, counts: Ints, reach: int) -> tuple[int, int]:
    today = (datetime.now(UTC).date() - date(1970, 1, 1)).days
    # A zone can move a placeholder by a day.
    suspect = np.isin(days, _PLACEHOLDERS + np.array([[-1], [0], [1]]))
    if _only_years(days[~suspect]):
        suspect[:], reach = False, days[-1] - days[0]  # a historical corpus, sparse by nature
    suspect |= days > today
    if 2 * counts[suspect].sum() >= counts.sum():
        suspect[:] = False
    sound = days[~suspect]
    span = _bulk(sound, counts[~suspect])
    span = _widened(span, sound, max(_GAP_IN_SPANS * (span[1] - span[0]), reach))
    step = int(np.median(np.diff(sound))) if len(sound) > 1 else 0
    return _widened(span, days, _GAP_IN_STEPS * step)


def _only_years(days: Ints) -> bool:
    dates = days.astype("datetime64[D]")
    return bool((dates == dates.astype("datetime64[Y]")).all())


def _bulk(days: Ints, counts: Ints) -> tuple[int, int]:
    """The span that is left without the few earliest and latest messages."""
    total, (count, share, most) = counts.sum(), _RARE
    rare = int(min(max(count, share * total), most * total))
    first, last = np.searchsorted(np.cumsum(counts), [rare + 1, total - rare])
    return int(days[first]), int(days[last])


def _widened(span: tuple[int, int], days: Ints, gap: int) -> tuple[int, int]:
    """The span with every day that can be reached from it in steps of at most `gap`."""
    groups = np.concatenate([[0], np.cumsum(np.diff(days) > max(gap, _SHORTEST_GAP))])
    low, high = groups[np.searchsorted(days, span)]
    return int(days[groups == low][0]), int(days[groups == high][-1])
