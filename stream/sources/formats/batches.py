"""What the reader of each file format yields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import polars as pl

from wordtide.stream.sources.fields.choice import FieldChoice, field_paths
from wordtide.stream.sources.fields.columns import Record, record_columns
from wordtide.stream.sources.fields.guessing import guessed

BATCH_ROWS = 20_000
_RECORDS_PER_BATCH = 5000  # a whole record, such as a tweet with its author, can be large
_DESCRIBED_ROWS = 20


@dataclass(frozen=True, slots=True)
class Batch:
    """Consecutive records of one file."""

    columns: pl.DataFrame  # the candidate fields, as strings
    places: Sequence[int]  # the line on which each record starts, or its row; none for a header
    choice: FieldChoice  # with what this file's values have shown
    fields: Sequence[str] = ()  # all the fields seen, for a user who has to choose
    records: Sequence[Record] = ()  # where fields can differ from one record to the next
    faults: Mapping[int, str] = field(default_factory=dict)  # why a row is not a record
    notes: Sequence[str] = ()  # what the reader decided for the user


def record_batch(
    records: Sequence[Record],
    places: Sequence[int],
    choice: FieldChoice,
    faults: Mapping[int, str] = {},
    notes: Sequence[str] = (),
) -> Batch:
    paths = (path for record in records[:_DESCRIBED_ROWS] for path in field_paths(record))
    fields = [*dict.fromkeys(paths)]
    return Batch(record_columns(records, choice), places, choice, fields, records, faults, [*notes])


def record_batches(
    records: Iterable[Record], choice: FieldChoice, notes: Sequence[str] = ()
) -> Iterator[Batch]:
    """Their places are counted from 1. `notes` may grow as the records are read."""
    records, first = iter(records), 1
    while some := list(islice(records, _RECORDS_PER_BATCH)):
        choice = guessed(choice, some) if first == 1 else choice
        yield record_batch(some, range(first, first + len(some)), choice, notes=notes)
        first += len(some)
