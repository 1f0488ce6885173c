"""Reads CSV and TSV as spreadsheets and scripts save them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

import polars as pl

from wordtide.stream.sources.decoder import LARGEST_RECORD
from wordtide.stream.sources.fields.choice import FieldChoice, plain_name
from wordtide.stream.sources.formats.batches import BATCH_ROWS, Batch, FormatError
from wordtide.stream.sources.formats.chunks import line_blocks

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",\t;|"
_LINES_ABOVE_HEADER = 50
# A few accented letters cannot tell Latin code pages apart, but whole words can tell scripts.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")

Row = list[str]


def delimited_batches(chunks: Iterator[bytes], choice: FieldChoice) -> Iterator[Batch]:
    notes: list[str] = []
    lines = chain.from_iterable(io.StringIO(text, newline="") for text in _decoded(chunks, notes))
    head = list(islice(lines, _LINES_ABOVE_HEADER))
    if not any(line.strip() for line in head):
        return
    above, separator, header = _find_header(head, choice)
    body = chain(head[above + 1 :], lines)
    if separator == "\t":
        rows = _tab_rows(enumerate(body, above + 2), len(header))
    else:
        rows = _rows(body, separator, above + 2)
    wanted = {name: header.index(name) for name in header if plain_name(name) in choice.leaves}
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise FormatError(f"two columns are called {twice[0]!r}; rename one", above + 1)
    fields = [name for name in header if name]
    yield Batch(pl.DataFrame(schema=dict.fromkeys(wanted, pl.String)), (), fields)
    while True:
        places, cells = _take(rows, header, separator)
        if not places:
            return
        columns = {name: cells[place :: len(header)] for name, place in wanted.items()}
        frame = pl.DataFrame(columns, dict.fromkeys(wanted, pl.String))
        yield Batch(frame, places, fields, notes=[*notes])


def _take(rows: Iterator[tuple[int, Row]], header: Row, separator: str) -> tuple[list[int], Row]:
    """A batch's lines and cells. One flat list spares the garbage collector a list a row."""
    places: list[int] = []
    cells: Row = []
    for line, row in rows:
        if any(row) and row != header:
            cells += row if len(row) == len(header) else _fitted(row, len(header), separator, line)
            places.append(line)
            if len(places) == BATCH_ROWS:
                break
    return places, cells


def _decoded(chunks: Iterator[bytes], notes: list[str]) -> Iterator[str]:
    """Text in whole lines. The first lines that are not ASCII settle the encoding."""
    head = next(chunks, b"")
    encoding = None
    end = b"\r" if b"\r" in head and b"\n" not in head else b"\n"
    for line, _, block in line_blocks(chain([head], chunks), end):
        if len(block) > LARGEST_RECORD and end not in block[:LARGEST_RECORD]:
            raise FormatError(f"this row is over {LARGEST_RECORD >> 20} MiB", line)
        if not encoding and not block.isascii():
            encoding = _encoding([text for text in block.splitlines() if not text.isascii()])
            if encoding != "utf-8":
                notes.append(f"read as {encoding}; if that is wrong, name the --encoding")
        try:
            yield block.decode(encoding or "ascii")
        except UnicodeDecodeError as error:
            problem = f"this is not {encoding}, as other lines are; name the --encoding"
            raise FormatError(problem, line + block.count(end, 0, error.start)) from None


def _encoding(lines: list[bytes]) -> str:
    if 2 * sum(line.decode(errors="ignore").encode() == line for line in lines) >= len(lines):
        return "utf-8"
    if 2 * sum(bool(_OTHER_SCRIPT.search(line)) for line in lines) < len(lines):
        return "cp1252"
    import chardet

    found = chardet.detect(
        b"\n".join(lines), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    return found["encoding"] or "cp1252"


def _find_header(lines: list[str], choice: FieldChoice) -> tuple[int, str, Row]:
    """The first line that best names a text and a time: its index, separator and names."""
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)
    options = [
        (above, separator, [name.strip() for name in next(_reader([line], separator), [])])
        for above, line in enumerate(lines)
        for separator in (declared[1] if declared else _SEPARATORS)
        if len(line) < 100_000
    ]

    def merit(option: tuple[int, str, Row]) -> tuple[int, int]:
        names = option[2]
        known = choice.has_text(names) + choice.has_time(names)
        return known, 0 if known == 2 else min(sum(map(bool, names)), 2)

    if not options:
        raise FormatError("this is not JSON, CSV, TSV or Parquet")
    return max(options, key=merit)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_RECORD))
    return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=True)


def _rows(lines: Iterator[str], separator: str, first_line: int) -> Iterator[tuple[int, Row]]:
    """Each row, after the line on which it starts."""
    reader, line = _reader(lines, separator, strict=True), first_line
    try:
        for row in reader:
            yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        raise FormatError(f"the quotes in this row do not pair up ({error})", line) from None


def _tab_rows(lines: Iterator[tuple[int, str]], width: int) -> Iterator[tuple[int, Row]]:
    """Excel quotes cells in TSV, but most corpora do not, and there a quote is only a quote."""
    unread: deque[tuple[int, str]] = deque()

    def following(taken: list[tuple[int, str]]) -> Iterator[str]:
        while numbered := unread.popleft() if unread else next(lines, None):
            taken.append(numbered)
            yield numbered[1]

    while numbered := unread.popleft() if unread else next(lines, None):
        line, text = numbered
        row = text.rstrip("\r\n").split("\t") if not text.isspace() else []
        if '"' in text:
            taken: list[tuple[int, str]] = []
            with suppress(csv.Error):
                quoted = next(_reader(chain([text], following(taken)), "\t", strict=True))
                if not taken or any(
                    more.count("\t") + 1 != width for _, more in [numbered, *taken]
                ):
                    row, taken = quoted, []
            unread.extendleft(reversed(taken))
        yield line, row


def _fitted(row: Row, width: int, separator: str, line: int) -> Row:
    """Empty cells at the end of a row may be left out or added."""
    if any(cell.strip() for cell in row[width:]):
        problem = f"this row has {len(row)} cells and the header has {width}"
        raise FormatError(f"{problem}; put text that holds {separator!r} in quotes", line)
    return (row + [""] * width)[:width]
