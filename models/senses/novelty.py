"""Which clusters of recent uses deserve to be put to the sampler as a new sense.

docs/senses.md explains each test, and how its constants were chosen.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import exp, log

import numpy as np
from scipy.special import betaincinv

from wordtide.models.arrays import Flags, Ints, commonest
from wordtide.models.senses import DEFAULT_FALSE_ALERTS
from wordtide.models.senses.clusters import (
    Cluster,
    best_of,
    collocations,
    misfits,
    neighbourhoods,
)
from wordtide.models.senses.space import Space, distance, sameness
from wordtide.models.senses.usage import UNKNOWN, commonest_share

OLD_SLICES, OLD_USES = 4, 10
LONGEST_SPAN = 8  # slices, or a third of a longer window
LASTING_USES = 2  # beside those of the cluster's busiest slice
LEAST_EVIDENCE = 4.5
LEAST_MISFIT_EVIDENCE = 10.5
LEAST_EFFECT, LEAST_PHRASE_EFFECT = 1.7, 2.2
AMPLE_USES = 40
LEAST_DRIFT = 0.005
MOST_SAMENESS = 0.1
LEAST_APART = 0.2
TAIL = 3.0  # false alerts grow with this power of one over the least effect


@dataclass(frozen=True, slots=True)
class Novelty:
    """A cluster as the tests see it. Ages count the slices that have uses, from 0."""

    space: Space
    ages: Ints
    cluster: Cluster

    @property
    def old(self) -> Flags:
        return self.ages > self.cluster.span

    @property
    def members(self) -> Ints:
        """The cluster's recent uses."""
        return self.cluster.uses[~self.old[self.cluster.uses]]

    @property
    def counts(self) -> Ints:
        return np.bincount(self.ages[self.cluster.uses], minlength=self.ages.max() + 1)

    @property
    def share(self) -> float:
        """Of the two newest slices: the low end of Jeffreys' 90% interval."""
        own, total = self.counts[:2].sum(), (self.ages < 2).sum()
        return float(betaincinv(own + 0.5, total - own + 0.5, 0.05))

    @property
    def is_phrase(self) -> bool:
        return commonest_share(self.space.usage.neighbours[self.members]) > 0.5


def find_novelties(
    space: Space, nearest: Ints, senses: Sequence[Ints], window: int, false_alerts: float
) -> list[Novelty]:
    """The clusters that pass every test, the strongest first. `senses` are clusters too."""
    ranks = np.unique(space.usage.slices, return_inverse=True)[1]
    ages = ranks.max() - ranks
    if not len(spans := _spans(ages, space.remembered, window)):
        return []
    clusters = [
        *neighbourhoods(space, nearest, ages, spans),
        *collocations(space, ages, spans),
        *best_of(senses, ages, spans),
        *misfits(space, ages, spans),
    ]
    leeway = log(false_alerts / DEFAULT_FALSE_ALERTS)
    novelties = (Novelty(space, ages, cluster) for cluster in clusters)
    passed = [novelty for novelty in novelties if all(test(novelty, leeway) for test in TESTS)]
    return sorted(passed, key=lambda novelty: -novelty.cluster.evidence)


def beats_chance(novelty: Novelty, leeway: float) -> bool:
    least = LEAST_MISFIT_EVIDENCE if novelty.cluster.misfit else LEAST_EVIDENCE
    return novelty.cluster.evidence > least - leeway and len(novelty.members) > LASTING_USES


def lasts(novelty: Novelty, leeway: float) -> bool:
    """It is not the story of one slice, nor of slices that are over."""
    recent = novelty.counts[: novelty.cluster.span + 1]
    return bool(recent[0] and recent.sum() - recent.max() >= LASTING_USES)


def has_many_voices(novelty: Novelty, leeway: float) -> bool:
    """No author wrote most of it, unless they write most of the rest too."""
    authors, members = novelty.space.usage.authors, novelty.members
    busiest = commonest(authors[members])
    wrote_it, wrote_rest = authors[members] == busiest, np.delete(authors, members) == busiest
    return bool(busiest == UNKNOWN or wrote_it.mean() <= 0.5 or wrote_rest.mean() >= 0.5)


def stands_apart(novelty: Novelty, leeway: float) -> bool:
    """A corner of a known sense that grew lies far from most old uses, but not from the nearest."""
    space, members, old = novelty.space, novelty.members, np.flatnonzero(novelty.old)
    closeness = space.points[old] @ space.points[members].sum(axis=0)
    nearest = old[np.argsort(-closeness, kind="stable")[: max(OLD_USES, len(old) // 10)]]
    near, far = (distance(space.word[members], space.word[uses]) for uses in (nearest, old))
    return novelty.cluster.misfit or near > LEAST_APART * far


def is_more_than_a_topic(novelty: Novelty, leeway: float) -> bool:
    """A code word turns up in contexts as varied as ever. Other senses must move the word far."""
    if novelty.cluster.misfit:
        new, old = (novelty.space.context[uses] for uses in (novelty.members, novelty.old))
        return sameness(new) - sameness(old) < MOST_SAMENESS
    least = LEAST_PHRASE_EFFECT if novelty.is_phrase else LEAST_EFFECT
    return effect(novelty) > least * exp(-leeway / TAIL)


def effect(novelty: Novelty) -> float:
    """How far the cluster lies from the old uses, over how far the word's other uses drifted."""
    space, members, old = novelty.space, novelty.members, novelty.old
    others = np.setdiff1d(np.flatnonzero(~old), members)
    drift = distance(space.word[others], space.word[old]) if len(others) > OLD_USES else 0
    word = distance(space.word[members], space.word[old]) / (drift + LEAST_DRIFT)
    topic = distance(space.context[members], space.context[old])
    return float(word * (topic * novelty.share) ** 0.5 * min(len(members) / AMPLE_USES, 1))


TESTS: list[Callable[[Novelty, float], bool]] = [
    beats_chance,
    lasts,
    has_many_voices,
    stands_apart,
    is_more_than_a_topic,
]


def _spans(ages: Ints, remembered: Flags, window: int) -> Ints:
    """The ages up to which uses may count as recent, and leave enough history."""

    def possible() -> Iterator[int]:
        for span in range(1, min(max(LONGEST_SPAN, window // 3), ages.max() + 1 - OLD_SLICES)):
            if (ages > span).sum() >= OLD_USES and (ages[remembered] > span).all():
                yield span

    return np.fromiter(possible(), np.int64)
