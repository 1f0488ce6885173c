"""A stable sort by time of more rows than memory holds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from wordtide.models.arrays import Ints
from wordtide.stream.tracking.sampling import detached

MEMORY_BYTES = 256 << 20
ROW_BYTES = 64  # for four strings' headers, which Polars leaves out of its estimate
CHUNK_ROWS = 100_000
SOME_TIMES = 1_000_000


class Run:
    """Rows in time order on disk, read once from front to back."""

    def __init__(self, rows: pl.DataFrame, path: Path) -> None:
        self._path, self._read = path, 0
        rows.write_parquet(path, compression="lz4", row_group_size=CHUNK_ROWS // 10)
        np.save(path.with_suffix(".npy"), rows["time"].to_numpy())
        self.times = np.load(path.with_suffix(".npy"), mmap_mode="r")

    @property
    def left(self) -> int:
        return len(self.times) - self._read

    def time_after(self, rows: int) -> int:
        return int(self.times[self._read + min(rows, self.left - 1)])

    def take_before(self, time: int, most: int) -> pl.DataFrame:
        count = min(int(np.searchsorted(self.times, time)) - self._read, most)
        self._read += count
        return pl.scan_parquet(self._path, glob=False).slice(self._read - count, count).collect()


class TimeOrder:
    """Rows with equal times come out in the order in which they were added.

    Only those whose time is within `span` are counted and come out.
    """

    def __init__(self, folder: Path, memory: int = MEMORY_BYTES) -> None:
        self.span = (-(2**63), 2**63 - 1)
        self._folder, self._memory = folder, memory
        self._held: list[pl.DataFrame] = []
        self._held_bytes = 0.0
        self._runs: list[Run] = []

    def __len__(self) -> int:
        return sum(map(len, self._times()))

    def some_times(self) -> Ints:
        """All the times, or an even part of them if there are very many."""
        step = len(self) // SOME_TIMES + 1
        return np.concatenate([np.empty(0, np.int64), *(times[::step] for times in self._times())])

    def add(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        self._held.append(detached(rows))
        self._held_bytes += rows.estimated_size() + ROW_BYTES * len(rows)
        if self._held_bytes > self._memory:
            self._spill()

    def chunks(self) -> Iterator[pl.DataFrame]:
        if self._runs:
            self._spill()
        elif not self._held:
            return
        chunks = self._merged() if self._runs else self._sorted().iter_slices(CHUNK_ROWS)
        within = pl.col("time").is_between(*self.span)
        yield from filter(len, (chunk.filter(within) for chunk in chunks))

    def _times(self) -> Iterator[Ints]:
        first, last = self.span
        for run in self._runs:
            yield run.times[run.times.searchsorted(first) : run.times.searchsorted(last, "right")]
        for rows in self._held:
            times = rows["time"].to_numpy()
            yield times[(times >= first) & (times <= last)]

    def _sorted(self) -> pl.DataFrame:
        held, self._held, self._held_bytes = self._held, [], 0
        return pl.concat(held, how="diagonal").sort("time", maintain_order=True)

    def _spill(self) -> None:
        if self._held:
            self._runs.append(Run(self._sorted(), self._folder / f"run-{len(self._runs)}.parquet"))

    def _merged(self) -> Iterator[pl.DataFrame]:
        while runs := [run for run in self._runs if run.left]:
            step = max(CHUNK_ROWS // len(runs), CHUNK_ROWS // 10)
            boundary = min(run.time_after(step) for run in runs)
            earlier = [run.take_before(boundary, step) for run in runs]
            yield pl.concat(earlier, how="diagonal").sort("time", maintain_order=True)
            # Any number of rows may share one time, as when a corpus gives only the year.
            for run in runs:
                while run.left and run.time_after(0) == boundary:
                    yield run.take_before(boundary + 1, CHUNK_ROWS)
