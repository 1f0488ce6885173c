"""JSON Lines as they are written: to standard input, or to a file that may be rotated."""

import os
import re
import select
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import structlog

from wordtide.stream.records import wall_clock
from wordtide.stream.sources.decoder import LARGEST_RECORD
from wordtide.stream.sources.polls import LINGER_SECONDS, Poll, Position, Source

BLOCK_BYTES = LARGEST_RECORD + 1  # also the most that is kept of a line: enough to be refused
CHECKED_BYTES = 4096

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class _Bookmark:
    """The last line read. Its checksum finds the file again after a rename or a copy."""

    start: int = 0
    end: int = 0
    length: int = 0
    checksum: int = 0

    def is_in(self, file: FileIO) -> bool:
        return zlib.crc32(os.pread(file.fileno(), self.length, self.start)) == self.checksum


class _Lines:
    """Cuts blocks of bytes into numbered records, leaving out blank lines."""

    def __init__(self, name: str, count: int) -> None:
        self._name, self._count = name, count
        self.rewind(_Bookmark())

    def rewind(self, bookmark: _Bookmark) -> None:
        self.bookmark = bookmark
        self.byte = self._unfinished_start = bookmark.end
        self._unfinished = b""

    def cut(self, block: bytes, drained_at: int | None, last: bool = False) -> Poll:
        """`last` says that no more will follow, so an unfinished line is as whole as it gets."""
        lines = block.split(b"\n")
        ends = self.byte + np.cumsum(np.fromiter(map(len, lines), np.int64, len(lines)) + 1)
        starts = np.append(self._unfinished_start, ends[:-1])
        self.byte = ends[-1] = self.byte + len(block)
        lines[0] = (self._unfinished + lines[0])[:BLOCK_BYTES]
        if last or (drained_at and _is_whole_object(lines[-1])):
            self._unfinished, self._unfinished_start = b"", self.byte
        else:
            self._unfinished, self._unfinished_start = lines.pop(), int(starts[-1])
        rows = [row for row, line in enumerate(lines) if line.strip()]

        def bookmark(count: int) -> _Bookmark:
            row = rows[count - 1]
            head = lines[row][:CHECKED_BYTES]
            return _Bookmark(int(starts[row]), int(ends[row]), len(head), zlib.crc32(head))

        if rows:
            self.bookmark = bookmark(len(rows))
        return self._poll([lines[row] for row in rows], bookmark, drained_at)

    def _poll(
        self,
        values: list[bytes | None],
        bookmark: Callable[[int], _Bookmark],
        drained_at: int | None,
    ) -> Poll:
        name, before = self._name, self._count
        self._count += len(values)

        def position(count: int) -> Position:
            if not count:
                return {}
            return {name: {"count": before + count, "last": msgspec.to_builtins(bookmark(count))}}

        return Poll(
            partitions=[name],
            values=values,
            runs=[(name, len(values))] if values else [],
            offsets=np.arange(before, self._count) + 1,
            position=position,
            read_until={name: drained_at} if drained_at else {},
        )


def _is_whole_object(line: bytes) -> bool:
    """Many files end without a newline, and a closed object cannot be half written."""
    with suppress(ValueError, RecursionError):
        return line.rstrip().endswith(b"}") and isinstance(msgspec.json.decode(line), dict)
    return False


class StandardInput(Source):
    repeatable = False

    def __init__(self, position: Position, descriptor: int = 0) -> None:
        self._descriptor, self._ended = descriptor, False
        self._lines = _Lines("stdin", position.get("stdin", {}).get("count", 0))

    def poll(self) -> Poll | None:
        if self._ended:
            return None
        block, drained_at = bytearray(), None
        deadline = time.monotonic() + LINGER_SECONDS
        while len(block) < BLOCK_BYTES and (left := deadline - time.monotonic()) > 0:
            if not select.select([self._descriptor], [], [], left)[0]:
                drained_at = wall_clock()
            elif piece := os.read(self._descriptor, BLOCK_BYTES):
                block += piece
            else:
                self._ended = True
                break
        return self._lines.cut(bytes(block), drained_at, last=self._ended)


class FollowedFile(Source):
    """Reads to the end of a rotated file, and of any rotated after it, before the new one."""

    def __init__(self, path: Path, position: Position) -> None:
        stored: dict[str, Any] = position.get("file", {})
        self._path = path
        self._file: FileIO | None = None
        self._lines = _Lines("file", stored.get("count", 0))
        self._lines.rewind(_Bookmark(**stored.get("last", {})))

    def poll(self) -> Poll:
        try:
            poll, self.problem = self._read(), None
        except OSError as error:
            poll, self.problem = Poll(["file"]), f"cannot read {self._path}: {error.strerror}"
        if poll.read_until or self.problem:
            time.sleep(LINGER_SECONDS)
        return poll

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _read(self) -> Poll:
        file = self._file if self._file and self._is_intact(self._file) else self._find_bookmark()
        # Its writer has let go of a file only once the next has content, so look for that first.
        successor, now = self._successor(file), wall_clock()
        block = os.pread(file.fileno(), BLOCK_BYTES, self._lines.byte)
        if not self._is_intact(file):
            return Poll(["file"])
        if block or successor is None:
            drained = len(block) < BLOCK_BYTES and successor is None
            return self._lines.cut(block, now if drained else None)
        return self._move_to(successor)

    def _move_to(self, path: Path) -> Poll:
        file = FileIO(path)
        self.close()
        self._file = file
        # An editor replaces a file with a longer copy of itself.
        if self._lines.bookmark.is_in(file):
            self._lines.rewind(self._lines.bookmark)
            return Poll(["file"])
        log.info("following the next file", path=str(path))
        rest = self._lines.cut(b"", None, last=True)
        self._lines.rewind(_Bookmark())
        return rest

    def _is_intact(self, file: FileIO) -> bool:
        size = os.fstat(file.fileno()).st_size
        return size >= self._lines.byte and self._lines.bookmark.is_in(file)

    def _find_bookmark(self) -> FileIO:
        self.close()
        bookmark = self._lines.bookmark
        for path in [self._path, *reversed(self._rotated())] if bookmark.end else []:
            with suppress(FileNotFoundError), FileIO(path) as file:
                if bookmark.is_in(file):
                    self._file = FileIO(os.dup(file.fileno()))
                    self._lines.rewind(bookmark)
                    return self._file
        self._file = FileIO(self._path)
        if bookmark.end:
            log.warning("the file was truncated or replaced; reading it from the start")
        self._lines.rewind(_Bookmark())
        return self._file

    def _successor(self, file: FileIO) -> Path | None:
        mine = os.fstat(file.fileno())
        with suppress(FileNotFoundError):
            if os.path.samestat(mine, self._path.stat()):
                return None
            later = [path for path in self._rotated() if _changed(path) > mine.st_mtime_ns]
            for path in [*later, self._path]:
                theirs = path.stat()
                if theirs.st_size and not os.path.samestat(mine, theirs):
                    return path
        return None

    def _rotated(self) -> list[Path]:
        """Files named like posts.jsonl.1 or posts.jsonl-20240101, oldest first."""
        pattern = re.compile(re.escape(self._path.name) + r"([._-]\d+)+")
        return sorted(
            (path for path in self._path.parent.iterdir() if pattern.fullmatch(path.name)),
            key=_changed,
        )


def _changed(path: Path) -> int:
    return path.stat().st_mtime_ns
