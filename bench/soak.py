"""Do the daemon's memory and time per slice stay flat while the vocabulary never stops growing?

    python bench/soak.py [--messages 10000000] [--slices 100]

It feeds `wordtide run --discover` through standard input and reads its /metrics, so it needs Linux.
"""

import json
import random
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import click
from prometheus_client.parser import text_string_to_metric_families

WATCHED = ("crane", "bank")
COMMON = (
    "the a of to and in that it with as for was on at by river money bird steel loan water city "
    "morning people work good bad great awful love hate happy sad new old big small saw built"
)
VOCABULARY = COMMON.split()
START, HOUR = 1_600_000_000 // 3600 * 3600, 3600
PARTS, SETTLED_PART = 10, 3  # the window and the caches fill during the first parts
TOLERANCE = 1.25


def slice_lines(number: int, size: int, matching: float) -> bytes:
    """Each message has a new author and two words that have never been seen."""
    rng, lines = random.Random(number), []
    for place in range(size):
        new = "".join(rng.choices(string.ascii_lowercase, k=16))
        words = [*rng.choices(VOCABULARY, k=10), new[:8], new[8:]]
        if rng.random() < matching:
            words.insert(10, rng.choice(WATCHED))
        moment = START + HOUR * number + HOUR * place // size
        lines.append(f'{{"time": {moment}, "author": "{new}", "text": "{" ".join(words)}"}}\n')
    return "".join(lines).encode()


def scrape(url: str) -> dict[str, float]:
    with build_opener(ProxyHandler({})).open(f"{url}metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    return {sample.name: sample.value for family in families for sample in family.samples}


def wait_for_url(daemon: subprocess.Popen[bytes], log: Path) -> str:
    while daemon.poll() is None:
        for line in log.read_text().split("\n")[:-1]:
            if '"started"' in line:
                return str(json.loads(line)["url"])
        time.sleep(0.1)
    raise click.ClickException(log.read_text())


def soak(folder: Path, slices: int, size: int, matching: float) -> Iterator[dict[str, float]]:
    """Yield the figures of each part of the run. Only the daemon's own CPU time is counted."""
    command = [str(Path(sys.executable).with_name("wordtide")), "run", "--stdin", "--slice=1h"]
    command += ["--discover"]
    command += [f"--watch={','.join(WATCHED)}", f"--state={folder}", "--listen=127.0.0.1:0"]
    log, each, cpu = folder / "log", slices // PARTS, 0.0
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors) as daemon,
    ):
        assert daemon.stdin
        url = wait_for_url(daemon, log)
        for last in range(each, each * PARTS + 1, each):
            for number in range(last - each, last):
                daemon.stdin.write(slice_lines(number, size, matching))
            daemon.stdin.flush()
            while (metrics := scrape(url))["wordtide_messages_total"] < last * size:
                time.sleep(0.5)
            yield {
                "messages": last * size,
                "CPU s/slice": (metrics["process_cpu_seconds_total"] - cpu) / each,
                "memory MiB": metrics["process_resident_memory_bytes"] / 2**20,
                "state MiB": sum(file.stat().st_size for file in folder.glob("*.db*")) / 2**20,
            }
            cpu = metrics["process_cpu_seconds_total"]


@click.command(context_settings={"show_default": True})
@click.option("--messages", default=10_000_000)
@click.option("--slices", default=100, type=click.IntRange(PARTS))
@click.option("--matching", default=0.02, help="Share of messages with a watched word.")
def main(messages: int, slices: int, matching: float) -> None:
    parts = []
    with tempfile.TemporaryDirectory() as folder:
        for part in soak(Path(folder), slices, messages // slices, matching):
            if not parts:
                click.echo("".join(f"{name:>15}" for name in part))
            click.echo("".join(f"{round(value, 2):>15,}" for value in part.values()))
            parts.append(part)
    growth = {
        name: parts[-1][name] / parts[SETTLED_PART - 1][name]
        for name in ("CPU s/slice", "memory MiB")
    }
    for name, ratio in growth.items():
        click.echo(f"{name}: the last part is {ratio:.2f} times part {SETTLED_PART}")
    if max(growth.values()) > TOLERANCE:
        raise click.ClickException("not flat")


if __name__ == "__main__":
    main()
