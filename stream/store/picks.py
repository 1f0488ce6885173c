"""A router's view of the discovered words that the user chose to watch."""

import structlog

from wordtide.stream.errors import StateError
from wordtide.stream.store.discoveries import chosen
from wordtide.stream.store.store import Store

log = structlog.get_logger()


class Picks:
    """It only reads. A router may start before any worker has made the state, and outlasts it."""

    def __init__(self, state: str) -> None:
        self._state, self._words, self._is_failing = state, list[str](), False
        self._store: Store | None = None

    def __call__(self) -> list[str]:
        try:
            self._store = self._store or Store(self._state)
            self._words, self._is_failing = chosen(self._store, "watch"), False
        except StateError as error:
            if not self._is_failing:
                log.warning("discovered words to watch cannot be read yet", problem=str(error))
            self._is_failing = True
        return self._words

    def close(self) -> None:
        if self._store:
            self._store.close()
