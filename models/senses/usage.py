"""What is kept of each sampled use: vectors, numbers and hashes, never text."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints, State, unit

FEWEST_USES = 20  # original ones, for a word to have senses at all
UNKNOWN = 0  # in place of a missing neighbour, author or substitute


@dataclass(frozen=True, slots=True)
class Usage:
    """One row for each use."""

    slices: Ints
    places: Ints  # in the slice's sample
    word: Ints  # [uses, d], packed: the word as it reads here
    context: Ints  # [uses, d], packed: what the words around it are about
    surprise: Floats  # -log P(word | context), or NaN if the encoder cannot say
    substitutes: Ints  # [uses, k]: the encoder's codes for what it expected instead
    neighbours: Ints  # [uses, 2]: hashes of the nearest content word on each side
    authors: Ints  # short hashes
    capital: Flags  # whether the word begins with one
    original: Flags  # neither a near-copy nor boilerplate, so it counts as evidence

    def __len__(self) -> int:
        return len(self.slices)

    def take(self, rows: Ints | Flags) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.state().items()})

    def join(self, later: Self) -> Self:
        if not len(self) or not len(later):
            return later if len(later) else self
        columns = later.state()
        return type(self)(**{n: np.concatenate([c, columns[n]]) for n, c in self.state().items()})

    def state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, state: State) -> Self:
        """With no state, there are no uses."""
        nothing = np.zeros(0, np.int64)
        columns: State = {
            field.name: state[field.name] if state else nothing for field in fields(cls)
        }
        return cls(**columns | {"original": columns["original"].astype(bool)})


def pack(vectors: Floats) -> Ints:
    """Keep only each row's direction, in a byte for each component."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    packed: Ints = np.rint(vectors * (127 / largest)).astype(np.int8)
    return packed


def unpack(packed: Ints) -> Floats:
    return unit(packed.astype(np.float32))


def commonest_share(hashes: Ints) -> float:
    """The share of rows that hold the value which most rows hold."""
    rows = hashes.reshape(len(hashes), -1)
    values, counts = np.unique(rows[rows != UNKNOWN], return_counts=True)
    return float((rows == values[counts.argmax()]).any(axis=1).mean()) if len(values) else 0.0
