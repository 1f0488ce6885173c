"""A cluster becomes a new sense if Infinite SCAN, given that sense, finds that it was absent."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wordtide.models.arrays import Floats, Ints, commonest
from wordtide.models.senses.fitting import Fitter
from wordtide.models.senses.known import NEVER, KnownSenses
from wordtide.models.senses.novelty import LASTING_USES, Novelty
from wordtide.models.senses.scan.posterior import Posterior

LEAST_RISE = 5.0
CERTAINTY = 0.8


@dataclass(frozen=True, slots=True)
class Birth:
    """A sense confirmed as new. Its rows are the window's, the most telling first."""

    sense: int
    members: Ints
    old: Ints


def find_birth(
    known: KnownSenses, novelties: Sequence[Novelty], fitter: Fitter, rng: Generator
) -> Birth | None:
    """The first cluster that is neither a known sense nor refuted by the sampler."""
    for novelty in novelties:
        rows = novelty.space.rows[novelty.members]
        if returning := known_sense(known, novelty):
            if returning not in known.scan.senses:
                known.scan.relabel(rows, returning)
        elif not was_seasonal(novelty) and (sense := _try_as_sense(known, novelty, fitter, rng)):
            known.founders[rows] = True
            known.announce(sense)
            known[sense].centres = novelty.space.centres(novelty.members)
            return _birth(sense, novelty)
    return None


def known_sense(known: KnownSenses, novelty: Novelty) -> int | None:
    """The sense that this cluster is, if it was announced or was common in an earlier season."""
    space, members = novelty.space, novelty.members
    holder = commonest(known.scan.labels[space.rows[members]])
    if known[holder].announced >= np.sort(space.usage.slices[members])[len(members) // 10]:
        return holder
    senses = [
        sense
        for sense, record in known.records.items()
        if record.announced != NEVER or 2 * record.earlier_peak >= novelty.share
    ]
    return known.recognise(space.centres(members), space.centres(novelty.old), senses)


def was_seasonal(novelty: Novelty) -> bool:
    """Whether an old slice, even one that has left the window, clearly had half the share."""
    old = slice(novelty.cluster.span + 1, None)
    counts, totals = novelty.counts[old], np.bincount(novelty.ages)[old]
    surely = counts - np.sqrt(counts)
    return bool(((surely >= LASTING_USES) & (2 * surely > novelty.share * totals)).any())


def had_season(least_shares: Floats, share: float) -> bool:
    """The same by the sampler's shares of the old slices, of which the last may be the start."""
    return bool(2 * least_shares[:-1].max(initial=0) > share)


def chance_of_birth(posterior: Posterior, sense: int, onset: int) -> float:
    """The posterior probability that the share is now many times what it was before `onset`.

    It is nil if an earlier slice surely had half of it.
    """
    if sense not in posterior.senses:
        return 0.0
    shares = posterior.draws[:, :, posterior.senses.index(sense)]
    if not (before := np.less(posterior.slices, onset)).any():
        return 1.0  # a short window holds no old slice, so the scan statistic stands alone
    if had_season(posterior.low[before, posterior.senses.index(sense)], shares[:, -2:].mean()):
        return 0.0
    now, usual = shares[:, -2:].mean(axis=1), np.median(shares[:, before], axis=1)
    return float((now > LEAST_RISE * usual).mean())


def _try_as_sense(
    known: KnownSenses, novelty: Novelty, fitter: Fitter, rng: Generator
) -> int | None:
    """The cluster keeps its label and every other use is free, so old uses can join it."""
    space, scan, pinned = novelty.space, deepcopy(known.scan), known.pinned()
    rows, onset = space.rows[novelty.members], int(space.usage.slices[~novelty.old].min())
    sense = scan.relabel(rows, _own_sense(known, rows, onset))
    pinned[rows] = True
    if chance_of_birth(fitter.fit(scan, pinned, rng), sense, onset) < CERTAINTY:
        return None
    known.scan = scan
    return sense


def _own_sense(known: KnownSenses, rows: Ints, onset: int) -> int | None:
    """The sense that a split made for these uses, if it has no part in the word's past."""
    labels, old = known.scan.labels, known.usage.slices < onset
    sense = commonest(labels[rows])
    own = labels == sense
    is_new = LEAST_RISE * own[old].sum() * (~old).sum() < own[~old].sum() * old.sum()
    return sense if is_new and known[sense].announced == NEVER else None


def _birth(sense: int, novelty: Novelty) -> Birth:
    space, members = novelty.space, novelty.members
    # Misfits come the worst first, and the last may be old uses.
    telling = len(members) * 2 // 3 + 1 if novelty.cluster.misfit else len(members)
    shown = np.append(space.most_typical(members[:telling]), members[telling:])
    old = np.setdiff1d(np.flatnonzero(novelty.old & ~space.remembered), novelty.cluster.uses)
    return Birth(sense, space.rows[shown], space.rows[space.most_typical(old)])
