"""The uses that a fit reads: those of the window, after those of the last slice to leave it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, count

import numpy as np

from wordtide.models.arrays import Flags, Ints, State
from wordtide.models.senses.scan.bags import Bags, count_words

UNASSIGNED = 0


def _no_numbers() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(slots=True)
class Window:
    """Uses in order of arrival. The first `carried` have left the window, and act as a prior."""

    vocabulary: list[str] = field(default_factory=list)
    bags: Bags = field(default_factory=lambda: Bags.of(_no_numbers(), _no_numbers()))
    slice_of: Ints = field(default_factory=_no_numbers)
    labels: Ints = field(default_factory=_no_numbers)
    carried: int = 0
    latest: int = np.iinfo(np.int64).min

    @property
    def senses(self) -> Ints:
        """The ids, ascending, that have a use inside the window."""
        return np.flatnonzero(np.bincount(self.labels[self.carried :])[1:]) + 1

    @property
    def candidates(self) -> Ints:
        """The senses that a use may join: the window's or, while it has none, the carried ones."""
        senses = self.senses
        return senses if len(senses) else np.unique(self.labels[self.labels != UNASSIGNED])

    def slots(self, senses: Ints) -> Ints:
        """Each use's place in `senses`, or -1."""
        places = np.full(max(self.labels.max(initial=0), senses.max(initial=0)) + 1, -1)
        places[senses] = np.arange(len(senses))
        return places[self.labels]

    def word_counts(self) -> Ints:
        """Occurrences [words, senses] inside the window."""
        senses = self.senses
        slots = self.slots(senses)
        slots[: self.carried] = -1
        return count_words(self.bags, slots, len(senses), len(self.vocabulary))

    def append(self, number: int, contexts: Sequence[Sequence[str]]) -> None:
        """Add the uses of a slice, as yet without a sense."""
        if number < self.latest:
            raise ValueError(f"slice {number} cannot follow slice {self.latest}")
        self.latest = number
        index = defaultdict(count(len(self.vocabulary)).__next__, zip(self.vocabulary, count()))
        words = np.fromiter(map(index.__getitem__, chain.from_iterable(contexts)), np.int64)
        lengths = np.fromiter(map(len, contexts), np.int64)
        self.vocabulary = list(index)
        self.bags = Bags.of(
            np.concatenate((self.bags.lengths, lengths)),
            np.concatenate((self.bags.words, words)),
        )
        self.slice_of = np.concatenate((self.slice_of, np.full(len(contexts), number)))
        self.labels = np.concatenate((self.labels, np.full(len(contexts), UNASSIGNED)))

    def start_at(self, number: int) -> None:
        """Drop the slices before this one, but carry the latest of them."""
        outside = int(np.searchsorted(self.slice_of, number))
        if outside > self.carried:
            self.keep(self.slice_of >= self.slice_of[outside - 1])
            self.carried = int(np.searchsorted(self.slice_of, number))

    def state(self) -> State:
        return {
            # As fixed-width strings, every word would take the room of the longest.
            "vocabulary": np.frombuffer(json.dumps(self.vocabulary).encode(), np.uint8),
            "lengths": self.bags.lengths.astype(np.int32),
            "words": self.bags.words.astype(np.int32),
            "slice_of": self.slice_of.copy(),
            "labels": self.labels.astype(np.int32),
            "carried": np.array(self.carried),
            "latest": np.array(self.latest),
        }

    @classmethod
    def restore(cls, state: State) -> "Window":
        return cls(
            json.loads(state["vocabulary"].tobytes()),
            Bags.of(state["lengths"].astype(np.int64), state["words"].astype(np.int64)),
            state["slice_of"].astype(np.int64),
            state["labels"].astype(np.int64),
            int(state["carried"]),
            int(state["latest"]),
        )

    def keep(self, uses: Flags) -> None:
        self.carried = int(uses[: self.carried].sum())
        starts, words = self.bags.of_uses(uses)
        still_used = np.bincount(words, minlength=len(self.vocabulary)) > 0
        self.vocabulary = list(compress(self.vocabulary, still_used.tolist()))
        self.bags = Bags(starts, (np.cumsum(still_used) - 1)[words])
        self.slice_of = self.slice_of[uses]
        self.labels = self.labels[uses]
