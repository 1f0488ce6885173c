"""The daemon while it closes a slice of many busy words, is fed steadily and is scraped."""

import itertools
import random
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from urllib.request import Request

import polars as pl

from bench.corpus import dated
from bench.live import cpu_seconds, memory_bytes, running, send, wait_until_stored
from bench.states import (
    FULL_SLICES,
    USES_PER_SLICE,
    as_posts,
    full_state,
    own_spelling,
    plain_texts,
    uses_of,
)
from bench.timing import Bench, Row, Seconds, timed
from tests.servers import HTTP, Daemon
from tests.streams import WORD, sentence
from wordtide.stream.records import STATE_FILE

RATE, MATCHING = 5000, 0.04  # of the steady feed, for 1,000 words
TICKS = 10  # a second
GRACE_SECONDS, SCRAPE_SECONDS, CALM_SECONDS = 60, 5, 20
CHANGED_SHARE = 0.4  # of the uses of every tenth word


def many(bench: Bench) -> Iterator[Row]:
    state, words = full_state(bench, bench.sized(1000))
    day, posts = _day(bench, words), _posts(bench, words)
    grace = _at(posts, FULL_SLICES + 1, "00:00:30")
    with running(state, words, "--stdin") as daemon:
        send(daemon, day.write_ndjson().encode())
        send(daemon, grace.write_ndjson().encode())
        wait_until_stored(state, FULL_SLICES * USES_PER_SLICE + len(day) + len(grace))
        calm_until = time.monotonic() + CALM_SECONDS
        late = _at(posts.reverse(), FULL_SLICES, "23:59:59")
        calm, _ = _feeding(daemon, late, lambda: time.monotonic() > calm_until)
        before = _pauses(daemon)
        later = _at(_posts(bench, words, seed=4), FULL_SLICES + 1, "12:00:00")
        closing, scrapes = _feeding(daemon, later, lambda: "slice closed" in daemon.log)
        longest = min(le for le, above in _pauses(daemon).items() if above == before[le])
        peak = memory_bytes(daemon, "VmHWM") / 2**30
        daemon.stop()
    work, reading = f"{len(words):,} busy words close", closing.wall * calm.cpu / calm.wall
    fed = f"{len(posts) // GRACE_SECONDS:,} posts a second"
    yield Row(f"{work}, fed {fed}", closing)
    less = f"{closing.cpu - reading:.0f} s"
    yield Row(f"{work}: CPU, less that of the feed and the scrapes", less, target="338 s for 1,000")
    yield Row(f"{work}: longest pause in reading", f"under {longest:g} s", target="1 s")
    scraped = f"median {median(scrapes):.2f} s, slowest {max(scrapes):.2f} s"
    yield Row(f"{work}: {len(scrapes)} scrapes meanwhile", scraped, target="0.2 s")
    yield Row(f"{work}: peak memory", f"{peak:.2f} GiB", target="3 GiB")
    size = f"{(state / STATE_FILE).stat().st_size / 2**30:.2f} GiB"
    yield Row(f"{work}: state", size, target="1.5 GiB for 1,000")


def _day(bench: Bench, words: list[str]) -> pl.DataFrame:
    """A full sample of each word. Every tenth has a sense that its window has not."""
    rng, texts = random.Random(0), uses_of(bench, words, len(words) * USES_PER_SLICE, 1).to_list()
    for row, text in enumerate(texts):
        if (place := row % len(words)) % 10 == 0 and rng.random() < CHANGED_SHARE:
            new = sentence("new", rng).replace(WORD, own_spelling(words[place]))
            texts[row] = " ".join([new, *re.findall("[a-z]{5,}", text)[:3]])
    return as_posts(dated(pl.Series(texts), 1, FULL_SLICES))


def _posts(bench: Bench, words: list[str], seed: int = 2) -> pl.Series:
    """A minute of the feed."""
    count = len(words) * RATE // 1000 * GRACE_SECONDS
    uses = uses_of(bench, words, round(count * MATCHING), seed)
    return uses.append(plain_texts(bench, count - len(uses), seed + 1)).shuffle(seed)


def _at(texts: pl.Series, day: int, clock: str) -> pl.DataFrame:
    date = pl.col("time").str.head(len("2020-01-01T"))
    return as_posts(dated(texts, 1, day).with_columns(date + f"{clock}Z"))


def _feeding(
    daemon: Daemon, minute: pl.DataFrame, is_over: Callable[[], bool]
) -> tuple[Seconds, list[float]]:
    """Send the minute's posts at their pace, over and over. Returns the cost, and each scrape's."""
    size = len(minute) // GRACE_SECONDS // TICKS or 1
    ticks = [part.write_ndjson().encode() for part in minute.iter_slices(size)]
    started, cpu, scrapes = time.perf_counter(), cpu_seconds(daemon), []
    with ThreadPoolExecutor(1) as scraper:
        for tick, lines in enumerate(itertools.cycle(ticks)):
            send(daemon, lines)
            if tick % (SCRAPE_SECONDS * TICKS) == TICKS:
                scrapes.append(scraper.submit(timed, partial(_scrape, daemon)))
            time.sleep(max(started + (tick + 1) / TICKS - time.perf_counter(), 0))
            if scrapes and is_over():
                break
        cost = Seconds(time.perf_counter() - started, cpu_seconds(daemon) - cpu)
    return cost, [scrape.result().wall for scrape in scrapes]


def _scrape(daemon: Daemon) -> None:
    """As Prometheus asks."""
    request = Request(f"http://{daemon.address}/metrics", headers={"Accept-Encoding": "gzip"})
    with HTTP.open(request) as response:
        response.read()


def _pauses(daemon: Daemon) -> dict[float, float]:
    """For each bound, how many pauses so far were longer."""
    bucket = r'wordtide_read_pause_seconds_bucket\{le="(.+)"\} (.+)'
    counts = {float(le): float(n) for le, n in re.findall(bucket, daemon.get("/metrics")[1])}
    return {le: counts[float("inf")] - count for le, count in counts.items()}
