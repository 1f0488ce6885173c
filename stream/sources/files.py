"""Reads files, folders, standard input and tables as batches of messages."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import polars as pl

from wordtide.stream.errors import InputError
from wordtide.stream.records import EVERY_USE
from wordtide.stream.sources.ahead import read_ahead
from wordtide.stream.sources.faults import NoMessagesError, naming
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.folders import STDIN, Listing, listing, some_names
from wordtide.stream.sources.formats.detection import open_batches
from wordtide.stream.sources.formats.documents import document_batches
from wordtide.stream.sources.formats.tables import Table, table_batches
from wordtide.stream.sources.reading import Reading

_PLACES = {"Parquet": "row", "Excel": "row", "JSON": "record"}


class Skipped(Counter[str]):
    """Counts by reason the records that a reader passes over."""

    def add(self, reason: str, count: int) -> None:
        self[reason] += count


def _ignore(*_: object) -> None:
    pass


def read_files(
    paths: Sequence[Path | str],
    choice: FieldChoice,
    on_progress: Callable[[int, int], None] = _ignore,
    on_choice: Callable[[str], None] = _ignore,
    on_skip: Callable[[str, int], None] = _ignore,
) -> Iterator[pl.DataFrame]:
    """MESSAGES frames in the order of the input, with any further columns that `choice` asks for.

    `on_progress` is told the bytes read and the bytes in all, in which a pipe counts as none.
    `on_choice` is told, in a sentence, each thing that was decided for the user. `on_skip` is
    told a reason and a count for records that are not messages.
    """
    listings = [(Path(path), listing(Path(path), choice, on_choice)) for path in paths]
    reading = Reading(choice, on_choice, on_skip)
    reader = _Reader(choice, reading, [found for _, found in listings], on_progress)
    for path, (files, documents) in listings:
        if documents:
            yield from reader.documents(documents, path)
        if not path.is_dir():
            yield from reader.file(path, choice) if files else ()
        elif left_out := (yield from reader.folder(files, alone=not documents)):
            on_choice(f"{path}: found no text with a time in {some_names(left_out)}")
    with naming(", ".join(map(str, paths))):
        reading.finish()


def read_table(
    table: Table,
    choice: FieldChoice,
    on_choice: Callable[[str], None] = _ignore,
    on_skip: Callable[[str, int], None] = _ignore,
) -> Iterator[pl.DataFrame]:
    """As `read_files`, for a Polars or pandas frame or an iterable of dicts."""
    reading = Reading(choice, on_choice, on_skip)
    with naming("the table", "row"):
        yield from reading.messages(table_batches(table, choice), "the table")
        reading.finish()


def read_any(
    messages: Table | Path | str,
    choice: FieldChoice,
    on_choice: Callable[[str], None] = _ignore,
    on_skip: Callable[[str, int], None] = _ignore,
) -> Iterator[pl.DataFrame]:
    """A file, a folder or a table."""
    if isinstance(messages, str | Path):
        return read_files([messages], choice, on_choice=on_choice, on_skip=on_skip)
    return read_table(messages, choice, on_choice, on_skip)


class _Reader:
    def __init__(
        self,
        choice: FieldChoice,
        reading: Reading,
        listings: Sequence[Listing],
        on_progress: Callable[[int, int], None],
    ) -> None:
        self._choice, self._reading, self._on_progress = choice, reading, on_progress
        files = [file for found in listings for file in (*found.files, *dict(found.documents))]
        self._done, self._total = 0, sum(map(_size, files))

    def folder(self, files: list[Path], alone: bool) -> Generator[pl.DataFrame, None, list[Path]]:
        """Returns the files that hold no messages, such as an export's lists of users.

        Those have prose too, so JSON must name its text, unless no file does.
        """
        for guess_in_json in (False, True):
            refused, before = dict[Path, InputError](), self._reading.count
            for path in files:
                guess = guess_in_json or path.suffix.lower() not in (".json", ".js")
                try:
                    yield from self.file(path, replace(self._choice, guess_text=guess))
                except InputError as error:
                    if not isinstance(error.__cause__, NoMessagesError):
                        raise
                    refused[path] = error
            if not (refused and alone) or self._reading.count > before:
                return list(refused)
            files = list(refused)
            self._done -= sum(map(_size, files))
        raise refused[files[0]]

    def file(self, path: Path, choice: FieldChoice) -> Iterator[pl.DataFrame]:
        name, size = "standard input" if path == STDIN else str(path), _size(path)
        before, self._done = self._done, self._done + size
        with (
            naming(name),
            nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as file,
        ):
            kind, batches = open_batches(file, path, choice)
            with naming(name, _PLACES.get(kind, "line")), read_ahead(batches, 1) as ahead:
                for messages in self._reading.messages(ahead, f"{name} ({kind})"):
                    offset = file.tell() if file.seekable() else 0
                    self._on_progress(before + min(offset, size), self._total)
                    yield messages
        self._on_progress(self._done, self._total)

    def documents(self, documents: list[tuple[Path, Path]], path: Path) -> Iterator[pl.DataFrame]:
        def opened() -> Iterator[tuple[Path, Path]]:
            for file, name in documents:
                yield file, name
                self._done += _size(file)
                self._on_progress(self._done, self._total)

        batches = document_batches(opened(), self._choice)
        with naming(str(path), "sentence"):
            for messages in self._reading.messages(batches, f"{path} (text dated by file name)"):
                yield messages.with_columns(pl.lit(True).alias(EVERY_USE))


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0
