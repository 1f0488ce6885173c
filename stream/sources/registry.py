"""Schemas from a registry that has Confluent's API."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx2
from fastavro import parse_schema
from fastavro.schema import SchemaParseException, UnknownType

from wordtide.stream.errors import SettingsError
from wordtide.stream.sources.polls import NotYetError

TIMEOUT_SECONDS = 5
SCHEMA_NOT_FOUND = 40403  # any other 404 means a wrong address, which must cost no record


@dataclass(frozen=True, slots=True)
class Schema:
    type: str  # AVRO, JSON or PROTOBUF
    avro: Any = None


class Registry:
    """A schema never changes, so each is fetched once. Credentials go in the URL."""

    def __init__(self, url: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise SettingsError("--schema-registry must begin with http:// or https://")
        self._url = url.rstrip("/")
        self._schemas: dict[int, Schema | None] = {}

    def schema(self, id: int) -> Schema | None:
        """None if the registry has no such schema, or one that is not valid."""
        if id not in self._schemas and (entry := self._get(f"schemas/ids/{id}")):
            self._schemas[id] = self._parse(entry)
        return self._schemas.get(id)

    def _parse(self, entry: dict[str, Any]) -> Schema | None:
        if (type := entry.get("schemaType") or "AVRO") != "AVRO":
            return Schema(type)
        try:
            return Schema(type, self._avro(entry, {}, set()))
        except (SchemaParseException, UnknownType, ValueError):
            return None

    def _avro(self, entry: dict[str, Any], named: dict[str, Any], seen: set[str]) -> Any:
        for reference in entry.get("references") or ():
            path = f"subjects/{quote(reference['subject'], '')}/versions/{reference['version']}"
            if path not in seen:
                seen.add(path)
                if referred := self._get(f"{path}?deleted=true"):
                    self._avro(referred, named, seen)
        return parse_schema(json.loads(entry["schema"]), named)

    def _get(self, path: str) -> dict[str, Any] | None:
        try:
            reply = httpx2.get(f"{self._url}/{path}", timeout=TIMEOUT_SECONDS)
            cause = f"HTTP {reply.status_code}"
            if isinstance(entry := reply.json(), dict):
                if reply.is_success and "schema" in entry:
                    return entry
                if entry.get("error_code") == SCHEMA_NOT_FOUND:
                    return None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            cause = type(error).__name__
        except ValueError:
            pass  # not JSON, so the status says most
        raise NotYetError(f"The schema registry gives no schemas ({cause}), so reading waits.")
