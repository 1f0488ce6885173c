"""Watched words that follow the settings file while the daemon runs."""

import time
from collections.abc import Callable, Sequence

import structlog

from wordtide.stream.errors import SettingsError, WordtideError

REREAD_SECONDS = 2

ReadWords = Callable[[], Sequence[str]]

log = structlog.get_logger()


class WatchList:
    """`read` is None if the words came from a flag or a variable, which cannot change."""

    def __init__(self, words: Sequence[str], read: ReadWords | None) -> None:
        self.words, self._read = words, read
        self._read_at = time.monotonic()
        self._problem: str | None = None

    def refresh(self, apply: Callable[[Sequence[str]], None]) -> None:
        """Pass changed words to `apply`. If the file or `apply` fails, the old words stay."""
        if self._read is None or time.monotonic() - self._read_at < REREAD_SECONDS:
            return
        self._read_at = time.monotonic()
        try:
            self._change(self._read(), apply)
            self._problem = None
        except WordtideError as error:
            if str(error) != self._problem:
                log.warning("watched words left as they were", problem=str(error))
            self._problem = str(error)

    def _change(self, words: Sequence[str], apply: Callable[[Sequence[str]], None]) -> None:
        if not words:  # an editor may be half way through saving
            raise SettingsError("the settings file lists no words to watch")
        old, new = set(self.words), set(words)
        if new != old:
            apply(words)
            self.words = words
            log.info("watched words changed", added=sorted(new - old), removed=sorted(old - new))
