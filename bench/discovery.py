"""Discovery beside word2vec with Procrustes: time, memory, and known changes in the first 100.

python -m bench.discovery posts.jsonl --changed tea,cliff --slice 3mo
"""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bench import procrustes
from bench.timing import Seconds

FIRST = 100


def measured(*command: object) -> tuple[Seconds, float]:
    """The time, and the peak memory in GiB."""
    started = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{command[:2]} failed")
    seconds = Seconds(time.perf_counter() - started, used.ru_utime + used.ru_stime)
    return seconds, used.ru_maxrss / 2**20


def ours(path: Path, width: str | None, folder: Path) -> tuple[Seconds, float, set[str]]:
    options = ["--out", folder / "out", *(["--slice", width] if width else [])]
    cost = measured(Path(sys.executable).with_name("wordtide"), "replay", path, *options)
    with (folder / "out" / "discoveries.csv").open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines))[:FIRST]
    return *cost, {word for row in rows for word in f"{row['word']} {row['also']}".split()}


def usual(path: Path, folder: Path) -> tuple[Seconds, float, set[str]]:
    cost = measured(sys.executable, procrustes.__file__, path, folder / "words.txt")
    return *cost, set((folder / "words.txt").read_text("utf-8").split()[:FIRST])


def enlarged(path: Path, times: int, out: Path) -> Path:
    """Each copy of a text ends in more spaces, so that it is no exact copy and has no new word."""
    with path.open(encoding="utf-8") as lines, out.open("w", encoding="utf-8") as file:
        for row in map(json.loads, lines):
            copies = ({"time": row["time"], "text": row["text"] + " " * n} for n in range(times))
            file.writelines(json.dumps(copy) + "\n" for copy in copies)
    return out


@click.command(context_settings={"show_default": True})
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--changed", default="", help="Words that are known to change, between commas.")
@click.option("--slice", "width", help="Width of a slice.")
@click.option("--times", default=1, type=click.IntRange(1), help="Also time so many copies.")
def main(path: Path, changed: str, width: str | None, times: int) -> None:
    """PATH is JSON Lines with the fields time, in ISO 8601, and text."""
    known = set(filter(None, changed.split(",")))

    def show(method: str, seconds: Seconds, memory: float, found: set[str]) -> None:
        click.echo(
            f"| {method} | {seconds} | {memory:.2f} GiB | {len(found & known)} of {len(known)} |"
        )

    click.echo(f"| Method | Time | Memory | Changes in the first {FIRST} |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        show("wordtide", *ours(path, width, folder))
        show("word2vec with Procrustes", *usual(path, folder))
        if times > 1:
            larger = enlarged(path, times, folder / "larger.jsonl")
            show(f"wordtide, {times} times the input", *ours(larger, width, folder))


if __name__ == "__main__":
    main()
