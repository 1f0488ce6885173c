"""Kulldorff's scan statistic, over sets of uses that may be a new sense.

A use joins a set without regard to its own date, so under no change the number of recent uses in
one is binomial. The null allows a set to have doubled its share: growth is not news.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from wordtide.models.arrays import Flags, Floats, Ints, unit
from wordtide.models.senses.space import NEIGHBOURS, Space, centred, principal_points, smoothed
from wordtide.models.senses.usage import UNKNOWN

ORDINARY_GROWTH = 2.0
AGREEMENT_WEIGHT = 0.7  # of how a misfit resembles the recent ones, beside its surprise
STRANGENESS_WEIGHT = 0.4
CENTRES, LARGEST_BALL, KEPT, REFERENCES = 40, 300, 3, 500  # these bound the cost of the search


@dataclass(frozen=True, slots=True)
class Cluster:
    uses: Ints
    span: int  # uses of this age or less are recent
    evidence: float  # a log-likelihood ratio, less the log of the number of such sets
    misfit: bool = False


def neighbourhoods(space: Space, nearest: Ints, ages: Ints, spans: Ints) -> list[Cluster]:
    """Balls around the newest uses, each cut where it is most surprisingly recent."""
    centres = np.flatnonzero(ages == 0)
    centres = centres[np.argsort(-(ages[nearest[centres]] <= 2).sum(axis=1), kind="stable")]
    smooth = smoothed(space.points, nearest)
    closeness = smooth[centres[:CENTRES]] @ unit(space.points + 2 * smooth).T
    balls = np.argsort(-closeness, axis=1)[:, :LARGEST_BALL]
    recent = ages[:, None] <= spans
    sizes = np.arange(1, balls.shape[1] + 1)[:, None]
    ratios = log_ratios(recent[balls].cumsum(axis=1), sizes, recent.mean(axis=0))
    lasts = ratios.max(axis=2).argmax(axis=1)
    return best_of([ball[: last + 1] for ball, last in zip(balls, lasts, strict=True)], ages, spans)


def collocations(space: Space, ages: Ints, spans: Ints) -> list[Cluster]:
    """Uses that share an adjacent word."""
    neighbours = space.usage.neighbours
    words, counts = np.unique(neighbours[ages == 0], return_counts=True)
    repeated = words[(counts > 1) & (words != UNKNOWN)]
    left, right = neighbours.T
    return best_of([np.flatnonzero((left == w) | (right == w)) for w in repeated], ages, spans)


def misfits(space: Space, ages: Ints, spans: Ints) -> list[Cluster]:
    """The uses in which the word fits worst, and in the same way. The worst come first."""
    surprise = standard_surprise(space, ages > spans[-1])
    weights = expit(2 * surprise - 1)
    points = _whitened(unit(principal_points(centred(space.word))), weights)
    found = []
    for span in spans.tolist():
        recent = ages <= span
        score = surprise + AGREEMENT_WEIGHT * _standard(agreement(points, weights, recent))
        worst = np.argsort(-score, kind="stable")[: len(ages) // 4]
        ratios = log_ratios(recent[worst].cumsum(), np.arange(len(worst)) + 1, recent.mean())
        found.append(Cluster(worst[: ratios.argmax() + 1], span, float(ratios.max()), True))
    return [max(found, key=lambda cluster: cluster.evidence)]


def standard_surprise(space: Space, old: Flags) -> Floats:
    """With each use's strangeness, which stands alone where the encoder cannot say the word."""
    surprise, strange = space.usage.surprise, _standard(strangeness(space, old))
    if np.isnan(surprise).any():
        return strange
    return _standard(_standard(surprise) + STRANGENESS_WEIGHT * strange)


def strangeness(space: Space, old: Flags) -> Floats:
    """The distance from the most similar old uses. Its own slice may share its story."""
    known = np.flatnonzero(old)[:: old.sum() // REFERENCES + 1]
    similarities = space.word @ space.word[known].T
    similarities[space.usage.slices[:, None] == space.usage.slices[known]] = 0
    most = min(NEIGHBOURS, len(known))
    nearest = np.partition(similarities, -most, axis=1)[:, -most:]
    distances: Floats = np.sqrt(np.maximum(1 - nearest.mean(axis=1), 0))
    return distances


def agreement(points: Floats, weights: Floats, recent: Flags) -> Floats:
    """A linear discriminant of recent uses from old ones, in which no use has its own say."""
    votes = weights * (recent - weights @ recent / weights.sum())
    scores: Floats = points @ (votes @ points) - votes * (points**2).sum(axis=1)
    return scores


def log_ratios(recent: Ints, sizes: Ints, recent_share: Floats) -> Floats:
    """One-sided binomial log-likelihood ratios for sets with so many recent uses."""
    null = ORDINARY_GROWTH * recent_share / (1 + (ORDINARY_GROWTH - 1) * recent_share)
    rate = np.maximum(recent / sizes, null)
    rest = np.maximum(1 - rate, 1e-12)
    ratios: Floats = sizes * (rate * np.log(rate / null) + rest * np.log(rest / (1 - null)))
    return ratios


def best_of(sets: Sequence[Ints], ages: Ints, spans: Ints) -> list[Cluster]:
    """The most surprising few that hardly overlap, each at its best span."""
    if not (sets := [uses for uses in sets if len(uses)]):
        return []
    recent, sizes = ages[:, None] <= spans, np.array([[len(uses)] for uses in sets])
    counts = np.array([recent[uses].sum(axis=0) for uses in sets])
    # Big sets are few, so there were fewer chances to find one by luck.
    evidence = log_ratios(counts, sizes, recent.mean(axis=0)) - np.log(len(ages) / sizes)
    taken = np.zeros(len(ages), bool)
    clusters: list[Cluster] = []
    for index in np.argsort(-evidence.max(axis=1), kind="stable"):
        uses, best = sets[index], evidence[index].argmax()
        if len(clusters) < KEPT and 5 * taken[uses].sum() <= len(uses):
            taken[uses] = True
            clusters.append(Cluster(uses, int(spans[best]), float(evidence[index, best])))
    return clusters


def _standard(values: Floats) -> Floats:
    scores: Floats = (values - values.mean()) / max(values.std(), 1e-9)
    return scores


def _whitened(points: Floats, weights: Floats) -> Floats:
    points = points - weights @ points / weights.sum()
    variances, axes = np.linalg.eigh((points.T * weights) @ points)
    whitened: Floats = points @ axes / np.sqrt(variances + variances.mean() / 3 + 1e-9)
    return whitened
