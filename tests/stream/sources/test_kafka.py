import shutil
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import pytest
from kafka import KafkaConsumer, TopicPartition
from kafka.consumer import fetcher
from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.util import calc_crc32c

from tests.registries import TokenEndpoint
from tests.servers import free_port, mock_kafka, wait_for
from wordtide.stream.errors import SettingsError
from wordtide.stream.sources.kafka import KafkaSource
from wordtide.stream.sources.kafka_oauth import TokenProvider

RECORDS = [b"record %d" % number for number in range(20)]
SASL_HANDSHAKE, SASL_AUTHENTICATE = 17, 36
BEARER = b"n,,\1auth=Bearer kafka.0\1cluster=c1\1\1"  # as in RFC 7628


def open_source(kafka, topic, position=(), **options):
    own = {"bootstrap_servers": kafka.address, "group_id": f"{topic}-readers", **kafka.options}
    if "api_version" in own:
        own["api_version"] = tuple(own["api_version"])
    return closing(KafkaSource(topic, own | options, lambda _: dict(position)))


def read(source, partitions):
    """The records that come until these partitions are read to their end, and the position."""
    values, position, ended = [], {}, set()

    def done():
        poll = source.poll()
        values.extend(poll.values)
        position.update(poll.position(len(poll.values)))
        ended.update(poll.read_until)
        return ended >= set(partitions)

    wait_for(done, "the end of the partitions")
    return values, position


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_every_codec_is_read_from_the_earliest_offset(kafka, codec):
    topic = kafka.topic()
    kafka.send(topic, RECORDS, codec=codec)
    with open_source(kafka, topic) as source:
        values, position = read(source, [f"{topic}/0"])
    assert (values, position[f"{topic}/0"]) == (RECORDS, 20)


def test_the_stored_position_overrides_the_groups_offset(kafka):
    topic = kafka.topic()
    name = f"{topic}/0"
    kafka.send(topic, RECORDS)
    with open_source(kafka, topic) as source:
        source.acknowledge(read(source, [name])[1])
    with open_source(kafka, topic, {name: 15}) as source:
        assert read(source, [name])[0] == RECORDS[15:]
    with open_source(kafka, topic) as source:
        assert read(source, [name])[0] == RECORDS


def test_latest_skips_only_what_was_there_at_the_very_first_start(kafka):
    topic = kafka.topic(partitions=2)
    names = [f"{topic}/0", f"{topic}/1"]
    kafka.send(topic, RECORDS[:10])
    with open_source(kafka, topic, auto_offset_reset="latest") as source:
        values, position = read(source, names)
    assert values == []
    kafka.send(topic, RECORDS[10:])
    with open_source(kafka, topic, position, auto_offset_reset="latest") as source:
        assert sorted(read(source, names)[0]) == RECORDS[10:]
    with open_source(kafka, topic, {names[0]: 10}, auto_offset_reset="latest") as source:
        assert read(source, names)[0] == RECORDS[1::2]  # as for a partition that was added


def test_a_router_that_starts_at_latest_commits_that_place_for_its_successor(kafka):
    names = [f"{(topic := kafka.topic(partitions=2))}/0", f"{topic}/1"]
    options = {"bootstrap_servers": kafka.address, "group_id": topic, "api_version": (2, 3)}
    options |= {"auto_offset_reset": "latest", "session_timeout_ms": 3500}
    for records, expected in ((RECORDS[:10], []), (RECORDS[10:], RECORDS[10:])):
        kafka.send(topic, records)
        with closing(KafkaSource(topic, options, None, shared=True)) as source:
            values, position = read(source, names)
            source.acknowledge(position)
        assert sorted(values) == expected


@pytest.mark.parametrize("regrown", [3, 20])
def test_a_topic_made_anew_is_read_from_its_start_and_the_same_one_is_not(kafka, regrown):
    name = f"{(topic := kafka.topic())}/0"
    kafka.send(topic, [b"old"] * 5)
    with open_source(kafka, topic) as source:
        _, position = read(source, [name])
    kafka.send(topic, [b"newer"])
    with open_source(kafka, topic, position) as source:
        assert read(source, [name])[0] == [b"newer"]
    with mock_kafka(pytest.importorskip("confluent_kafka")) as other:
        other.send(other.topic(name=topic), RECORDS[:regrown])
        with open_source(other, topic, position, auto_offset_reset="latest") as source:
            values = []
            wait_for(lambda: values.extend(source.poll().values) or len(values) >= regrown)
    assert values == RECORDS[:regrown]


