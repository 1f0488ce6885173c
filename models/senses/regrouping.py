"""Split and merge moves for the sampler, proposed from the vectors.

A likelihood keeps splitting, since every sense holds many topics. So small groups of like uses
are merged, in Ward's manner, until every merge left would blur uses that really differ.
"""

import numpy as np

from wordtide.models.arrays import Floats, Ints, commonest, unit
from wordtide.models.senses.fitting import EMITTED_COMPONENTS
from wordtide.models.senses.known import KnownSenses
from wordtide.models.senses.scan.emission import GaussianEmission
from wordtide.models.senses.scan.moves import SLOTS
from wordtide.models.senses.space import Space, distances, smoothed
from wordtide.models.senses.usage import FEWEST_USES

GROUPS, USES_PER_GROUP, KMEANS_STEPS = 32, 8, 8
SIZE_POWER = 0.2
DEAREST_MERGE = 0.07
INERTIA = 1.2  # favours the senses as they stand, so that one at the limit does not flicker
SLIVER = 0.03  # of the uses: too few to stand alone


def regroup(known: KnownSenses, space: Space, nearest: Ints) -> None:
    """Regroup the uses of all senses that are not protected. Only groups that move are touched."""
    labels = known.labels(space.rows)
    protected = [sense for sense in known.scan.senses if known[sense].protected]
    free = np.flatnonzero(~np.isin(labels, [0, *protected]))
    if len(free) < FEWEST_USES:
        return
    groups = small_groups(space.points, nearest, free)
    homes = np.array([commonest(labels[free[groups == g]]) for g in range(groups.max() + 1)])
    members = np.zeros((len(labels), len(homes)), np.float32)
    members[free, groups] = 1
    clusters = merge_groups(space, members, homes, max(SLOTS - len(protected), 1))
    _adopt(known, space, free, clusters[groups], homes[groups])


def small_groups(coordinates: Floats, nearest: Ints, uses: Ints) -> Ints:
    """A group number for each use: k-means on smoothed points, then the sampler's Gaussians."""
    points = smoothed(smoothed(coordinates, nearest), nearest)[uses]
    count = max(min(GROUPS, len(points) // USES_PER_GROUP), 1)
    centres = points[np.arange(count) * len(points) // count]
    for _ in range(KMEANS_STEPS):
        groups = (points @ centres.T).argmax(axis=1)
        centres = unit(np.eye(count, dtype=points.dtype)[groups].T @ points)
    emission = GaussianEmission(coordinates[uses, :EMITTED_COMPONENTS])
    for _ in range(2):
        groups = np.unique(groups, return_inverse=True)[1]
        groups = emission(groups, groups.max() + 1).argmax(axis=1)
    return np.unique(groups, return_inverse=True)[1]


def merge_groups(space: Space, members: Floats, homes: Ints, most: int) -> Ints:
    """A cluster number for each group; `homes` are the senses that the groups now belong to."""
    word, context, sizes = members.T @ space.word, members.T @ space.context, members.sum(axis=0)
    together = (homes[:, None] == homes) * np.outer(sizes, sizes)
    tables = np.array([word @ word.T, context @ context.T, together])
    joined = np.eye(len(homes))  # [groups, clusters]
    while joined.shape[1] > 1:
        costs = merge_costs(joined.T @ tables @ joined, (sizes @ joined).astype(np.int64))
        keep, drop = np.unravel_index(costs.argmin(), costs.shape)
        if costs[keep, drop] > DEAREST_MERGE and joined.shape[1] <= most:
            break
        joined[:, keep] += joined[:, drop]
        joined = np.delete(joined, drop, axis=1)
    clusters: Ints = joined.argmax(axis=1)
    return clusters


def merge_costs(tables: Floats, sizes: Ints) -> Floats:
    """For each pair of clusters: high if they are unlike and large."""
    word, context, together = tables
    pairs = np.outer(sizes, sizes)
    costs: Floats = np.sqrt((0.02 + distances(word, sizes)) * (0.02 + distances(context, sizes)))
    costs *= (pairs / np.add.outer(sizes, sizes) / sizes.sum()) ** SIZE_POWER
    # A fixed phrase is tight and far from the rest, yet no sense of its own.
    spreads = np.maximum(1 - (word.diagonal() - sizes) / np.maximum(pairs.diagonal() - sizes, 1), 0)
    costs *= np.add.outer(spreads, spreads)
    costs *= INERTIA ** (1 - 2 * together / pairs)
    costs[np.minimum.outer(sizes, sizes) < max(SLIVER * sizes.sum(), USES_PER_GROUP)] *= 0.1
    np.fill_diagonal(costs, np.inf)
    return costs


def heirs(clusters: Ints, labels: Ints) -> dict[int, int]:
    """The sense that each cluster carries on; the others are new. Uses are in order of time.

    When a sense splits, its id stays with its oldest uses. When senses merge, the largest lasts.
    """
    senses: dict[int, int] = {}
    for sense in sorted(set(labels.tolist()), key=lambda sense: (-(labels == sense).sum(), sense)):
        own = clusters[labels == sense]
        senses.setdefault(commonest(own[: len(own) // 3 + 1]), sense)
    return senses


def _adopt(known: KnownSenses, space: Space, free: Ints, clusters: Ints, homes: Ints) -> None:
    """Make the clusters the senses: old ones go on, merge or return, and the rest are new."""
    scan, rows = known.scan, space.rows[free]
    labels, senses = scan.labels[rows], heirs(clusters, homes)
    for ended in sorted(set(labels.tolist()) - set(senses.values())):
        if heir := senses.get(commonest(clusters[labels == ended])):
            scan.merge(heir, ended)
            known[ended].peak = 0  # it has not faded: its uses are still there to be counted
    for cluster in range(clusters.max() + 1):
        moved = (clusters == cluster) & (homes != senses.get(cluster))
        if moved.any():
            scan.relabel(rows[moved], senses.get(cluster) or _returning(known, space, free[moved]))


def _returning(known: KnownSenses, space: Space, uses: Ints) -> int | None:
    """The dormant sense that these uses are, if any."""
    rest = np.delete(np.arange(len(space.rows)), uses)
    return known.recognise(space.centres(uses), space.centres(rest), known.dormant())
