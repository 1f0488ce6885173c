"""Folds merged senses together. Rows that no refit has seen since a merge still hold both."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Row

from wordtide.models.pooling import pooled
from wordtide.stream.records import Interval
from wordtide.stream.store.facts import Share

Merges = Mapping[int, int]  # a sense, and the one that it was merged into


def merges_of(senses: Iterable[Row[Any]]) -> dict[int, int]:
    return {row.sense: row.merged_into for row in senses if row.merged_into is not None}


def families(members: Iterable[Any], merges: Merges) -> dict[int, list[Any]]:
    """By the sense that was kept, all that has its `sense` or one merged into it, its own first."""
    grouped = defaultdict(list)
    for member in sorted(members, key=lambda member: member.sense in merges):
        grouped[merges.get(member.sense, member.sense)].append(member)
    return dict(sorted(grouped.items()))


def merged_shares(
    shares: Sequence[Share], merges: Merges, assigned: Iterable[int | None] = ()
) -> list[Share]:
    """Polarity needs `assigned`, the senses of the slice's sampled uses."""
    if not merges:
        return sorted(shares, key=lambda share: share.sense)
    sizes = Counter(assigned)
    return [
        replace(some[0], sense=kept, share=total_share(some), polarity=mean_polarity(some, sizes))
        for kept, some in families(shares, merges).items()
    ]


def total_share(members: Sequence[Any]) -> Interval:
    ends = ((m.share.value, m.share.low, m.share.high) for m in members if m.share)
    return Interval(*(min(sum(end), 1) for end in zip(*ends, strict=True)))


def mean_polarity(members: Sequence[Any], sizes: Mapping[int | None, int]) -> Interval | None:
    """Over the members' uses, of which `sizes` gives the number."""
    known = [(sizes.get(m.sense, 0), m.polarity) for m in members if m.polarity]
    parts = [(size, p.value, max(p.high - p.value, p.value - p.low)) for size, p in known if size]
    if len(parts) < 2:
        return max(known, key=lambda pair: pair[0])[1] if known else None
    mean, margin = pooled(*np.array(parts).T)
    return Interval(mean, max(mean - margin, -1), min(mean + margin, 1))
