"""What a fit found, summed up from its kept sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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
    low: Floats  # [slices, senses]: the 90% credible interval
    high: Floats
    draws: Floats  # [draws, slices, senses]: the shares that those sum up
    word_paths: dict[str, Floats]  # [slices, senses]: the probability of each frequent word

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
    psi = np.mean([np.exp(draw.log_psi[:-1, alive, first:]) for draw in draws], axis=0)
    return Posterior(
        senses=senses[alive].tolist(),
        slices=corpus.slices[first:].tolist(),
        labels=senses[best],
        probabilities=_normalise(chances.T[alive]).T,
        shares=mean.T,
        low=np.minimum(low, mean).T,
        high=np.maximum(high, mean).T,
        draws=shares.T,
        word_paths={vocabulary[word]: psi[place].T for place, word in enumerate(corpus.moving)},
    )


def _normalise(weights: Floats) -> Floats:
    normalised: Floats = weights / weights.sum(axis=0)
    return normalised
