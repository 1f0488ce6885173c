"""Which clusters of recent uses deserve to be put to the sampler as a new sense.

docs/senses.md explains each test, and how its constants were chosen.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from wordtide.models.senses.space import Space, distance, variance_between, variety
from wordtide.models.senses.usage import UNKNOWN, commonest_share

OLD_SLICES, OLD_USES = 4, 10
LONGEST_SPAN = 8  # slices, or a third of a longer window
LASTING_USES = 2  # beside those of the cluster's busiest slice
LEAST_EVIDENCE, LEAST_MISFIT_EVIDENCE = 3.0, 7.0
AMPLE = 30  # more uses than this, or more evidence, make a cluster no surer
LEAST_APART, LEAST_MISFIT_APART = 0.04, 0.06
LEAST_EFFECT, LEAST_VARIETY = 0.07, 0.85
CALM_TOPICS, CALM_DRIFT = 0.005, 0.02  # each adds one to the dispersion
EARLY_WARNING = 30.0
TAIL = 3.0  # false alerts grow with this power of one over the least effect


@dataclass(frozen=True)
class Novelty:
    """A cluster as the tests see it. Ages count the slices that have uses, from 0."""

    space: Space
    ages: Ints
    cluster: Cluster

    @cached_property
    def old(self) -> Flags:
        return self.ages > self.cluster.span

    @cached_property
    def members(self) -> Ints:
        """The cluster's recent uses."""
        return self.cluster.uses[~self.old[self.cluster.uses]]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.ages[self.cluster.uses], minlength=self.ages.max() + 1)

    @cached_property
    def share(self) -> float:
        """Of the two newest slices: the low end of Jeffreys' 90% interval."""
        own, total = self.counts[:2].sum(), (self.ages < 2).sum()
        return float(betaincinv(own + 0.5, total - own + 0.5, 0.05))

    @cached_property
    def apart(self) -> float:
        """The distance from the nearest tenth of the old uses."""
        new, old = self.space.word[self.members], self.space.word[self.old]
        nearest = np.argsort(-(old @ new.sum(axis=0)), kind="stable")
        return distance(new, old[nearest[: max(OLD_USES, len(old) // 10)]])


def find_clusters(
    space: Space, nearest: Ints, senses: Sequence[Ints], window: int
) -> list[Novelty]:
    """The strongest first. `senses` are clusters too."""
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
    clusters.sort(key=lambda cluster: -cluster.evidence)
    return [Novelty(space, ages, cluster) for cluster in clusters]


def passing(novelties: Sequence[Novelty], false_alerts: float) -> list[Novelty]:
    leeway = log(false_alerts / DEFAULT_FALSE_ALERTS)
    return [novelty for novelty in novelties if all(test(novelty, leeway) for test in TESTS)]


def is_stirring(novelties: Sequence[Novelty], false_alerts: float) -> bool:
    """Whether a cluster, however young, would pass on a far larger budget."""
    leeway = log(EARLY_WARNING * false_alerts / DEFAULT_FALSE_ALERTS)
    return any(beats_chance(n, leeway) and is_more_than_a_topic(n, leeway) for n in novelties)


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
    return novelty.apart > (LEAST_MISFIT_APART if novelty.cluster.misfit else LEAST_APART)


def is_more_than_a_topic(novelty: Novelty, leeway: float) -> bool:
    if novelty.cluster.misfit:
        return reads_like_code(novelty)
    return effect(novelty) > LEAST_EFFECT * exp(-leeway / TAIL)


def reads_like_code(novelty: Novelty) -> bool:
    """A code word is in no set phrase, and turns up in contexts nearly as varied as ever."""
    space, members, old = novelty.space, novelty.members, novelty.old
    return (
        len(members) >= OLD_USES
        and commonest_share(space.usage.neighbours[members]) < 0.5
        and variety(space.context[members]) > LEAST_VARIETY * variety(space.context[old])
    )


def effect(novelty: Novelty) -> float:
    """How far the cluster lies from the old uses, how common it is, and how sure that is."""
    new, old = novelty.space.word[novelty.members], novelty.space.word[novelty.old]
    evidence = np.clip(novelty.cluster.evidence, 0, AMPLE) / dispersion(novelty)
    size = distance(new, old) * novelty.share**0.25 * min(len(new) / AMPLE, 1)
    return float(size * (novelty.apart * evidence) ** 0.5)


def dispersion(novelty: Novelty) -> float:
    """A word whose stories come and go gives evidence of change by chance, as its past shows."""
    space, old = novelty.space, novelty.old
    others = np.setdiff1d(np.flatnonzero(~old), novelty.members)
    drift = distance(space.word[others], space.word[old]) if len(others) > OLD_USES else 0
    topics = variance_between(space.context[old], novelty.ages[old])
    return 1 + topics / CALM_TOPICS + drift / CALM_DRIFT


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
