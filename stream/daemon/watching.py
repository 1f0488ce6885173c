"""Watched words that follow the settings file, and the user's picks among discovered words."""

import time
from collections.abc import Callable, Sequence

import structlog

from wordtide.stream.errors import SettingsError, WordtideError

REREAD_SECONDS = 2

ReadWords = Callable[[], Sequence[str]]

log = structlog.get_logger()


class WatchList:
    """`read` is None if the words came from a flag or a variable, which cannot change."""

    def __init__(self, words: Sequence[str], read: ReadWords | None, may_be_empty: bool) -> None:
        self.words = self._listed = words
        self._read, self._may_be_empty = read, may_be_empty
        self._picked: ReadWords = tuple
        self._read_at = time.monotonic()
        self._was_empty = not words
        self._problem: str | None = None

    def include(self, picked: ReadWords) -> None:
        self._picked = picked
        self.words = self._all()

    def refresh(self, apply: Callable[[Sequence[str]], None]) -> None:
        """Pass changed words to `apply`. If the file or `apply` fails, the old words stay."""
        if time.monotonic() - self._read_at < REREAD_SECONDS:
            return
        self._read_at = time.monotonic()
        try:
            if self._read:
                self._take(self._read())
            self._change(self._all(), apply)
            self._problem = None
        except WordtideError as error:
            if str(error) != self._problem:
                log.warning("watched words left as they were", problem=str(error))
            self._problem = str(error)

    def _all(self) -> Sequence[str]:
        return tuple(dict.fromkeys([*self._listed, *self._picked()]))

    def _take(self, listed: Sequence[str]) -> None:
        if not (listed or self._may_be_empty):
            raise SettingsError("the settings file lists no words to watch")
        if listed or self._was_empty:  # the first time, an editor may be half way through saving
            self._listed = listed
        self._was_empty = not listed

    def _change(self, words: Sequence[str], apply: Callable[[Sequence[str]], None]) -> None:
        old, new = set(self.words), set(words)
        if new != old:
            apply(words)
            self.words = words
            log.info("watched words changed", added=sorted(new - old), removed=sorted(old - new))
