"""JSON Lines as they are written: to standard input, or to a file that may be rotated."""

import os
import select
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import structlog

from wordtide.stream.records import wall_clock
from wordtide.stream.sources.bookmarks import (
    TRAIL_LINES,
    Bookmark,
    is_packed,
    open_unpacked,
    rotated,
)
from wordtide.stream.sources.decoder import LARGEST_RECORD
from wordtide.stream.sources.polls import LINGER_SECONDS, Poll, Position, Source

BLOCK_BYTES = LARGEST_RECORD + 1  # also the most that is kept of a line: enough to be refused

log = structlog.get_logger()


class _Lines:
    """Cuts blocks of bytes into numbered records, leaving out blank lines."""

    def __init__(self, name: str, count: int) -> None:
        self._name, self._count = name, count
        self.rewind(Bookmark())

    def rewind(self, bookmark: Bookmark) -> None:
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
        values, before = [lines[row] for row in rows], self.bookmark

        def bookmark(count: int) -> Bookmark:
            row, latest = rows[count - 1], values[max(count - TRAIL_LINES - 1, 0) : count]
            return before.after(latest, int(starts[row]), int(ends[row]))

        if rows:
            self.bookmark = bookmark(len(rows))
        return self._poll(list(values), bookmark, drained_at)

    def _poll(
        self,
        values: list[bytes | None],
        bookmark: Callable[[int], Bookmark],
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
        self._packed: os.stat_result | None = None  # the file that `_file` is an unpacked copy of
        self._lost = False
        self._lines = _Lines("file", stored.get("count", 0))
        self._lines.rewind(Bookmark(**stored.get("last", {})))

    def poll(self) -> Poll:
        try:
            poll, self.problem = self._read(), None
        except OSError as error:
            poll, self.problem = Poll(["file"]), f"Cannot read {self._path}: {error.strerror}."
        if poll.read_until or self.problem or self._lost:
            time.sleep(LINGER_SECONDS)
        return poll

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _read(self) -> Poll:
        now = wall_clock()
        file = self._file if self._file and self._is_intact(self._file) else self._find_bookmark()
        if file is None:
            return Poll(["file"], read_until={} if self._path.stat().st_size else {"file": now})
        # Its writer has let go of a file only once the next has content, so look for that first.
        successor = self._successor(file)
        block = os.pread(file.fileno(), BLOCK_BYTES, self._lines.byte)
        if not self._is_intact(file):
            return Poll(["file"])
        if block or successor is None:
            changed = os.fstat(file.fileno()).st_mtime_ns
            self._lines.bookmark = replace(self._lines.bookmark, changed=changed)
            drained = len(block) < BLOCK_BYTES and successor is None
            return self._lines.cut(block, now if drained else None)
        return self._move_to(successor)

    def _open(self, path: Path) -> FileIO:
        file = open_unpacked(path)
        self.close()
        self._file, self._packed = file, path.stat() if is_packed(path) else None
        return file

    def _move_to(self, path: Path) -> Poll:
        # An editor replaces a file with a changed copy of itself.
        if self._resume_in(self._open(path), edited=True):
            return Poll(["file"])
        log.info("following the next file", path=str(path))
        rest = self._lines.cut(b"", None, last=True)
        self._lines.rewind(Bookmark())
        return rest

    def _resume_in(self, file: FileIO, edited: bool = False) -> bool:
        bookmark = self._lines.bookmark
        found = bookmark if bookmark.is_in(file) else bookmark.moved_in(file) if edited else None
        if found:
            self._lines.rewind(found)
        return bool(found)

    def _is_intact(self, file: FileIO) -> bool:
        size = os.fstat(file.fileno()).st_size
        return size >= self._lines.byte and self._lines.bookmark.is_in(file)

    def _find_bookmark(self) -> FileIO | None:
        """None while the file may be half way through being saved."""
        self.close()
        if not self._lines.bookmark.end:
            self._lines.rewind(Bookmark())
            return self._open(self._path)
        if self._lost and not self._path.stat().st_size:
            return None
        was_lost, self._lost = self._lost, False
        paths = [self._path, *reversed(rotated(self._path))]
        for edited in (False, True):
            for path in paths[:2] if edited else paths:
                with suppress(FileNotFoundError):
                    if self._resume_in(self._open(path), edited):
                        return self._file
        self.close()
        self._lost = not was_lost
        return self._start_again() if was_lost else None

    def _start_again(self) -> FileIO:
        """The file that was being read is gone, so take the oldest that was written since."""
        changed = self._lines.bookmark.changed or time.time_ns()
        later = (path for path in rotated(self._path) if path.stat().st_mtime_ns > changed)
        file = self._open(next(later, self._path))
        log.warning("the file was truncated or replaced; reading it from the start")
        self._lines.rewind(Bookmark())
        return file

    def _successor(self, file: FileIO) -> Path | None:
        mine = self._packed or os.fstat(file.fileno())
        with suppress(FileNotFoundError):
            if os.path.samestat(mine, self._path.stat()):
                return None
            files = [(path, path.stat()) for path in [*rotated(self._path), self._path]]
            own = [at for at, (_, theirs) in enumerate(files) if os.path.samestat(mine, theirs)]
            newer = [one for one in files[:-1] if one[1].st_mtime_ns > mine.st_mtime_ns]
            later = files[own[0] + 1 :] if own else [*newer, files[-1]]
            return next((path for path, theirs in later if theirs.st_size), None)
        return None