def test_a_partition_that_loses_its_leader_holds_up_no_other_and_loses_nothing(kafka, monkeypatch):
    monkeypatch.setattr("wordtide.stream.sources.kafka.RECOVERY_SECONDS", 0)
    topic = kafka.topic(partitions=2)
    kafka.send(topic, RECORDS[:10])
    with open_source(kafka, topic) as source:
        assert len(read(source, [f"{topic}/0", f"{topic}/1"])[0]) == 10
        kafka.send(topic, RECORDS[10:15], partition=0)
        kafka.control("partition_set_leader", topic.encode(), 0, -1)
        kafka.send(topic, RECORDS[15:], partition=1)
        values = []
        wait_for(lambda: values.extend(source.poll().values) or "leader" in (source.problem or ""))
        values += read(source, [f"{topic}/1"])[0]
        assert set(values) >= set(RECORDS[15:])
        kafka.control("partition_set_leader", topic.encode(), 0, 1)
        values += read(source, [f"{topic}/0"])[0]
        assert (sorted(values), source.problem) == (RECORDS[10:], None)


def test_reading_needs_no_coordinator_and_offsets_are_copied_when_it_is_back(kafka, monkeypatch):
    monkeypatch.setattr("wordtide.stream.sources.kafka_group.RETRY_SECONDS", 0)
    name = f"{(topic := kafka.topic())}/0"
    group = f"{topic}-readers"
    kafka.control("coordinator_set", b"group", group.encode(), -1)
    with open_source(kafka, topic) as source:
        for half in (RECORDS[:10], RECORDS[10:]):
            kafka.send(topic, half)
            values, position = read(source, [name])
            assert values == half
            source.acknowledge(position)
        kafka.control("coordinator_set", b"group", group.encode(), 1)
        options = {"bootstrap_servers": kafka.address, "group_id": group, "api_version": (2, 3)}
        with closing(KafkaConsumer(**options)) as tool:
            wait_for(lambda: source.poll() and tool.committed(TopicPartition(topic, 0)) == 20)


def transactional_batch(offset, value=None):
    """Without a value, the control batch that compaction leaves once it has taken the marker."""
    builder = DefaultRecordBatchBuilder(2, 0, True, 7, 0, 0, 1000)
    if value:
        builder.append(0, 1, None, value, [])
    batch = builder.build()
    struct.pack_into(">q", batch, 0, offset)
    batch[22] |= 0 if value else 0x20
    struct.pack_into(">I", batch, 17, calc_crc32c(batch[21:]))
    return bytes(batch)


def test_a_transaction_marker_emptied_by_compaction_is_passed_over(kafka, monkeypatch):
    """The mock has no transactions, so what it sends is exchanged for such a log."""
    topic, parse = kafka.topic(), fetcher.MemoryRecords
    kafka.send(topic, RECORDS[:3])
    log = transactional_batch(0, b"one") + transactional_batch(1) + transactional_batch(2, b"two")
    monkeypatch.setattr(fetcher, "MemoryRecords", lambda sent: parse(log if sent else b""))
    with open_source(kafka, topic) as source:
        assert read(source, [f"{topic}/0"])[0] == [b"one", b"two"]


def test_a_held_partition_shows_as_lag_and_is_read_only_now_and_then(kafka, monkeypatch):
    topic = kafka.topic(partitions=2)
    kafka.send(topic, RECORDS)
    with open_source(kafka, topic, {f"{topic}/1": 0}) as source:
        source.held = {f"{topic}/1"}
        monkeypatch.setattr("wordtide.stream.sources.kafka.HELD_POLLS", 10**6)
        assert read(source, [f"{topic}/0"])[0] == RECORDS[0::2]
        wait_for(lambda: not source.poll().values and source.lag == 10, "the lag")
        monkeypatch.setattr("wordtide.stream.sources.kafka.HELD_POLLS", 3)
        assert read(source, [f"{topic}/1"])[0] == RECORDS[1::2]


def test_a_missing_topic_is_named(kafka):
    kafka.control("topic_set_error", b"wordtide-test-missing", 3)  # or the mock would create it
    with open_source(kafka, "wordtide-test-missing") as source:
        wait_for(
            lambda: source.poll() and "no topic wordtide-test-missing" in source.problem,
            "the problem",
        )


def test_attempts_to_reach_a_missing_broker_leave_no_threads():
    options = {"bootstrap_servers": f"127.0.0.1:{free_port()}", "bootstrap_timeout_ms": 50}
    source, before = KafkaSource("posts", options, lambda _: {}), set(threading.enumerate())
    for _ in range(3):
        assert source.poll().values == []
    assert "unavailable" in source.problem
    wait_for(lambda: set(threading.enumerate()) <= before, "threads to end")


