"""What a fit found, summed up from its kept sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from wordtide.models.arrays import Floats, Ints
from wordtide.models.senses.scan.chain import Draw, Evidence
from wordtide.models.senses.scan.sticks import log_shares

INTERVAL = (0.05, 0.95)


@dataclass(frozen=True, slots=True)
class Posterior:
    """Every axis of senses follows `senses`, and every axis of slices follows `slices`."""

    senses: list[int]
    slices: list[int]  # the window's slices that have uses
    labels: Ints  # [uses]: the id of the most probable sense
    probabilities: Floats  # [uses, senses]
    shares: Floats  # [slices, senses]: the mean
    low: Floats  # [slices, senses]: the 90% interval
    high: Floats
    draws: Floats  # [draws, slices, senses]: the shares that those sum up
    word_paths: dict[str, Floats]  # [slices, senses]: the probability of each frequent word

    def share(self, sense: int, slices: Sequence[int]) -> tuple[float, float, float]:
        """A sense's mean share of some slices, and the ends of its 90% interval."""
        if sense not in self.senses or not slices:
            return 0.0, 0.0, 0.0
        rows, column = np.searchsorted(self.slices, slices), self.senses.index(sense)
        mean = float(self.shares[rows, column].mean())
        low, high = self.low[rows[0], column], self.high[rows[0], column]
        if len(rows) > 1:
            low, high = np.quantile(self.draws[:, rows, column].mean(axis=1), INTERVAL)
        return mean, min(float(low), mean), max(float(high), mean)

    @classmethod
    def empty(cls) -> "Posterior":
        none = np.zeros((0, 0))
        return cls([], [], np.zeros(0, np.int64), none, none, none, none, none[None], {})


def summarise(
    draws: Sequence[Draw], senses: Ints, evidence: Evidence, vocabulary: Sequence[str]
) -> Posterior:
    """Average the draws, leaving out the carried slice and any sense that no use prefers."""
    corpus, first = evidence.corpus, min(evidence.carried, 1)
    chances = np.sum([draw.chances[evidence.carried :] for draw in draws], axis=0)
    best = chances.argmax(axis=1)
    alive = np.unique(best)
    alpha = np.concatenate([draw.alpha for draw in draws], axis=-1)
    shares = _normalise(np.exp(log_shares(alpha)[alive, first:]))
    mean = shares.mean(axis=-1)
    low, high = np.quantile(shares, INTERVAL, axis=-1)
    probabilities = _normalise(chances.T[alive]).T
    own_low, own_high = _own_intervals(probabilities, corpus.rows[evidence.carried :] - first)
    psi = np.mean([np.exp(draw.log_psi[:-1, alive, first:]) for draw in draws], axis=0)
    return Posterior(
        senses=senses[alive].tolist(),
        slices=corpus.slices[first:].tolist(),
        labels=senses[best],
        probabilities=probabilities,
        shares=mean.T,
        low=np.minimum(np.minimum(low, mean).T, own_low),
        high=np.maximum(np.maximum(high, mean).T, own_high),
        draws=shares.T,
        word_paths={vocabulary[word]: psi[place].T for place, word in enumerate(corpus.moving)},
    )


def _own_intervals(probabilities: Floats, rows: Ints) -> Floats:
    """Jeffreys' intervals [2, slices, senses], which owe nothing to the slices around.

    The prior's smoothness is wrong where shares jump, and a few sweeps understate the doubt about
    labels. So each use counts only for the information that its label holds.
    """
    counts = np.add.reduceat(probabilities, np.flatnonzero(np.diff(rows, prepend=-1)))
    means, doubt = probabilities.mean(axis=0), (probabilities * (1 - probabilities)).mean(axis=0)
    information = 1 - doubt / (means * (1 - means) + 1e-9)
    own, others = information * counts, information * (counts.sum(axis=1, keepdims=True) - counts)
    low, high = (betaincinv(own + 0.5, others + 0.5, end) for end in INTERVAL)
    return np.array([np.where(own < 0.5, 0, low), np.where(others < 0.5, 1, high)])


def _normalise(weights: Floats) -> Floats:
    normalised: Floats = weights / weights.sum(axis=0)
    return normalised
