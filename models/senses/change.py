"""How far a word's meaning has moved, beyond chance and beyond the story of one slice."""

import numpy as np

from wordtide.models.arrays import Floats, Ints
from wordtide.models.senses.scan.posterior import Posterior
from wordtide.models.senses.space import Space

HALFWAY = 0.005  # the gap that counts as a change of 0.5
FEWEST_IN_PART = 15


def change(space: Space) -> float | None:
    """From 0 to 1: the widest gap between an earlier and a later part. None with one slice.

    A gap between uses that all mean much the same is one of topic. So it is weighed by how far
    apart an earlier and a later use are on average.
    """
    ranks = np.unique(
        np.where(space.remembered, space.usage.slices.min(), space.usage.slices),
        return_inverse=True,
    )[1]
    (word, apart), (context, _) = (lasting_gaps(v, ranks) for v in (space.word, space.context))
    if not len(word):
        return None
    gap = float((np.cbrt(word**2 * context) * apart**2).max())
    return gap / (gap + HALFWAY)


def sense_drift(posterior: Posterior) -> float | None:
    """The total variation between the latest slice's shares and the window's older half's."""
    if not len(older := posterior.shares[: len(posterior.slices) // 2]):
        return None
    return float(np.abs(posterior.shares[-1] - older.mean(axis=0)).sum() / 2)


def lasting_gaps(vectors: Floats, ranks: Ints) -> tuple[Floats, Floats]:
    """For each cut in time, a low bound on the squared distance between the two parts' means, and
    the mean cosine distance from a use of one to a use of the other.

    The first is the maximum mean discrepancy with a linear kernel. Pairs of uses from one slice are
    left out of the later part if there are slices enough, so only what lasts counts.
    """
    mean = vectors.mean(axis=0)
    vectors = vectors - mean
    starts = np.flatnonzero(np.diff(np.sort(ranks), prepend=-1))
    vectors = vectors[np.argsort(ranks, kind="stable")]
    sums, sizes = np.add.reduceat(vectors, starts), np.bincount(ranks).astype(float)
    squares = np.add.reduceat((vectors**2).sum(axis=1), starts)
    products, count = (sums @ sums.T).astype(float), len(sizes)
    some = vectors[:: len(vectors) // 200 + 1]
    noise = (some @ some.T)[np.triu_indices(len(some), 1)].std() if len(some) > 1 else 0
    gaps, apart, cuts = [], [], range(1, count - (count > 3))
    errors = 2 * np.sqrt(1 + np.log(max(len(cuts), 1)))  # each cut is another chance to be lucky
    for cut in cuts:
        early, late = sizes[:cut].sum(), sizes[cut:].sum()
        if min(early, late) < FEWEST_IN_PART:
            continue
        own, alone = (products.diagonal(), sizes**2) if count > 3 else (squares, sizes)
        pairs = np.array([early * (early - 1), late**2 - alone[cut:].sum(), early * late])
        within = products[:cut, :cut].sum() - squares[:cut].sum()
        later = products[cut:, cut:].sum() - own[cut:].sum()
        gap = np.array([within, later, -2 * products[:cut, cut:].sum()]) @ (1 / pairs)
        gaps.append(gap - errors * noise * np.sqrt(np.array([2, 2, 4]) @ (1 / pairs)))
        before = sums[:cut].sum(axis=0)  # the later part's sum is its negative
        apart.append(1 - (mean + before / early) @ (mean - before / late))
    return np.maximum(np.array(gaps), 0), np.array(apart)
