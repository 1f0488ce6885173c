"""Kafka records that are not bare JSON objects: Confluent's framing, and plain text."""

import io
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.polls import NotYetError

if TYPE_CHECKING:
    from wordtide.stream.sources.registry import Schema

NO_REGISTRY, UNKNOWN_SCHEMA = "no_registry", "unknown_schema"
BAD_AVRO, PROTOBUF = "bad_avro", "protobuf"
HEADER_BYTES = 5  # a zero, and the schema's id
LONGEST_MEMORY = 1000  # records


class Framing:
    """A stray line among JSON is a fault, but where most records are plain text they are messages.

    `structured` is by how many the structured records have lately outnumbered the plain ones.
    """

    def __init__(self, registry_url: str | None = None, structured: int = 0) -> None:
        self.structured, self._registry = structured, None
        if registry_url:
            from wordtide.stream.sources.registry import Registry

            self._registry = Registry(registry_url)

    def read(self, records: Sequence[bytes], others: int) -> list[Record | str | None]:
        """For each record that is not a JSON object: its fields, a new fault, or None.

        `others` is how many of the batch were JSON objects.
        """
        schema = cache(self._registry.schema) if self._registry else None
        results = [_unframe(record, schema) if _is_framed(record) else None for record in records]
        if NO_REGISTRY in results and self.structured + others <= 0:
            raise NotYetError(
                "The topic holds Avro or Protobuf in Confluent's framing. For Avro, give "
                "--schema-registry; Protobuf cannot be read."
            )
        texts = {row: _text(records[row]) for row, result in enumerate(results) if result is None}
        balance = others + len(results) - len(texts) - sum(map(bool, texts.values()))
        self.structured = min(max(self.structured + balance, -LONGEST_MEMORY), LONGEST_MEMORY)
        if self.structured < 0:
            for row, text in texts.items():
                results[row] = {"text": text} if text else None
        return results


def connect_payload(record: Record) -> Record:
    """What Kafka Connect's JSON converter has wrapped, or else the record itself."""
    return _as_record(record["payload"]) if record.keys() == {"schema", "payload"} else record


def _is_framed(record: bytes) -> bool:
    return len(record) >= HEADER_BYTES and record[0] == 0


def _unframe(record: bytes, find_schema: Any) -> Record | str:
    body = record[HEADER_BYTES:]
    # The writer has checked a JSON Schema, so the body needs no registry.
    if body.startswith(b"{"):
        try:
            return _as_record(msgspec.json.decode(body))
        except (ValueError, RecursionError):
            pass
    if find_schema is None:
        return NO_REGISTRY
    schema: Schema | None = find_schema(int.from_bytes(record[1:HEADER_BYTES]))
    if schema is None:
        return UNKNOWN_SCHEMA
    if schema.type == "AVRO":
        return _avro(body, schema.avro)
    return PROTOBUF if schema.type == "PROTOBUF" else "not_json"


def _avro(body: bytes, schema: Any) -> Record | str:
    from fastavro import schemaless_reader

    try:
        return _as_record(schemaless_reader(io.BytesIO(body), schema))
    except Exception:  # bytes that do not fit the schema can raise almost anything
        return BAD_AVRO


def _as_record(value: object) -> Record:
    return value if isinstance(value, dict) else {"text": value} if isinstance(value, str) else {}


def _text(record: bytes) -> str | None:
    try:
        return record.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
