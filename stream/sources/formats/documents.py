"""Reads plain text files that are dated in their names. Each sentence is a message."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from wordtide.stream.matching.lemmas import SENTENCE_END
from wordtide.stream.sources.faults import naming
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.formats.batches import Batch, record_batches
from wordtide.stream.sources.formats.chunks import raw_chunks, utf8_chunks
from wordtide.stream.sources.formats.encodings import decoded
from wordtide.stream.sources.formats.rows import names_both

TEXT_SUFFIXES = (".txt", ".text", ".md")

_YEAR, _MONTH, _DAY = r"(1[0-9]{3}|20[0-9]{2})", "(0?[1-9]|1[0-2])", "(0?[1-9]|[12][0-9]|3[01])"
_MM, _DD, _GAP = "(0[1-9]|1[0-2])", "(0[1-9]|[12][0-9]|3[01])", "[-_./ ]"
_CLOCK = "[T_ -]([01][0-9]|2[0-3])[-_.:h]?([0-5][0-9])(?:[-_.:]?[0-5][0-9])?"
_NAMED = "((?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
# Each spelling of a date in a name, the most precise first, and how to write it out.
_DATES = {
    re.compile(f"(?<![0-9]){pattern}(?![0-9])", re.IGNORECASE): template
    for pattern, template in {
        f"{_YEAR}{_GAP}?{_MM}{_GAP}?{_DD}{_CLOCK}": r"\1-\2-\3 \4:\5",
        f"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}": r"\1-\2-\3",
        f"{_YEAR}{_MM}{_DD}(?:[0-9]{{4,6}})?": r"\1-\2-\3",
        f"{_DAY}{_GAP}{_DAY}{_GAP}{_YEAR}": r"\1/\2/\3",
        f"{_DAY}{_GAP}?{_NAMED}{_GAP}?{_YEAR}": r"\1 \2 \3",
        f"(?<![a-z]){_NAMED}{_GAP}?{_DAY},?{_GAP}{_YEAR}": r"\2 \1 \3",
        f"(?<![a-z]){_NAMED}{_GAP}?{_YEAR}": r"1 \1 \2",
        f"{_YEAR}{_GAP}?Q([1-4])": r"\1Q\2",
        f"{_YEAR}-{_MM}": r"\1-\2-01",
        "(1[4-9][0-9]{2}|20[0-9]{2})": r"\1-01-01",
    }.items()
}
_PIECE = re.compile(r"\S.{0,999}(?!\S)|\S{1,1000}", re.DOTALL)  # of a sentence that never ends


def date_in(name: Path) -> str | None:
    """From the file's name and the folders given with it, the nearest to the file if several."""
    for pattern, template in _DATES.items():
        for text in (name.stem, name.with_suffix("").as_posix()):
            if found := pattern.search(text):
                return found.expand(template)
    return None


def is_document(file: Path, name: Path, choice: FieldChoice) -> bool:
    """Tables and JSON are saved as .txt too."""
    if file.suffix.lower() not in TEXT_SUFFIXES or not file.is_file():
        return False
    with naming(str(file)), file.open("rb") as stream:
        lines = stream.read(1 << 14).replace(b"\0", b"").decode(errors="ignore").splitlines()
    first = "".join(lines[:1]).lstrip("\ufeff ")
    cells = re.split("[,;|\t]", first.replace('"', ""))
    tabs = {line.count("\t") for line in map(str.strip, lines[:-1] or lines) if line}
    is_table = (len(cells) > 1 and names_both(cells, choice)) or (len(tabs) == 1 and 0 not in tabs)
    is_json = re.match(r'\[?\s*\{\s*("|$)|\[$', first)
    return not (is_table or is_json) and bool(choice.timeless or date_in(name))


def document_batches(files: Iterable[tuple[Path, Path]], choice: FieldChoice) -> Iterator[Batch]:
    """Each file comes with its name within the folder that the user gave."""
    notes: list[str] = []
    records = (record for file, name in files for record in _sentences(file, name, choice, notes))
    return record_batches(records, choice, notes)


def _sentences(file: Path, name: Path, choice: FieldChoice, notes: list[str]) -> Iterator[Record]:
    about = {"date": date_in(name), "file": name.name, "folder": file.parent.name}
    with naming(str(file)), file.open("rb") as stream:
        chunks = raw_chunks(stream)
        blocks = decoded(utf8_chunks(next(chunks), chunks, choice.encoding), notes)
        for number, text in enumerate((text for block in blocks for text in _split(block)), 1):
            yield about | {"id": f"{name.as_posix()}#{number}", "text": text}


def _split(text: str) -> Iterator[str]:
    start = 0
    for end in [*(found.end() for found in SENTENCE_END.finditer(text)), len(text)]:
        yield from _PIECE.findall(text[start:end].rstrip())
        start = end
