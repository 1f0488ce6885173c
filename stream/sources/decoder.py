"""Decodes records, and says of each one that is no message why not."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import polars as pl

from wordtide.models.arrays import Ints
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.fields.columns import Record, record_columns
from wordtide.stream.sources.fields.roles import BAD_TIME, NO_TEXT, assign_roles, read_values
from wordtide.stream.sources.framing import Framing, connect_payload
from wordtide.stream.sources.polls import UNDATED

LARGEST_RECORD = 8 << 20  # bytes; a 1 MB message fits even if every character is escaped

NOT_JSON, NOT_UTF8, NULL = "not_json", "not_utf8", "null"
TOO_LARGE, TOO_DEEP = "too_large", "too_deep"

_decode = msgspec.json.Decoder(dict).decode


@dataclass(frozen=True, slots=True)
class Decoded:
    messages: pl.DataFrame  # MESSAGES, with a null id where the record has none
    rows: Ints  # the index of each message's record
    rejected: list[tuple[int, str]]  # the index of each other record, and the reason
    unrated: int = 0  # messages kept without a label, because their rating is unreadable


class RecordDecoder:
    """Gives a JSON record the same result in any batch. `framing` is for Kafka's other records."""

    def __init__(self, choice: FieldChoice, framing: Framing | None = None) -> None:
        self._choice, self._framing = choice, framing

    def decode(self, records: Sequence[bytes | None], stamps: Ints | None = None) -> Decoded:
        """`stamps` date the records that have no time field. Raises only NotYetError."""
        parsed, faults = parse_records(records)
        if self._framing:
            _read_others(self._framing, records, parsed, faults)
        assigned = self._assign(parsed)
        messages = read_values(assigned, self._choice)
        if stamps is not None and not self._choice.time and assigned["time"].has_nulls():
            own = pl.Series("time", stamps).replace(UNDATED, None)
            times = own.zip_with(assigned["time"].is_null(), messages["time"])
            messages = messages.with_columns(times)
        rows, rejected = np.arange(len(records)), []
        if messages["text"].has_nulls() or messages["time"].has_nulls():
            textless = messages["text"].is_null().to_numpy()
            bad = textless | messages["time"].is_null().to_numpy()
            rejected = [
                (row, faults.get(row) or (NO_TEXT if no_text else BAD_TIME))
                for row, no_text in zip(rows[bad].tolist(), textless[bad].tolist(), strict=True)
            ]
            rows = rows[~bad]
            messages = messages[rows]
        if not self._choice.rating:
            return Decoded(messages, rows, rejected)
        unrated = int(messages["label"].is_nan().sum())
        return Decoded(messages.fill_nan(None), rows, rejected, unrated)

    def _assign(self, parsed: list[Record]) -> pl.DataFrame:
        """Only a record that has no text is looked at as an envelope, so others cost no more."""
        assigned = assign_roles(record_columns(parsed, self._choice), self._choice)
        textless = assigned["text"].is_null().arg_true() if assigned["text"].has_nulls() else ()
        wrapped = [row for row in textless if "schema" in parsed[row]]
        for row in wrapped:
            parsed[row] = connect_payload(parsed[row])
        if not wrapped:
            return assigned
        return assign_roles(record_columns(parsed, self._choice), self._choice)


def _read_others(
    framing: Framing, records: Sequence[bytes | None], parsed: list[Record], faults: dict[int, str]
) -> None:
    """Replace in `parsed` and `faults` what `framing` can read better."""
    rows = [row for row, fault in faults.items() if fault in (NOT_JSON, NOT_UTF8)]
    results = framing.read([records[row] or b"" for row in rows], len(records) - len(faults))
    for row, result in zip(rows, results, strict=True):
        if isinstance(result, str):
            faults[row] = result
        elif result is not None:
            parsed[row] = result
            del faults[row]


def parse_records(records: Sequence[bytes | None]) -> tuple[list[Record], dict[int, str]]:
    """Each record's object, which is empty if it is faulty, and the faults by index."""
    parsed: list[Record] = []
    faults = {}
    for record in records:
        try:
            if record and len(record) <= LARGEST_RECORD:
                parsed.append(_decode(record))
                continue
        except (ValueError, msgspec.DecodeError, RecursionError):
            pass
        result = _second_look(record)
        if isinstance(result, str):
            faults[len(parsed)] = result
        parsed.append({} if isinstance(result, str) else result)
    return parsed, faults


def _second_look(record: bytes | None) -> Record | str:
    """Name the fault, or accept what real producers send: a BOM, NaN or half a surrogate pair."""
    if record is None:
        return NULL
    if len(record) > LARGEST_RECORD:
        return TOO_LARGE
    try:
        value: Any = json.loads(record.decode("utf-8-sig"), strict=False)
    except UnicodeDecodeError:
        return NOT_UTF8
    except RecursionError:
        return TOO_DEEP
    except ValueError:
        return NOT_JSON
    return value if isinstance(value, dict) else NULL if value is None else NOT_JSON
