"""The small space in which the classifier works, made from word vectors and a lexicon."""

from collections.abc import Mapping

import numpy as np

from wordtide.models.arrays import Floats, unit
from wordtide.models.embeddings.vectors import WordVectors

TOPICS = 60  # principal components kept
COMMON_WORDS = 8_000  # the components are those of the commonest words
HALF_WEIGHT_RANK = 300  # commoner words than this are mostly grammar

# Products of whole numbers below 2**24 are exact, in whatever order BLAS adds them up.
VECTOR_GRID, AXIS_GRID = 512, 8192


def project(vectors: WordVectors | None, lexicon: Mapping[str, float]) -> tuple[list[str], Floats]:
    """The usable words, and for each its leaning followed by TOPICS other coordinates.

    A word's leaning is its place on the line from the lexicon's bad words to its good ones, in
    standard deviations. It extends the lexicon to every word that has a vector.
    """
    index = vectors.index if vectors else {}
    rows = sorted((row, word) for word, row in index.items() if _is_word(word))
    words = [word for _, word in rows]
    if not (vectors and words):
        return [], np.zeros((0, 1 + TOPICS), np.float32)
    matrix = vectors.matrix[[row for row, _ in rows]]
    matrix -= matrix.mean(axis=0)
    matrix = np.rint(unit(matrix) * VECTOR_GRID)
    valences = np.array([lexicon.get(word, 0.0) for word in words])
    axes = np.vstack([_leaning_axis(matrix, valences), _principal_axes(matrix[:COMMON_WORDS])])
    projected = matrix @ np.rint(axes.T * AXIS_GRID).astype(np.float32)
    projected[:, 0] /= max(projected[:, 0].std(), 1)
    projected[:, 1:] = unit(projected[:, 1:])
    return words, projected * rarity(len(words))[:, None]


def rarity(count: int) -> Floats:
    """The weights of so many words, the commonest first."""
    ranks = np.arange(1, count + 1, dtype=np.float32)
    return ranks / (ranks + min(HALF_WEIGHT_RANK, count // 50))


def _is_word(entry: str) -> bool:
    return len(entry) > 1 and entry.replace("'", "").isalnum()


def _leaning_axis(matrix: Floats, valences: Floats) -> Floats:
    rated = valences != 0
    centred = valences[rated] - valences.sum() / max(rated.sum(), 1)
    return unit((matrix[rated] * centred[:, None]).sum(axis=0))


def _principal_axes(matrix: Floats) -> Floats:
    exact = matrix.astype(np.float64)
    found = np.linalg.eigh(exact.T @ exact).eigenvectors.T[::-1][:TOPICS]
    # An eigenvector's sign is arbitrary, and stored weights must mean the same on any machine.
    largest = found[np.arange(len(found)), np.abs(found).argmax(axis=1)]
    return np.pad(found * np.sign(largest)[:, None], ((0, TOPICS - len(found)), (0, 0)))
