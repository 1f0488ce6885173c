"""Streams a file as UTF-8, in pieces of bounded size."""

import codecs
import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

import numpy as np

from wordtide.stream.sources.decoder import LARGEST_RECORD
from wordtide.stream.sources.faults import FormatError

CHUNK_BYTES = 4 << 20
FIRST_CHUNK_BYTES = 1 << 20


def raw_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    try:
        yield stream.read(FIRST_CHUNK_BYTES)
        yield from iter(partial(stream.read, CHUNK_BYTES), b"")
    except Exception as error:  # each decompressor has errors of its own
        raise FormatError(f"the file is damaged or cut short ({error})") from error


def utf8_chunks(head: bytes, rest: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
    """Recode UTF-16, UTF-32 or the user's encoding. Other bytes pass as they are, less any BOM."""
    encoding = encoding or json.detect_encoding(head)
    if codecs.lookup(encoding).name.startswith("utf-8"):
        yield head.removeprefix(codecs.BOM_UTF8)
        yield from rest
        return
    try:
        for text in codecs.iterdecode(chain([head], rest), encoding):
            yield text.encode()
    except UnicodeError:
        raise FormatError(f"this is not {encoding} text; name its --encoding") from None


def line_blocks(chunks: Iterable[bytes], end: bytes = b"\n") -> Iterator[tuple[int, int, bytes]]:
    """Blocks of whole lines, after the number of their first line and how many they hold.

    A line that is too large is cut, still too large, so that it cannot fill memory.
    """
    line, partial_line = 1, b""
    for chunk in chunks:
        cut = chunk.rfind(end) + 1
        if cut:
            count = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == end[0]))
            yield line, count, b"".join((partial_line, memoryview(chunk)[:cut]))
            line, partial_line = line + count, chunk[cut:]
        elif len(partial_line) <= LARGEST_RECORD:
            partial_line += chunk
    if partial_line:
        yield line, 1, partial_line
