"""Samples are the messages with the lowest hashes, so copies collapse and batches do not matter."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.proportions import sampled_share
from wordtide.stream.records import BACKGROUND, USES, Use
from wordtide.stream.slices import SliceWidth
from wordtide.stream.store.facts import LONGEST_NAME

SPAN = 400  # characters kept on each side of a use
AUTHOR_SHARE = 5  # one author gets at most a fifth of a sample
REMEMBERED_SLICES = 2000
EXTRAS = ("group", "fields")  # columns that a frame of uses may lack


def clipped(uses: pl.DataFrame) -> pl.DataFrame:
    """Keep only the text around each use, which bounds memory, disk and the models' time."""
    names = pl.col("id", "author")
    longest = uses.select(pl.col("text", "id", "author").str.len_bytes().max().fill_null(0)).row(0)
    if longest[0] <= SPAN and max(longest[1:]) <= LONGEST_NAME:
        return uses
    cut = (pl.col("start") - SPAN).clip(lower_bound=0)
    text = pl.col("text").str.slice(cut, pl.col("end") + SPAN - cut)
    return uses.with_columns(text, pl.col("start", "end") - cut, names.str.head(LONGEST_NAME))


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy to hold on to. A few rows of a frame would keep all of its text in memory."""
    return pl.DataFrame.deserialize(rows.serialize())


def use_ranks(texts: pl.Series) -> Ints:
    """Unseeded, so that the evidence for a word's events is the same under any seed."""
    hashes = map(xxh3_64_intdigest, texts.cast(pl.Binary).to_list())
    return np.fromiter(hashes, np.uint64, len(texts)).view(np.int64)


def background_ranks(texts: pl.Series, seed: int) -> Ints:
    """Many times faster than `use_ranks`, but a new release of Polars may rank otherwise."""
    return texts.hash(seed).to_numpy().view(np.int64)


class Sample:
    """The `size` lowest-ranked distinct texts of a slice. Each use is decided as it arrives."""

    def __init__(self, size: int, uses: Mapping[int, Use] = {}, cap_authors: bool = True) -> None:
        self.uses: dict[int, Use] = {}
        self._size = size
        self._author_cap = size // AUTHOR_SHARE if cap_authors else size
        self._by_author: defaultdict[str | None, set[int]] = defaultdict(set)
        self._worst: list[int] = []  # a heap of the negated ranks
        for rank, use in uses.items():
            self._add(rank, use)

    @property
    def share(self) -> float:
        return sampled_share(self.uses, self._size)

    def offer(self, uses: pl.DataFrame, ranks: Ints, scores: Floats, originals: Flags) -> None:
        """In ever larger steps, as fewer and fewer originals beat the worst of a full sample."""
        offered = np.flatnonzero(originals)
        first = 0
        while first < len(offered):
            rows = offered[first : 2 * first + 2 * self._size]
            first += len(rows)
            if len(self.uses) >= self._size:
                rows = rows[ranks[rows] < -self._worst[0]]
            if len(rows):
                self._consider(uses[rows], ranks[rows].tolist(), scores[rows].tolist())

    def remove(self, ranks: Iterable[int]) -> None:
        for rank in ranks:
            self._unlist(rank)
        self._worst = sorted(-rank for rank in self.uses)

    def in_order(self) -> list[tuple[int, Use]]:
        return sorted(self.uses.items(), key=lambda item: (item[1].time, item[0]))

    def _consider(self, uses: pl.DataFrame, ranks: list[int], scores: list[float]) -> None:
        columns = (
            uses[name].to_list() for name in ("id", "time", "text", "start", "end", "author")
        )
        extras = (uses[name].to_list() if name in uses else [None] * len(uses) for name in EXTRAS)
        for rank, *use in zip(ranks, *columns, scores, *extras, strict=True):
            if rank not in self.uses and self._make_room(rank, author=use[5]):
                self._add(rank, Use(*use))

    def _make_room(self, rank: int, author: str | None) -> bool:
        if len(self.uses) >= self._size and rank > -self._worst[0]:
            return False
        own = self._by_author.get(author, ())
        if author and len(own) >= self._author_cap:
            if rank > max(own):
                return False
            self.remove([max(own)])
        elif len(self.uses) >= self._size:
            self._unlist(-heapq.heappop(self._worst))
        return True

    def _add(self, rank: int, use: Use) -> None:
        self.uses[rank] = use
        self._by_author[use.author].add(rank)
        heapq.heappush(self._worst, -rank)

    def _unlist(self, rank: int) -> None:
        author = self.uses.pop(rank).author
        self._by_author[author].remove(rank)
        if not self._by_author[author]:
            del self._by_author[author]


class BackgroundPicker:
    """Finds the few messages that could enter a background sample.

    What it remembers only saves work: a fresh picker passes more candidates and the sample comes
    out the same. So it is never stored, and messages may be shown to it twice.
    """

    def __init__(self, width: SliceWidth, size: int, seed: int) -> None:
        self._width, self._size, self._seed = width, size, seed
        self._lowest: dict[int, Ints] = {}

    def pick(self, messages: pl.DataFrame) -> pl.DataFrame:
        """The candidates, as uses of the word `BACKGROUND`."""
        rows = pl.Series("row", self._rows(messages), pl.UInt32)
        nowhere = pl.lit(0, pl.Int32)
        picked = messages[rows].with_columns(
            rows, word=pl.lit(BACKGROUND), start=nowhere, end=nowhere
        )
        return picked.select(*USES, pl.col("^label$"))

    def _rows(self, messages: pl.DataFrame) -> Ints:
        if messages.is_empty():
            return np.empty(0, np.int64)
        if len(self._lowest) > REMEMBERED_SLICES:
            self._lowest.clear()
        ranks = background_ranks(messages["text"].str.head(SPAN), self._seed)
        numbers = self._width.numbers(messages["time"].to_numpy())
        order = np.argsort(numbers, kind="stable")
        slices = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
        chosen = [self._choose(int(numbers[rows[0]]), rows, ranks) for rows in slices]
        return np.sort(np.concatenate(chosen))

    def _choose(self, number: int, rows: Ints, ranks: Ints) -> Ints:
        lowest = self._lowest.get(number, ranks[:0])
        if len(lowest) == self._size:
            rows = rows[ranks[rows] <= lowest[-1]]
        distinct, first = np.unique(ranks[rows], return_index=True)
        self._lowest[number] = lowest = np.union1d(lowest, distinct[: self._size])[: self._size]
        chosen: Ints = rows[first[distinct <= lowest[-1]]]
        return chosen
