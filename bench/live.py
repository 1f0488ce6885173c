"""The daemon: how fast it reads, from Kafka and standard input. It reads Linux's /proc."""

import itertools
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import confluent_kafka
import polars as pl

from bench.corpus import HEADLINE, dated, words_matching
from bench.timing import Bench, Row, Seconds
from tests.servers import Daemon, Kafka, mock_kafka, wait_for
from wordtide.stream.sources.kafka import CONSUMER_DEFAULTS
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views

RATE = 10_000
PARTITION_BYTES = 4 << 20  # the mock forgets what lies beyond 5 MB


@contextmanager
def running(state: Path, words: list[str], *source: str) -> Iterator[Daemon]:
    settings = ["--state", state, "--watch", ",".join(words), "--slice=1d"]
    daemon = Daemon([*source, *settings], state.with_suffix(".log"), stdin=subprocess.PIPE)
    try:
        yield daemon
    finally:
        daemon.kill()


def kafka(bench: Bench) -> Iterator[Row]:
    texts = bench.corpus.texts(bench.sized(3_000_000), HEADLINE)
    words = words_matching(texts, 10, 0.02)
    with filled_topic(dated(texts, days=3)) as (broker, topic):
        ours = bench.median(lambda: _consume(bench, words, len(texts), broker.flags(topic)))
        options = CONSUMER_DEFAULTS | broker.options | {"bootstrap_servers": broker.address}
        options |= {"metrics_enabled": False, "auto_offset_reset": "earliest"}
        peer = bench.peer("poll", topic, len(texts), json.dumps(options))
    work = f"`run`, {len(texts):,} headlines from Kafka, 10 words in 2% of them"
    yield Row(work, ours, peer, "0.8x bare polling")


def _consume(bench: Bench, words: list[str], count: int, source: list[str]) -> Seconds:
    """From the start of the process until every message is committed, scraped every 5 s."""
    state, started = Path(mkdtemp(dir=bench.folder)), time.perf_counter()
    with running(state, words, *source) as daemon:
        wait_for(lambda: "slice opened" in daemon.log, "the first messages")
        with Store(state) as store:
            views, ticks = Views(store), itertools.count()
            while views.counts().read < count:
                time.sleep(0.1)
                if next(ticks) % 50 == 0:
                    daemon.get("/metrics")
            assert not views.counts().skipped
        return Seconds(time.perf_counter() - started, cpu_seconds(daemon))


def firehose(bench: Bench) -> Iterator[Row]:
    """Messages arrive at a steady rate, within one slice."""
    texts = bench.corpus.texts(RATE * bench.sized(40))
    seconds = [part.write_ndjson().encode() for part in dated(texts, days=1).iter_slices(RATE)]
    for count, share in ((10, 0.02), (1000, 0.2)):
        words, used = words_matching(texts, count, share), []
        with running(Path(mkdtemp(dir=bench.folder)), words, "--stdin") as daemon:
            daemon.wait_until_ready()
            started = time.perf_counter()
            for second, lines in enumerate(seconds, 1):
                send(daemon, lines)
                time.sleep(max(started + second - time.perf_counter(), 0))
                if second in (len(seconds) // 2, len(seconds)):
                    used.append((time.perf_counter(), cpu_seconds(daemon)))
        wall, cpu = (later - earlier for earlier, later in zip(used[0], used[-1], strict=True))
        work = f"{RATE:,} posts a second for {len(seconds) // 2} s, {count:,} words in {share:.0%}"
        yield Row(work, Seconds(wall, cpu))


def cpu_seconds(daemon: Daemon) -> float:
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_bytes(daemon: Daemon, field: str) -> int:
    """VmRSS is what it has now, and VmHWM its peak."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024


def wait_until_stored(state: Path, count: int) -> None:
    with Store(state) as store:
        wait_for(lambda: Views(store).counts().read >= count, f"{count} messages", deadline=1800)


def send(daemon: Daemon, lines: bytes) -> None:
    daemon.process.stdin.write(lines)
    daemon.process.stdin.flush()


@contextmanager
def filled_topic(messages: pl.DataFrame) -> Iterator[tuple[Kafka, str]]:
    lines = messages.write_ndjson().encode()
    with mock_kafka(confluent_kafka) as broker:
        topic = broker.topic(partitions=len(lines) * 3 // 4 // PARTITION_BYTES + 1)
        broker.send(topic, lines.splitlines())
        yield broker, topic