def test_a_misspelt_option_is_refused_by_name():
    with pytest.raises(SettingsError, match="did you mean ssl_cafile"):
        KafkaSource("posts", {"ssl_ca_file": "ca.pem"}, lambda _: {}).poll()


class Gate(socketserver.BaseRequestHandler):
    """Stands before the mock, which has neither TLS nor SASL, and demands both."""

    def handle(self):
        with (
            suppress(OSError, struct.error),
            self.server.tls.wrap_socket(self.request, server_side=True) as client,
            socket.create_connection(self.server.broker) as broker,
        ):
            self.admitted, requests, replies = False, client.makefile("rb"), broker.makefile("rb")
            while True:
                request = self.frame(requests)
                if (reply := self.answer(request)) is None:
                    broker.sendall(struct.pack(">i", len(request)) + request)
                    reply = self.frame(replies)
                client.sendall(struct.pack(">i", len(reply)) + reply)

    def frame(self, stream):
        return stream.read(struct.unpack(">i", stream.read(4))[0])

    def answer(self, request):
        key, _, correlation = struct.unpack_from(">hh4s", request)
        if key == SASL_HANDSHAKE:
            return correlation + struct.pack(">hih5sh11s", 0, 2, 5, b"PLAIN", 11, b"OAUTHBEARER")
        if key == SASL_AUTHENTICATE:
            self.admitted = request.endswith((b"\0me\0right", BEARER))
            return correlation + struct.pack(">hhiq", 0 if self.admitted else 58, -1, 0, 0)
        if not self.admitted and key != 18:  # anyone may ask for the API versions
            raise ConnectionRefusedError
        return None


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=gate -keyout key -out cert"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    return str(tmp_path / "cert"), str(tmp_path / "key")


@contextmanager
def gated(kafka, certificate):
    """The options that reach the broker through a gate."""
    host, port = kafka.address.split(":")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Gate) as gate:
        gate.daemon_threads, gate.broker = True, (host, int(port))
        gate.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        gate.tls.load_cert_chain(*certificate)
        kafka.control("broker_set_host_port", 1, b"127.0.0.1", gate.server_address[1])
        threading.Thread(target=gate.serve_forever, daemon=True).start()
        yield {
            "bootstrap_servers": f"127.0.0.1:{gate.server_address[1]}",
            "security_protocol": "SASL_SSL",
            "ssl_cafile": certificate[0],
        }
        gate.shutdown()


def assert_admits_only(kafka, certificate, right, wrongs):
    topic = kafka.topic()
    kafka.send(topic, RECORDS)
    with gated(kafka, certificate) as options:
        with open_source(kafka, topic, **options | right) as source:
            assert read(source, [f"{topic}/0"])[0] == RECORDS
        for wrong in wrongs:
            with open_source(kafka, topic, **options | right | wrong) as source:
                assert source.poll().values == []
                assert "unavailable" in source.problem


def test_tls_and_sasl_admit_only_the_right_password_and_a_trusted_broker(kafka, certificate):
    right = {"sasl_mechanism": "PLAIN", "sasl_plain_username": "me", "sasl_plain_password": "right"}
    wrongs = {"sasl_plain_password": "wrong"}, {"ssl_cafile": None}
    assert_admits_only(kafka, certificate, right, wrongs)


def oauth(endpoint):
    names = "token_endpoint_url", "client_id", "client_secret", "scope", "extensions"
    values = endpoint.url, "me", "hush", "kafka", "cluster=c1"
    return {f"sasl_oauthbearer_{name}": value for name, value in zip(names, values, strict=True)}


def test_oauthbearer_logs_in_with_one_token_and_only_for_the_right_secret(
    kafka, certificate, monkeypatch
):
    monkeypatch.setenv("no_proxy", "*")
    with TokenEndpoint() as endpoint:
        right = {"sasl_mechanism": "OAUTHBEARER", **oauth(endpoint)}
        assert_admits_only(kafka, certificate, right, [{"sasl_oauthbearer_client_secret": "wrong"}])


def test_a_token_is_renewed_before_it_expires_and_missing_options_are_named(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with TokenEndpoint(lifetime=0) as endpoint:
        provider = TokenProvider(oauth(endpoint))
        assert [provider.token(), provider.token()] == ["kafka.0", "kafka.1"]
    with pytest.raises(SettingsError, match="sasl_oauthbearer_token_endpoint_url"):
        KafkaSource("posts", {"sasl_mechanism": "OAUTHBEARER"}, lambda _: {}).poll()
