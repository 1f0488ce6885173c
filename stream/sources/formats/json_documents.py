"""Streams the records of JSON that is not one record a line, however large the file.

That is an array of records, an object that wraps one, or records printed over several lines.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import ijson
import msgspec
import polars as pl

from wordtide.stream.sources.decoder import LARGEST_RECORD
from wordtide.stream.sources.faults import FormatError, NoMessagesError
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.formats.batches import Batch, record_batches
from wordtide.stream.sources.formats.chunks import line_blocks
from wordtide.stream.sources.formats.encodings import STRAY_BYTES, despite_strays
from wordtide.stream.sources.formats.pages import CHATS, WRAPPERS, may_wrap, unwrapped, wraps

_PIECE = 8192  # bytes parsed at a time; ijson's memory grows with the square of the depth
_DEEPEST = 2000
_LISTS = {*WRAPPERS, f"{CHATS}.list.item.messages"}
_WRAPPER = re.compile(rf'"(?:{"|".join(sorted(WRAPPERS))})"(?=\s*:\s*\[\s*\{{)'.encode())
_LIST_OF_OBJECTS = re.compile(rb"\[\s*\{")  # which is quicker to look for
# Real producers write these, and strict parsers refuse them.
_DOUBTFUL = r"(?:NaN|Infinity)\s*[,}]|\\u[dD]"
_NAN = re.compile(rb'":(?<!\\":)\s*(?:NaN|-?Infinity)')
_HALF_PAIR = re.compile(
    rb"\\u[dD](?:[89abAB]\w\w(?!\\u[dD][c-fC-F])|[c-fC-F]\w\w(?<!\\u[dD][89abAB]\w\w\\u\w{4}))"
)


def json_document_batches(chunks: Iterable[bytes], choice: FieldChoice) -> Iterator[Batch]:
    notes: list[str] = []
    records = chain.from_iterable(_records(_mended(chunks, notes), choice))
    return record_batches(records, choice, notes)


def _records(blocks: Iterator[bytes], choice: FieldChoice) -> Iterator[list[Record]]:
    count = 0
    try:
        path, blocks = _path_to_values(blocks)
        for values in _values(blocks, path):
            if set(map(type, values)) != {dict} or may_wrap(values):
                values = [*_without_pages(values, choice, among_records=bool(path))]
                if stray := next((n for n, v in enumerate(values, 1) if type(v) is not dict), 0):
                    count += stray - 1
                    fault = FormatError if count else NoMessagesError
                    raise fault("a record must be a JSON object, in braces")
            count += len(values)
            yield values
    except ijson.JSONError as error:
        problem = " ".join(str(error).split("(right here)")[0].split())
        raise FormatError(f"this is not JSON: {problem!r}", count + 1) from None
    except FormatError as error:
        raise type(error)(str(error), count + 1) from None


def _without_pages(values: list[Any], choice: FieldChoice, among_records: bool) -> Iterator[Any]:
    for value in values:
        is_page = isinstance(value, dict) and wraps(value, choice, among_records)
        yield from unwrapped(value) if is_page else (value,)


def _path_to_values(blocks: Iterator[bytes]) -> tuple[str, Iterator[bytes]]:
    """An array's elements, whole objects if they are small, or else the elements of their lists."""
    head = b""
    while len(head) <= LARGEST_RECORD and (block := next(blocks, None)) is not None:
        head += block
    blocks = chain([head.lstrip() or b"[]"], blocks)
    if head.lstrip()[:1] in b"[":
        return "item", blocks
    if len(head) <= LARGEST_RECORD or not (path := _long_list(head)):
        return "", blocks
    if path in WRAPPERS:  # ijson follows one path, so every list has to go by this name
        name = f'"{path}"'.encode()
        blocks = (_WRAPPER.sub(name, b) if _LIST_OF_OBJECTS.search(b) else b for b in blocks)
    return f"{path}.item", blocks


def _long_list(head: bytes) -> str | None:
    """The path of the first list of records, if the object that holds it is too large to hold."""
    try:
        msgspec.json.decode(head, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        if "trailing characters" in str(error):  # so the first object has ended
            return None
    with suppress(ijson.JSONError):
        for path, event, _ in ijson.parse(head, buf_size=_PIECE):
            if len(path) > _DEEPEST or (event == "start_array" and path in _LISTS):
                return path if path in _LISTS else None
    return None


def _values(blocks: Iterable[bytes], path: str) -> Iterator[list[Any]]:
    """What lies at the path, a few at a time."""
    found = ijson.sendable_list()
    parser = ijson.items_coro(found, path, multiple_values=True)
    size = depth = 0  # since the last value
    for piece in (
        block[at : at + _PIECE] for block in blocks for at in range(0, len(block), _PIECE)
    ):
        try:
            parser.send(piece)
        finally:
            yield from [[*found]] if found else ()
        if found:
            size = depth = 0
            found.clear()
            continue
        size += len(piece)
        depth += sum(map(piece.count, b"[{")) - sum(map(piece.count, b"]}"))
        if depth > _DEEPEST:
            raise FormatError("this record is nested too deeply")
        if size > LARGEST_RECORD:
            raise FormatError(f"this record is over {LARGEST_RECORD >> 20} MiB")
    parser.close()
    yield from [[*found]] if found else ()


def _mended(chunks: Iterable[bytes], notes: list[str]) -> Iterator[bytes]:
    """Blocks end at commas, so that nothing which needs mending is split."""
    for _, _, block in line_blocks(chunks, b","):
        try:  # Polars checks and searches UTF-8 ten times as fast as Python does
            is_doubtful = pl.Series([block]).cast(pl.String).str.contains(_DOUBTFUL).item()
        except pl.exceptions.ComputeError:
            if not (text := despite_strays(block)):
                raise FormatError("this is not UTF-8; name its --encoding") from None
            block, notes[:], is_doubtful = text.encode(), [STRAY_BYTES], True
        yield _HALF_PAIR.sub(rb"\\ufffd", _NAN.sub(b'":null', block)) if is_doubtful else block
