"""Reads files, folders, standard input and tables as batches of messages."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import polars as pl

from wordtide.stream.errors import InputError
from wordtide.stream.records import RESULT_FILES, STATE_FILE
from wordtide.stream.sources.ahead import read_ahead
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.formats.batches import FormatError
from wordtide.stream.sources.formats.detection import open_batches
from wordtide.stream.sources.formats.tables import Table, table_batches
from wordtide.stream.sources.reading import NoTextFieldError, Reading

STDIN = Path("-")
_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".gz", ".bz2", ".xz", ".zst"}
_SLACK_LISTS = ("canvases.json", "lists.json", "huddle_transcripts.json")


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
    """MESSAGES frames in the order of the input, with `label` if a rating field is named.

    `on_progress` is told the bytes read and the bytes in all, in which a pipe counts as none.
    `on_choice` is told, in a sentence, each thing that was decided for the user. `on_skip` is
    told a reason and a count for records that are not messages.
    """
    named = [Path(path) for path in paths]
    files = [file for path in named for file in _files(path, on_choice)]
    sizes = [file.stat().st_size if file.is_file() else 0 for file in files]
    reading, done, total = Reading(choice, on_choice, on_skip), 0, sum(sizes)
    passed_over = []
    for path, size in zip(files, sizes, strict=True):
        try:
            for messages, offset in _read_file(path, choice, reading):
                on_progress(done + min(offset, size), total)
                yield messages
        except InputError as error:
            # An export's folder also holds lists of users, channels and the like.
            if path in named or not isinstance(error.__cause__, NoTextFieldError):
                raise
            passed_over.append(error)
            on_choice(f"{path}: left out, as it has no text field")
        done += size
        on_progress(done, total)
    if passed_over and len(passed_over) == len(files):
        raise passed_over[0]
    with _naming(", ".join(map(str, named))):
        reading.finish()


def read_table(
    table: Table,
    choice: FieldChoice,
    on_choice: Callable[[str], None] = _ignore,
    on_skip: Callable[[str, int], None] = _ignore,
) -> Iterator[pl.DataFrame]:
    """As `read_files`, for a Polars or pandas frame or an iterable of dicts."""
    reading = Reading(choice, on_choice, on_skip)
    with _naming("the table", "row"):
        yield from reading.messages(table_batches(table, choice), "the table")
        reading.finish()


def _files(path: Path, on_choice: Callable[[str], None]) -> list[Path]:
    if path != STDIN and not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.rglob("*") if _may_be_input(file, path))
    known = [file for file in found if file.suffix.lower() in _SUFFIXES]
    if not known:
        raise InputError(f"{path}: no file in this folder ends in {', '.join(sorted(_SUFFIXES))}")
    if others := sorted({file.suffix or file.name for file in set(found) - set(known)}):
        on_choice(f"{path}: left out the files that end in {', '.join(others[:10])}")
    return known


def _may_be_input(file: Path, folder: Path) -> bool:
    """Not hidden files, an earlier replay's results, or the titles that a Slack export lists."""
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    is_result = file.name in (*RESULT_FILES, STATE_FILE) and file.with_name(STATE_FILE).exists()
    is_list = file.name in _SLACK_LISTS and file.with_name("channels.json").exists()
    return file.is_file() and not (hidden or is_result or is_list)


def _read_file(
    path: Path, choice: FieldChoice, reading: Reading
) -> Iterator[tuple[pl.DataFrame, int]]:
    """Each frame of messages, and how far into the file the reader is."""
    name = "standard input" if path == STDIN else str(path)
    with _naming(name), nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as file:
        kind, batches = open_batches(file, path, choice)
        unit = "row" if kind == "Parquet" else "line"
        with _naming(name, unit), read_ahead(batches, 1) as ahead:
            for messages in reading.messages(ahead, f"{name} ({kind})"):
                yield messages, file.tell() if file.seekable() else 0


@contextmanager
def _naming(name: str, unit: str = "line") -> Iterator[None]:
    """Put the file's name, and the line if it is known, on what goes wrong in it."""
    try:
        yield
    except FormatError as error:
        place = f", {unit} {error.place}" if error.place else ""
        raise InputError(f"{name}{place}: {error}") from error
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{name} cannot be read: {getattr(error, 'strerror', 0) or error}"
        ) from error
