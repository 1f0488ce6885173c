"""Which of a folder's files are input."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wordtide.stream.errors import InputError
from wordtide.stream.records import RESULT_FILES, STATE_FILE
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.formats.documents import TEXT_SUFFIXES, is_document

STDIN = Path("-")

_TABLES = ".csv .json .jsonl .ndjson .ods .parquet .tsv .xls .xlsb .xlsm .xlsx"
_SUFFIXES = (*_TABLES.split(), ".bz2", ".gz", ".xz", ".zst")
_X_ARCHIVE = b"window.YTD."
_SLACK_LISTS = ("canvases.json", "lists.json", "huddle_transcripts.json")


class Listing(NamedTuple):
    files: list[Path]  # of records
    documents: list[tuple[Path, Path]]  # of plain text, each with its name within the folder


def listing(path: Path, choice: FieldChoice, say: Callable[[str], None]) -> Listing:
    if path != STDIN and not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if not path.is_dir():
        if is_document(path, Path(path.name), choice):
            return Listing([], [(path, Path(path.name))])
        if path.suffix.lower() in TEXT_SUFFIXES:
            say(f"{path}: read as records; plain text needs a date in the file's name")
        return Listing([path], [])
    found = sorted(file for file in path.rglob("*") if _may_be_input(file, path))
    files = [file for file in found if _holds_records(file)]
    named = ((file, file.relative_to(path)) for file in found)
    documents = [(file, name) for file, name in named if is_document(file, name, choice)]
    if len(documents) < len(files):  # then they are an export's attachments or logs
        documents = []
    if not (files or documents):
        raise InputError(
            f"{path}: no file in this folder ends in {', '.join(_SUFFIXES)}, or is a text file "
            "with a date in its name, such as 2024-01-31-notes.txt"
        )
    if others := sorted(set(found) - {*files, *dict(documents)}):
        say(f"{path}: left out {some_names(others)}")
    return Listing(files, documents)


def some_names(files: list[Path]) -> str:
    more = f" and {len(files) - 5:,} more files" * (len(files) > 5)
    return ", ".join(repr(file.name) for file in files[:5]) + more


def _holds_records(file: Path) -> bool:
    if file.suffix.lower() != ".js":
        return file.suffix.lower() in _SUFFIXES
    with file.open("rb") as script:
        return script.read(len(_X_ARCHIVE)) == _X_ARCHIVE


def _may_be_input(file: Path, folder: Path) -> bool:
    """Not hidden files, Excel's locks, a replay's results, or the titles that Slack lists."""
    hidden = any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    is_result = file.name in (*RESULT_FILES, STATE_FILE) and file.with_name(STATE_FILE).exists()
    is_list = file.name in _SLACK_LISTS and file.with_name("channels.json").exists()
    return file.is_file() and not (hidden or is_result or is_list)
