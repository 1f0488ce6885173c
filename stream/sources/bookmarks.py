"""A place in a followed file, and how to find it again after a rotation or an edit."""

import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path

from xopen import xopen

CHECKED_BYTES = 4096
TRAIL_LINES = 7
PACKED = (".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True, slots=True)
class Bookmark:
    """The last line read. Its checksum finds the file again after a rename or a copy."""

    start: int = 0
    end: int = 0
    length: int = 0
    checksum: int = 0
    trail: Sequence[int] = ()  # the checksums of the lines before it, oldest first
    changed: int | None = None  # when the file had last changed, in nanoseconds

    @property
    def checksums(self) -> list[int]:
        return [*self.trail, self.checksum] if self.end else []

    def after(self, lines: Sequence[bytes], start: int, end: int) -> "Bookmark":
        """The bookmark once these lines are read, of which the last lies from `start` to `end`."""
        *trail, checksum = [*self.checksums, *map(_checksum, lines)][-TRAIL_LINES - 1 :]
        length = min(len(lines[-1]), CHECKED_BYTES)
        return replace(self, start=start, end=end, length=length, checksum=checksum, trail=trail)

    def is_in(self, file: FileIO) -> bool:
        return zlib.crc32(os.pread(file.fileno(), self.length, self.start)) == self.checksum

    def moved_in(self, file: FileIO) -> "Bookmark | None":
        """The latest of its lines that an edit has left, if most are left.

        One line alone may be a heartbeat that any file has. Of equal lines the nearest counts.
        """
        ages = {checksum: age for age, checksum in enumerate(self.checksums)}
        found: dict[int, Bookmark] = {}
        end = 0
        with os.fdopen(os.dup(file.fileno()), "rb") as lines:
            lines.seek(0)
            for line in lines if ages else ():
                start, end, line = end, end + len(line), line.removesuffix(b"\n")
                age = ages.get(_checksum(line))
                if age is not None and (age not in found or self._nearer(start, found[age])):
                    found[age] = replace(self, end=0).after([line], start, end)
        if 2 * len(found) <= len(ages):
            return None
        return replace(found[max(found)], trail=self.checksums[: max(found)])

    def _nearer(self, start: int, other: "Bookmark") -> bool:
        return abs(start - self.start) < abs(other.start - self.start)


def rotated(path: Path) -> list[Path]:
    """Files named like posts.jsonl.1, posts.jsonl.2.gz or posts.jsonl-20240101, oldest first."""
    pattern = re.compile(rf"{re.escape(path.name)}([._-]\d+)+({'|'.join(map(re.escape, PACKED))})?")
    found = {one for one in path.parent.iterdir() if pattern.fullmatch(one.name)}
    # While a file is being compressed it is there twice. The oldest are compressed first.
    whole = [one for one in found if not (is_packed(one) and one.with_suffix("") in found)]
    return sorted(whole, key=lambda one: (not is_packed(one), one.stat().st_mtime_ns))


def is_packed(path: Path) -> bool:
    return path.suffix in PACKED


def open_unpacked(path: Path) -> FileIO:
    """The file, or a nameless plain copy of it that has the same time of change."""
    if not is_packed(path):
        return FileIO(path)
    with tempfile.TemporaryFile() as copy:
        try:
            with xopen(path, "rb", threads=0) as packed:
                shutil.copyfileobj(packed, copy)
        except Exception as error:  # each codec has errors of its own
            raise OSError(0, f"{path.name} cannot be unpacked: {error}") from None
        copy.flush()
        os.utime(copy.fileno(), ns=(path.stat().st_mtime_ns,) * 2)
        return FileIO(os.dup(copy.fileno()))


def _checksum(line: bytes) -> int:
    return zlib.crc32(line[:CHECKED_BYTES])
