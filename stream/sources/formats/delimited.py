"""Reads CSV and TSV as spreadsheets and scripts save them."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from wordtide.stream.sources.decoder import LARGEST_RECORD
from wordtide.stream.sources.faults import FormatError
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.formats.batches import Batch
from wordtide.stream.sources.formats.encodings import decoded
from wordtide.stream.sources.formats.rows import (
    ROWS_ABOVE_HEADER,
    Row,
    find_header,
    names_both,
    row_batches,
)

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t,;|"


def delimited_batches(chunks: Iterator[bytes], choice: FieldChoice) -> Iterator[Batch]:
    notes: list[str] = []
    lines = chain.from_iterable(io.StringIO(text, newline="") for text in decoded(chunks, notes))
    head = list(islice(lines, ROWS_ABOVE_HEADER))
    if not re.search(r'[^\s,;|"]', "".join(head)):
        return
    separator = _separator(head, choice)
    ends, top = _top_rows(head, separator, choice)
    above, header = find_header(top, choice)
    body = chain(head[ends[above] :], lines)
    if separator == "\t":
        rows = _tab_rows(enumerate(body, ends[above] + 1), len(header))
    else:
        rows = _rows(body, separator, ends[above] + 1)
    yield from row_batches(header, rows, choice, notes)


def _separator(lines: list[str], choice: FieldChoice) -> str:
    """The one that shows well-known names, or else that gives most rows the same several cells."""
    if declared := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE):
        return declared[1]

    def merit(separator: str) -> tuple[bool, float]:
        rows = _top_rows(lines, separator, choice)[1]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        named = any(names_both(row, choice) and len(row) > 1 for row in rows)
        return named, max(widths.values(), default=0) / len(rows)

    return max(_SEPARATORS, key=merit)


def _top_rows(lines: list[str], separator: str, choice: FieldChoice) -> tuple[list[int], list[Row]]:
    """The first rows, after how many lines lie above each and at last above none."""
    # Line by line if that finds the header, so that a quote in a title cannot swallow it.
    rows = [next(_reader([line], separator), []) for line in lines]
    if any(names_both(row, choice) for row in rows):
        return [*range(len(lines) + 1)], rows
    reader, ends, rows = _reader(lines, separator), [0], []
    for row in reader:
        rows.append([] if re.match(r'"?sep=', lines[ends[-1]], re.IGNORECASE) else row)
        ends.append(reader.line_num)
    return ends, rows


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
