"""What every case is given, and how it times work and shows the result."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import click
import polars as pl

from bench import peers
from bench.corpus import Corpus


class Seconds(NamedTuple):
    wall: float
    cpu: float | None = None

    def __str__(self) -> str:
        return f"{self.wall:.3g} s" + (f" ({self.cpu:.3g} s CPU)" if self.cpu else "")


class Row(NamedTuple):
    work: str
    ours: Seconds | str
    other: Seconds | str = ""
    target: str = ""

    def __str__(self) -> str:
        timed = isinstance(self.ours, Seconds) and isinstance(self.other, Seconds)
        ratio = f"{self.other.wall / self.ours.wall:.3g}x" if timed else ""
        return f"| {self.work} | {self.ours} | {self.other} | {ratio} | {self.target} |"


@dataclass(frozen=True)
class Bench:
    corpus: Corpus
    folder: Path
    scale: float
    repeats: int
    peer_python: Path

    def sized(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def file(self, name: str, messages: pl.DataFrame) -> Path:
        messages.write_ndjson(self.folder / name)
        return self.folder / name

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.folder))

    def median(self, measure: Callable[[], Seconds]) -> Seconds:
        return sorted(measure() for _ in range(self.repeats))[self.repeats // 2]

    def time(self, work: Callable[[], object]) -> Seconds:
        return self.median(lambda: timed(work))

    def peer(self, name: str, *arguments: object) -> Seconds | str:
        """Run once, as most peers are slow. The whole process counts unless it prints a time."""
        command, said = [self.peer_python, peers.__file__, name, *arguments], []
        whole = timed(lambda: said.append(_run(command, peers.MISSING)))
        if said[0].returncode:
            return f"{said[0].stdout.strip()} is not installed"
        return Seconds(*map(float, said[0].stdout.split()[-2:])) if said[0].stdout else whole


def timed(work: Callable[[], object]) -> Seconds:
    """CPU time is this process's, with that of any process that `work` waits for."""

    def cpu() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, used = time.perf_counter(), cpu()
    work()
    return Seconds(time.perf_counter() - wall, cpu() - used)


def wordtide(*arguments: object) -> None:
    _run([Path(sys.executable).with_name("wordtide"), *arguments])


def replay(path: Path, words: list[str], out: Path) -> None:
    wordtide("replay", path, "--watch", ",".join(words), "--slice=1d", "--out", out)


def _run(command: list[object], allowed: int = 0) -> subprocess.CompletedProcess[str]:
    ended = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if ended.returncode not in (0, allowed):
        raise click.ClickException(f"{command[:3]} failed:\n{ended.stderr}")
    return ended
