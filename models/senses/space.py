"""The space in which one word's uses are compared, and their graph of nearest neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints, State, unit
from wordtide.models.compiled import compiled
from wordtide.models.senses.usage import Usage, unpack

COMPONENTS = 48
NEIGHBOURS = 10
BLOCK = 512  # rows of the similarity matrix at a time, so that they stay in cache


@dataclass(frozen=True, slots=True)
class Space:
    """Uses with their vectors unpacked, and their coordinates on the principal components."""

    usage: Usage
    word: Floats
    context: Floats
    points: Floats
    rows: Ints  # in the window; negative for remembered uses

    @classmethod
    def of(cls, memory: Usage, window: Usage) -> Self:
        usage = memory.join(window)
        word, context = unpack(usage.word), unpack(usage.context)
        points = principal_points(np.hstack([centred(word), centred(context)]))
        return cls(usage, word, context, unit(points), np.arange(-len(memory), len(window)))

    @property
    def remembered(self) -> Flags:
        return self.rows < 0

    def take(self, kept: Flags) -> Self:
        views = self.word[kept], self.context[kept], self.points[kept]
        return type(self)(self.usage.take(kept), *views, self.rows[kept])

    def centres(self, uses: Ints | Flags) -> State:
        return {"word": true_mean(self.word[uses]), "context": true_mean(self.context[uses])}

    def likeness(self, uses: Flags) -> Floats:
        """Of every use to the mean of these, in word and context together."""
        word, context = (view @ true_mean(view[uses]) for view in (self.word, self.context))
        total: Floats = word + context
        return total

    def most_typical(self, uses: Ints) -> Ints:
        """`uses`, from the nearest to their own mean to the farthest."""
        points = self.points[uses]
        return uses[np.argsort(-(points @ points.sum(axis=0)), kind="stable")]


def centred(vectors: Floats) -> Floats:
    return unit(vectors - vectors.mean(axis=0))


def principal_points(rows: Floats) -> Floats:
    """Coordinates [rows, components], the strongest component first, by subspace iteration."""
    basis = rows[np.linspace(0, len(rows) - 1, COMPONENTS).astype(int)].T
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    points = rows @ basis
    rotated: Floats = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return rotated


def nearest_neighbours(points: Floats) -> Ints:
    nearest = np.empty((len(points), min(NEIGHBOURS, len(points) - 1)), np.int64)
    for first in range(0, len(points), BLOCK):
        _most_similar(points[first : first + BLOCK] @ points.T, first, nearest)
    return nearest


def smoothed(points: Floats, nearest: Ints) -> Floats:
    """Average each use with its neighbours, which wears away what is particular to it."""
    return unit(points + points[nearest].sum(axis=1))


def distance(some: Floats, others: Floats) -> float:
    """The cosine distance between the true means of two samples of unit vectors."""
    return max(1 - float(true_mean(some) @ true_mean(others)), 0)


def variety(vectors: Floats) -> float:
    """The mean cosine distance between two different rows."""
    total, count = vectors.sum(axis=0), len(vectors)
    return 1 - float((total @ total - count) / (count * (count - 1)))


def variance_between(vectors: Floats, groups: Ints) -> float:
    """Of the groups' true means: the mean product of two different centred rows of one group."""
    order = np.argsort(groups, kind="stable")
    rows = vectors[order] - vectors.mean(axis=0)
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    products = (np.add.reduceat(rows, starts) ** 2).sum() - (rows**2).sum()
    return max(float(products / max((sizes * (sizes - 1)).sum(), 1)), 0)


def true_mean(vectors: Floats) -> Floats:
    """The sum, over the length that it would have without sampling noise."""
    total = vectors.sum(axis=0)
    scaled: Floats = total / _lengths(total @ total, np.array(len(vectors)))
    return scaled


def distances(products: Floats, sizes: Ints) -> Floats:
    """`distance` for every pair of groups, from the dot products of their sums."""
    lengths = _lengths(products.diagonal(), sizes)
    between: Floats = 1 - np.minimum(products / np.outer(lengths, lengths), 1.0)
    return between


def _lengths(squares: Floats, sizes: Ints) -> Floats:
    """Each row's product with itself is left out, or small samples would always look unlike."""
    mean_products = (squares - sizes) / np.maximum(sizes * (sizes - 1), 1)
    lengths: Floats = np.sqrt(sizes**2 * np.where(sizes > 1, np.maximum(mean_products, 1e-3), 1.0))
    return lengths


@compiled
def _most_similar(similarities: Floats, first: int, nearest: Ints) -> None:
    """Fill in the neighbours of the uses from `first` on, by insertion into a short list."""
    last = nearest.shape[1] - 1
    best = np.empty(last + 1, similarities.dtype)
    for row in range(len(similarities)):
        use = first + row
        best[:] = -np.inf
        for other in range(similarities.shape[1]):
            similarity = similarities[row, other]
            if similarity > best[last] and other != use:
                place = last
                while place > 0 and best[place - 1] < similarity:
                    best[place], nearest[use, place] = best[place - 1], nearest[use, place - 1]
                    place -= 1
                best[place], nearest[use, place] = similarity, other
