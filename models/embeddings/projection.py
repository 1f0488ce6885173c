"""A linear map that keeps what tells a word's senses apart, and drops the rest.

An encoder's vector also says where the word stands, in what grammar and about what. Fisher's
discriminant, pooled over many words with known senses, finds the directions in which senses differ
and their uses agree. The same directions serve words that it never saw.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.linalg import eigh

from wordtide.models.arrays import Floats, Ints

FOLDER = Path(__file__).with_name("projections")
DIMENSIONS = 128
SHRINKAGE = 0.3


@dataclass(frozen=True, slots=True)
class Projection:
    mean: Floats
    axes: Floats  # [the encoder's dimensions, DIMENSIONS]

    def __call__(self, vectors: Floats) -> Floats:
        return (vectors - self.mean) @ self.axes

    @classmethod
    def fit(cls, words: Iterable[tuple[Floats, Ints]], dimensions: int = DIMENSIONS) -> Self:
        """From each word's vectors and their senses, numbered from 0, of two uses or more."""
        means, within, between = [], [], []
        for vectors, senses in words:
            sizes = np.bincount(senses)
            centres = np.eye(len(sizes))[senses].T @ vectors / sizes[:, None]
            means.append(vectors.mean(axis=0))
            within.append(_unbiased(vectors - centres[senses], sizes[senses, None]))
            between.append(_unbiased(centres - centres.mean(axis=0), np.array(len(sizes))))
        noise, signal = (rows.T @ rows / len(rows) for rows in map(np.vstack, (within, between)))
        sphere = np.eye(len(noise)) * noise.diagonal().mean()
        axes = eigh(signal, noise + SHRINKAGE * sphere)[1][:, ::-1][:, :dimensions]
        return cls(np.mean(means, axis=0).astype(np.float32), axes.astype(np.float32))

    @classmethod
    def folding(cls, vectors: Floats) -> Self:
        """With no senses to learn from: take out what all vectors share, and add the quarters."""
        return cls(vectors.mean(axis=0), np.tile(np.eye(vectors.shape[1] // 4, dtype="f4"), (4, 1)))

    def save(self, encoder: str) -> None:
        axes = (self.axes / np.abs(self.axes).max()).astype(np.float16)
        np.savez_compressed(_file(encoder), mean=self.mean, axes=axes)

    @classmethod
    def of(cls, encoder: str) -> Self | None:
        """The one that is shipped for a model of this name."""
        if not _file(encoder).is_file():
            return None
        with np.load(_file(encoder)) as arrays:
            return cls(arrays["mean"], arrays["axes"].astype(np.float32))


def _file(encoder: str) -> Path:
    return FOLDER / f"{encoder.replace('/', '--')}.npz"


def _unbiased(deviations: Floats, counts: Ints) -> Floats:
    scaled: Floats = deviations * np.sqrt(counts / (counts - 1))
    return scaled
