"""A router and two workers, on the mock broker and PostgreSQL: their pace, and a rebalance."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import pytest

from bench.corpus import dated, words_matching
from bench.live import cpu_seconds, filled_topic
from bench.timing import Bench, Row, Seconds
from tests.servers import SLOW_LEADER, Daemon, Daemons, postgres_server, wait_for
from wordtide.stream.store import schema
from wordtide.stream.store.store import Store

SHARDS, MATCHING, PROBE = 4, 0.05, 1000


def workers(bench: Bench) -> Iterator[Row]:
    with ExitStack() as stack:
        try:
            state = stack.enter_context(postgres_server())
        except pytest.skip.Exception as missing:
            yield Row("A router and two workers", str(missing))
            return
        texts = bench.corpus.texts(bench.sized(1_500_000))
        posts, words = dated(texts, days=1), words_matching(texts, bench.sized(1000), MATCHING)
        cluster = Cluster(bench, state, *stack.enter_context(filled_topic(posts)), words)
        stack.callback(cluster.kill)
        work = f"A router and two workers, {len(posts):,} posts, {len(words):,} words in 5%"
        yield from _reading(cluster, len(posts), work)
        probe = posts.tail(PROBE).write_ndjson().encode().splitlines()
        for how, end in (("stops", Daemon.stop), ("is killed", Daemon.kill)):
            took = cluster.rebalance(end, probe)
            yield Row(f"A worker {how}: until its shards commit new posts (6 s session)", took)


class Cluster:
    def __init__(self, bench: Bench, state: str, broker, topic: str, words: list[str]) -> None:
        folder = Path(mkdtemp(dir=bench.folder))
        (folder / "sitecustomize.py").write_text(SLOW_LEADER)
        paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        self._environment = os.environ | {"PYTHONPATH": paths}
        self._flags = [*broker.flags(topic), "--uses-topic", broker.topic(SHARDS), "--slice=1d"]
        self._flags += ["--state", state, "--watch", ",".join(words)]
        self._daemons, self._state, self._broker, self._topic = (
            Daemons(folder),
            state,
            broker,
            topic,
        )
        self.workers: list[Daemon] = []
        self._stored = 0

    def start(self, role: str) -> Daemon:
        return self._daemons.start("--role", role, *self._flags, env=self._environment)

    def staff(self) -> None:
        """Have two workers, with half of the shards each."""
        self.workers += [self.start("worker") for _ in range(2 - len(self.workers))]
        wait_for(lambda: all(len(one.shards) == SHARDS / 2 for one in self.workers), "the shards")

    def wait_for(self, count: int) -> None:
        """Until every shard has committed so many more posts."""
        self._stored += count
        with Store(self._state) as store:
            wait_for(lambda: self._least_read(store) >= self._stored, "the posts", deadline=900)

    def rebalance(self, end: Callable[[Daemon], None], posts: list[bytes]) -> Seconds:
        self.staff()
        started = time.perf_counter()
        end(self.workers.pop())
        self._broker.send(self._topic, posts)
        self.wait_for(len(posts))
        return Seconds(time.perf_counter() - started)

    def kill(self) -> None:
        for daemon in self._daemons.started:
            daemon.kill()

    def _least_read(self, store: Store) -> int:
        def read(position: dict) -> int:
            own = (name for name in position if name.startswith(f"{self._topic}/"))
            return sum(position[name] for name in own if "#" not in name)

        return min(
            read((row.value or {}).get("source", {})) for row in store.rows(schema.positions)
        )


def _reading(cluster: Cluster, count: int, work: str) -> Iterator[Row]:
    """From when the router has its partitions. No slice closes."""
    cluster.staff()
    router = cluster.start("router")
    wait_for(lambda: '"ready"' in router.log, "the router")
    roles = {"the router": [router], "both workers": cluster.workers}
    started = time.perf_counter()
    cpu = {role: sum(map(cpu_seconds, some)) for role, some in roles.items()}
    cluster.wait_for(count)
    yield Row(work, f"{count / (time.perf_counter() - started):,.0f} posts a second")
    for role, some in roles.items():
        used = sum(map(cpu_seconds, some)) - cpu[role]
        yield Row(f"{work}: CPU of {role}", f"{used / count * 1e6:.1f} µs a post")
