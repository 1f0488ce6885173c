"""Opens a file and tells its format from its content."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl
from xopen import xopen

from wordtide.stream.sources.decoder import parse_records
from wordtide.stream.sources.faults import FormatError
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.formats.batches import Batch
from wordtide.stream.sources.formats.chunks import raw_chunks, utf8_chunks
from wordtide.stream.sources.formats.delimited import delimited_batches
from wordtide.stream.sources.formats.json_documents import json_document_batches
from wordtide.stream.sources.formats.json_lines import json_line_batches
from wordtide.stream.sources.formats.pages import wraps
from wordtide.stream.sources.formats.tables import table_batches
from wordtide.stream.sources.formats.workbooks import workbook_batches

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ASSIGNMENT = re.compile(rb"\s*(?:var )?[\w.$]+\s*=\s*(?=\[\s*[{\]])")  # in X's archive


def open_batches(file: IO[bytes], path: Path, choice: FieldChoice) -> tuple[str, Iterator[Batch]]:
    """The name of the file's format, and its records."""
    stream = xopen(file, "rb", threads=0)
    rest = raw_chunks(stream)
    head = next(rest)
    if head.startswith(_WORKBOOKS):
        return "Excel", workbook_batches(b"".join([head, *rest]), choice)
    if head.startswith(b"PAR1"):
        if stream is file and path.is_file():
            return "Parquet", _parquet(path, choice)
        return "Parquet", _piped_parquet(head, stream, choice)
    chunks = utf8_chunks(head, rest, choice.encoding)
    head = next(chunks, b"")
    if head[:100].count(0) > 20:
        raise FormatError("this is not JSON, CSV, TSV, Parquet or a workbook")
    if assignment := _ASSIGNMENT.match(head):
        head = head[assignment.end() :]
    chunks = chain([head], chunks)
    if not re.match(rb"\s*(\{|\[\s*[{\]])", head) and "json" not in "".join(path.suffixes[-2:]):
        return "CSV", delimited_batches(chunks, choice)
    if _one_record_a_line(head, choice):
        return "JSON Lines", json_line_batches(chunks, choice)
    return "JSON", json_document_batches(chunks, choice)


def _one_record_a_line(head: bytes, choice: FieldChoice) -> bool:
    lines = head.lstrip().split(b"\n", 2)
    (first, *_), faults = parse_records(lines[:2])
    if 0 in faults:  # a damaged first record, unless it opens a longer value
        return not lines[0].startswith((b"{", b"[")) or (
            len(lines) > 2 and 1 not in faults and b"[" not in lines[0]
        )
    return not wraps(first, choice)


def _parquet(path: Path, choice: FieldChoice) -> Iterator[Batch]:
    return table_batches(pl.scan_parquet(path.absolute(), glob=False), choice)


def _piped_parquet(head: bytes, rest: IO[bytes], choice: FieldChoice) -> Iterator[Batch]:
    """Parquet is read from its end, so it has to be on disk."""
    with tempfile.TemporaryDirectory(prefix="wordtide-") as folder:
        path = Path(folder, "input.parquet")
        with path.open("wb") as copy:
            copy.write(head)
            shutil.copyfileobj(rest, copy)
        yield from _parquet(path, choice)
