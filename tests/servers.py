"""Real servers and daemons on loopback, as fixtures.

Kafka is librdkafka's mock cluster, unless WORDTIDE_TEST_KAFKA holds the HOST:PORT of a broker.
"""

import ctypes
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

DEADLINE = 180
HTTP = build_opener(ProxyHandler({}))

# Unlike Kafka, the mock turns away a member that asks for its share after the leader has sent them.
SLOW_LEADER = """
import time
from kafka.coordinator.assignors.range import RangePartitionAssignor as Assignor
assign = Assignor.assign
Assignor.assign = staticmethod(lambda *arguments: time.sleep(0.5) or assign(*arguments))
"""


def wait_for(condition, what="a condition", deadline=DEADLINE):
    """Return the first true result of `condition`."""
    end = time.monotonic() + deadline
    while not (result := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def encode(record):
    return json.dumps(record).encode() if isinstance(record, dict) else record


class MockCluster:
    """The mock's controls are only in librdkafka's C interface."""

    def __init__(self, confluent_kafka):
        site = Path(confluent_kafka.__file__).parents[1]
        libraries = sorted(site.glob("confluent_kafka*/**/librdkafka[-.]*"))
        if not libraries:
            pytest.skip("confluent-kafka was not installed from a wheel, so has no mock cluster")
        self._library = ctypes.CDLL(str(libraries[0]))
        config = self._pointer("conf_new")
        self._call("conf_set", config, b"log_level", b"0", None, ctypes.c_size_t(0))
        self._client = self._pointer("new", 0, config, None, ctypes.c_size_t(0))
        self._cluster = self._pointer("mock_cluster_new", self._client, 1)
        self.address = ctypes.string_at(self._pointer("mock_cluster_bootstraps", self._cluster))
        self.control("group_initial_rebalance_delay_ms", 100)

    def _call(self, name, *arguments, returns=None):
        function = getattr(self._library, f"rd_kafka_{name}")
        function.restype = returns
        return function(*arguments)

    def _pointer(self, name, *arguments):
        return ctypes.c_void_p(self._call(name, *arguments, returns=ctypes.c_void_p))

    def control(self, name, *arguments):
        self._call(f"mock_{name}", self._cluster, *arguments)

    def close(self):
        self.control("cluster_destroy")
        self._call("destroy", self._client)


class Kafka:
    def __init__(self, address, mock):
        self.address, self._mock = address, mock
        self._partitions = {}
        # The mock speaks an older protocol. Short sessions make a lost member quick to notice.
        self.options = {"api_version": [2, 3]} if mock else {}
        self.options |= {"session_timeout_ms": 6000, "heartbeat_interval_ms": 500}

    def topic(self, partitions=1, name=None):
        """Create a topic and return its name."""
        name = name or f"wordtide-test-{uuid.uuid4().hex[:8]}"
        self._partitions[name] = partitions
        if self._mock:
            self._mock.control("topic_create", name.encode(), partitions, 1)
        else:
            from confluent_kafka.admin import AdminClient, NewTopic

            admin = AdminClient({"bootstrap.servers": self.address})
            admin.create_topics([NewTopic(name, partitions)])[name].result(DEADLINE)
        return name

    def send(self, topic, records, partition=None, codec="lz4", stamps=None):
        """Write dicts or bytes, to each partition in turn unless one is named."""
        from confluent_kafka import Producer

        producer = Producer({"bootstrap.servers": self.address, "compression.type": codec})
        turns = range(self._partitions[topic]) if partition is None else [partition]
        for record, turn, stamp in zip(
            records, itertools.cycle(turns), stamps or itertools.repeat(0), strict=False
        ):
            if len(producer) > 50_000:
                producer.flush(DEADLINE)
            producer.produce(topic, encode(record), partition=turn, timestamp=stamp)
        assert producer.flush(DEADLINE) == 0

    def flags(self, topic=None):
        """The options of `wordtide run` that read from this broker."""
        options = [f"--kafka-option={key}={value}" for key, value in self.options.items()]
        return ["--kafka", self.address, *options, *(["--topic", topic] if topic else [])]

    def control(self, name, *arguments):
        if not self._mock:
            pytest.skip("this test tampers with the broker, so it needs the mock")
        self._mock.control(name, *arguments)

    @contextmanager
    def outage(self):
        self.control("broker_set_down", 1)
        try:
            yield
        finally:
            self.control("broker_set_up", 1)


@pytest.fixture
def kafka():
    confluent_kafka = pytest.importorskip("confluent_kafka")
    if address := os.environ.get("WORDTIDE_TEST_KAFKA"):
        yield Kafka(address, None)
        return
    with mock_kafka(confluent_kafka) as kafka:
        yield kafka


@contextmanager
def mock_kafka(confluent_kafka):
    with closing(MockCluster(confluent_kafka)) as mock:
        yield Kafka(mock.address.decode(), mock)


@pytest.fixture
def postgres():
    """The URL of a throw-away PostgreSQL server."""
    with postgres_server() as url:
        yield url


@contextmanager
def postgres_server():
    pytest.importorskip("psycopg")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    programs, port, password = Path(found[0]).parent, free_port(), uuid.uuid4().hex
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-Uwordtide", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://wordtide:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


class Daemon:
    """One `wordtide run` process."""

    def __init__(self, arguments, log_path, **popen):
        arguments = [str(argument) for argument in arguments]
        if "--listen" not in arguments:
            arguments += ["--listen", f"127.0.0.1:{free_port()}"]
        self.address = arguments[arguments.index("--listen") + 1]
        self._log_path = log_path
        command = [Path(sys.executable).with_name("wordtide"), "run", *arguments]
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(command, **{"stdout": log, "stderr": log, **popen})

    @property
    def log(self):
        return self._log_path.read_text()

    @property
    def shards(self):
        """Those that a worker holds, by its log."""
        held = set()
        for line in map(json.loads, self.log.split("\n")[:-1]):
            if line["event"] == "shard taken over":
                held.add(line["shard"])
            elif line["event"] == "shard released":
                held.discard(line["shard"])
            elif line["event"] == "all shards released":
                held.clear()
        return held

    def get(self, path):
        """The status and body of a page; status 0 until the daemon listens."""
        assert self.process.poll() is None, f"the daemon has ended:\n{self.log}"
        try:
            with HTTP.open(f"http://{self.address}{path}", timeout=DEADLINE) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def samples(self):
        status, body = self.get("/metrics")
        families = text_string_to_metric_families(body if status == 200 else "")
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for sample in self.samples()
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def wait_until_ready(self):
        wait_for(lambda: self.get("/readyz")[0] == 200, "readiness")

    def wait_for_messages(self, count, closed=True):
        """Until they are committed, and the closes that they set off are done."""
        wait_for(lambda: self.metric("wordtide_messages_total") >= count, f"{count} messages")
        if closed:
            self.wait_for_closes()

    def wait_for_closes(self):
        wait_for(lambda: not self.metric("wordtide_closes_pending"), "the closes")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(DEADLINE) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()


class Daemons:
    def __init__(self, folder):
        self._folder, self.started = folder, []

    def start(self, *arguments, **popen):
        log_path = self._folder / f"daemon-{len(self.started)}.log"
        self.started.append(Daemon(arguments, log_path, **popen))
        return self.started[-1]


@pytest.fixture
def daemons(tmp_path):
    daemons = Daemons(tmp_path)
    yield daemons
    for daemon in daemons.started:
        daemon.kill()
        print(daemon.log[-3000:])  # shown only if the test failed
