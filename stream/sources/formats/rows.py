"""What CSV and a workbook's sheets share: a header somewhere near the top, then rows of cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median

import polars as pl

from wordtide.stream.sources.faults import FormatError
from wordtide.stream.sources.fields.choice import FieldChoice, plain_name
from wordtide.stream.sources.fields.guessing import SAMPLE_RECORDS, guessed
from wordtide.stream.sources.fields.retweets import is_list
from wordtide.stream.sources.formats.batches import BATCH_ROWS, Batch

Row = list[str]
ROWS_ABOVE_HEADER = 50

_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2}|1\d{9}|\w{3} \w{3} \d\d \d\d:")


def names_both(row: Row, choice: FieldChoice) -> bool:
    return choice.has_text(row) and choice.has_time(row)


def find_header(rows: Sequence[Row], choice: FieldChoice) -> tuple[int, Row]:
    """How many rows lie above the first of data, and the columns' names."""
    rows = [[cell.strip() for cell in row] for row in rows]
    for above, row in enumerate(rows):
        if names_both(row, choice):
            return above + 1, row
    # A title fills fewer cells than most rows do, and a header holds no date.
    filled = [sum(map(bool, row)) for row in rows]
    usual = median([count for count in filled if count] or [0])
    full = [above for above, count in enumerate(filled) if count >= usual]
    dated = next((above for above in full if any(map(_DATE.match, rows[above]))), len(rows))
    named = (above for above in range(dated) if filled[above] > 1 and choice.has_text(rows[above]))
    if (first := next(named, full[0])) == dated:
        return first, [f"column {place}" for place in range(1, len(rows[first]) + 1)]
    return first + 1, rows[first]


def row_batches(
    header: Row, rows: Iterator[tuple[int, Row]], choice: FieldChoice, notes: Sequence[str]
) -> Iterator[Batch]:
    """`rows` come after their places. `notes` may grow as they are read."""
    first = list(islice(rows, SAMPLE_RECORDS))
    sample = [
        dict(zip(header, row, strict=False)) for _, row in first if any(row) and row != header
    ]
    choice = guessed(choice, [{k: v for k, v in record.items() if k} for record in sample])
    wanted = {name: header.index(name) for name in header if _is_wanted(name, choice)}
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise FormatError(f"two columns are called {twice[0]!r}; rename one")
    fields, schema = [name for name in header if name], dict.fromkeys(wanted, pl.String)
    yield Batch(pl.DataFrame(schema=schema), (), choice, fields)
    rows = chain(first, rows)
    while True:
        places, cells = _take(rows, header)
        if not places:
            return
        columns = {name: cells[place :: len(header)] for name, place in wanted.items()}
        yield Batch(pl.DataFrame(columns, schema), places, choice, fields, notes=[*notes])


def _is_wanted(name: str, choice: FieldChoice) -> bool:
    return plain_name(name) in choice.leaves and not is_list(name)


def _take(rows: Iterator[tuple[int, Row]], header: Row) -> tuple[list[int], Row]:
    """A batch's places and cells. One flat list spares the garbage collector a list a row."""
    places: list[int] = []
    cells: Row = []
    for place, row in rows:
        if any(row) and row != header:
            cells += row if len(row) == len(header) else _fitted(row, len(header), place)
            places.append(place)
            if len(places) == BATCH_ROWS:
                break
    return places, cells


def _fitted(row: Row, width: int, place: int) -> Row:
    """Empty cells at the end of a row may be left out or added."""
    if any(cell.strip() for cell in row[width:]):
        problem = f"this row has {len(row)} cells and the header has {width}"
        raise FormatError(f"{problem}; put text that holds the separator in quotes", place)
    return (row + [""] * width)[:width]
