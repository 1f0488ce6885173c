"""Records written by confluent-kafka's own serialisers, against a registry on loopback."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.registries import SchemaRegistry
from tests.servers import wait_for
from tests.stream.daemon.outcomes import counted, export, flags, sent
from tests.streams import planted_stream
from wordtide.stream.sources.decoder import RecordDecoder
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.framing import Framing
from wordtide.stream.sources.polls import UNDATED, NotYetError

confluent = pytest.importorskip("confluent_kafka.schema_registry")

WHEN, STAMP = datetime(2024, 1, 2, tzinfo=UTC), 1_700_000_000 * 10**6
TIME = int(WHEN.timestamp()) * 10**6
TEXT = {"name": "text", "type": ["null", "string"]}
MILLIS = {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}}


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with SchemaRegistry() as registry:
        yield registry


def record_schema(*fields, name="Post"):
    return json.dumps({"type": "record", "name": name, "fields": fields})


def avro(registry, schema, value):
    from confluent_kafka.schema_registry.avro import AvroSerializer

    return registry.write(AvroSerializer, value, schema_str=schema)


def read(records, url=None, stamp=STAMP, **choice):
    decoder = RecordDecoder(FieldChoice(**choice), Framing(url))
    decoded = decoder.decode(records, np.full(len(records), stamp))
    messages = zip(decoded.rows, decoded.messages["time", "text"].rows(), strict=True)
    by_row = dict(decoded.rejected) | dict(messages)
    return [by_row[row] for row in range(len(records))]


def test_avro_of_several_schemas_is_read_with_one_request_for_each(registry):
    dated = avro(registry, record_schema(TEXT, MILLIS), {"text": "é", "created_at": WHEN})
    undated = avro(registry, record_schema(TEXT), {"text": "b"})
    bare = avro(registry, '"string"', "c")
    registry.requests.clear()
    assert read([dated, undated, bare] * 2, registry.url) == [
        (TIME, "é"),
        (STAMP, "b"),
        (STAMP, "c"),
    ] * 2  # fmt: skip
    assert len(registry.requests) == 3


def test_avro_may_refer_to_a_schema_of_another_subject(registry):
    registry.client().register_schema("body", confluent.Schema(record_schema(TEXT, name="Body")))
    reference = confluent.SchemaReference("Body", "body", 1)
    schema = confluent.Schema(record_schema({"name": "data", "type": "Body"}), "AVRO", [reference])
    assert read([avro(registry, schema, {"data": {"text": "a"}})], registry.url) == [(STAMP, "a")]


def test_json_schema_is_read_even_without_the_registry(registry):
    from confluent_kafka.schema_registry.json_schema import JSONSerializer

    schema = json.dumps({"title": "Post", "type": "object"})
    record = registry.write(JSONSerializer, {"text": "a", "time": "2024-01-02"}, schema_str=schema)
    assert read([record], registry.url) == read([record]) == [(TIME, "a")]


def protobuf(registry):
    from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
    from google.protobuf.wrappers_pb2 import StringValue

    return registry.write(ProtobufSerializer, StringValue(value="a"), msg_type=StringValue)


def test_each_framed_record_that_cannot_be_read_gets_its_reason(registry):
    good = avro(registry, record_schema(TEXT), {"text": "a"})
    records = [protobuf(registry), b"\0\0\0\0\x63abc", good[:5] + b"\x7f", good]
    assert read(records, registry.url) == ["protobuf", "unknown_schema", "bad_avro", (STAMP, "a")]
    assert read([b'{"text": "a"}', good]) == [(STAMP, "a"), "no_registry"]


def test_no_record_is_skipped_for_a_registry_that_is_missing_wrong_or_refuses_us(registry):
    record = avro(registry, record_schema(TEXT), {"text": "a"})
    for url, message in (
        (None, "give --schema-registry; Protobuf"),
        (f"{registry.url}/wrong", "HTTP 404"),
        (registry.url.replace("hush", "wrong"), "HTTP 401"),
    ):
        with pytest.raises(NotYetError, match=message):
            read([record], url)


def test_connects_envelope_is_opened_whether_or_not_the_fields_are_named():
    payloads = [{"body": "a", "created_at": TIME // 1000}, "b", None]
    records = [json.dumps({"schema": {"type": "struct"}, "payload": p}).encode() for p in payloads]
    assert read(records) == [(TIME, "a"), (STAMP, "b"), "no_text"]
    assert read(records[:1], text="body", time="created_at") == [(TIME, "a")]


def test_plain_text_is_a_message_where_it_is_the_rule_and_a_fault_among_json():
    texts = ["so sick", "[live] sick", "42"]
    plain = [text.encode() for text in texts]
    assert read([*plain, b"\xff", None]) == [*((STAMP, t) for t in texts), "not_utf8", "null"]
    assert read([plain[0], *[b'{"text": "a"}'] * 2])[0] == "not_json"


def test_the_records_timestamp_stands_in_only_for_a_time_that_is_absent_and_not_named():
    records = [b'{"text": "a"}', b'{"text": "b", "time": "soon"}']
    assert read(records) == [(STAMP, "a"), "bad_time"]
    assert read(records, time="at") == read(records, stamp=UNDATED) == ["bad_time"] * 2


def test_a_daemon_outlasts_its_registry_dates_avro_by_kafka_and_names_protobuf(
    kafka, daemons, registry, tmp_path, monkeypatch
):
    topic, messages = kafka.topic(), planted_stream(3, uses=10, others=0)
    records = [avro(registry, record_schema(TEXT), {"text": m["text"]}) for m in messages]
    stamps = [int(datetime.fromisoformat(m["time"]).timestamp() * 1000) for m in messages]
    kafka.send(topic, [protobuf(registry)] * 3)
    arguments = "--schema-registry", registry.url, *flags(tmp_path / "state")
    daemon = daemons.start(*kafka.flags(topic), *arguments)
    wait_for(lambda: "they are Protobuf" in daemon.log, "Protobuf to be named")
    assert daemon.metric("wordtide_problem", part="messages") == 1
    registry.is_up = False
    kafka.send(topic, records, stamps=stamps)
    wait_for(lambda: daemon.get("/readyz") == (503, "waiting for the records\n"), "the outage")
    registry.is_up = True
    daemon.wait_for_messages(3 + len(messages))
    daemon.wait_until_ready()
    daemon.stop()
    assert counted(export(tmp_path / "state", tmp_path / "out")) == sent(messages)
    assert "hush" not in daemon.log
