"""Runs Infinite SCAN on a word's window, with each use's vector as further evidence."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.senses.clusters import standard_surprise
from wordtide.models.senses.known import KnownSenses
from wordtide.models.senses.scan.emission import GaussianEmission
from wordtide.models.senses.scan.model import InfiniteScan
from wordtide.models.senses.scan.posterior import Posterior
from wordtide.models.senses.space import Space

EMITTED_COMPONENTS = 32
WORD_WEIGHT = 0.3  # the vectors have already seen the words


class Fitter:
    """Without `embeddings` the sampler sees only words, as in the paper."""

    def __init__(self, known: KnownSenses, space: Space, embeddings: bool) -> None:
        self._known, self._embeddings = known, embeddings
        self._seeds = known.memory.seeds[known.memory.seeds > 0]
        emitting = ~space.remembered
        emitting[space.remembered] = known.memory.seeds > 0
        points = space.points[:, :EMITTED_COMPONENTS]
        surprise = standard_surprise(space, space.usage.original) * points.std()
        self._gaussian = GaussianEmission(np.column_stack([points, surprise])[emitting])
        self._word_weight = WORD_WEIGHT if embeddings else 1.0

    def fit(self, scan: InfiniteScan, pinned: Flags, rng: Generator) -> Posterior:
        """From the labels as they stand, and among those senses."""
        senses = scan.senses

        def emission(slots: Ints, _: int) -> Floats:
            return self._likelihoods(slots, senses)

        return scan.fit(
            rng,
            moves=False,
            emission=emission if self._embeddings else None,
            word_weight=self._word_weight,
            pinned=pinned,
        )

    def nearest_senses(self) -> Ints:
        """The likeliest sense of each use, by its vector alone."""
        scan = self._known.scan
        scores = self._likelihoods(_slots(scan.labels, scan.senses), scan.senses)
        sizes = np.bincount(scan.labels)[scan.senses]
        nearest: Ints = np.array(scan.senses)[(scores + np.log(sizes)).argmax(axis=1)]
        return nearest

    def classify(self, contexts: Sequence[Sequence[str]]) -> list[int]:
        """The uses that follow the window's in the space, from which nothing is learned."""
        scan = self._known.scan
        scores = np.array([scan.log_probabilities(c, self._word_weight) for c in contexts])
        if self._embeddings:
            slots = np.append(_slots(scan.labels, scan.senses), np.full(len(contexts), -1))
            scores += self._likelihoods(slots, scan.senses)[-len(contexts) :]
        return [scan.senses[slot] for slot in scores.argmax(axis=1)]

    def _likelihoods(self, slots: Ints, senses: Sequence[int]) -> Floats:
        """A seeded sense's examples help to place it, and count towards no share."""
        slots = np.append(_slots(self._seeds, senses), slots)
        return self._gaussian(slots, len(senses))[len(self._seeds) :]


def _slots(labels: Ints, senses: Sequence[int]) -> Ints:
    return np.where(np.isin(labels, senses), np.searchsorted(senses, labels), -1)
