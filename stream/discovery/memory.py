"""A bounded sample of whole messages. The lowest hashes stay, so batches do not matter."""

import polars as pl

from wordtide.stream.records import MESSAGES
from wordtide.stream.store.facts import LONGEST_NAME
from wordtide.stream.tracking.sampling import background_ranks, detached

REPLAY_BYTES = 128 << 20  # about a million titles, or a hundred thousand abstracts
ROW_BYTES = 48  # beside the text
LONGEST_TEXT = 1 << 20
REMEMBERED = pl.Schema({**MESSAGES, "rank": pl.Int64()})


def ranked(messages: pl.DataFrame, seed: int) -> pl.DataFrame:
    names = pl.col("id", "author").str.head(LONGEST_NAME)
    some = messages[MESSAGES.names()].with_columns(names, pl.col("text").str.head(LONGEST_TEXT))
    return some.with_columns(rank=background_ranks(some["text"], seed))


def distinct(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """By rank. Of a text's copies the earliest stays."""
    messages = pl.concat([REMEMBERED.to_frame(), *parts]).sort("rank", "time", "id")
    return messages.filter(pl.col("rank").is_first_distinct())


def _sizes(messages: pl.DataFrame) -> pl.Series:
    return messages["text"].str.len_bytes().cast(pl.Int64) + ROW_BYTES


class Memory:
    """The messages of a finite input, or as many of them as fit."""

    def __init__(self, seed: int, size: int = REPLAY_BYTES) -> None:
        self._seed, self._size = seed, size
        self._parts: list[pl.DataFrame] = []
        self._held = 0
        self._first_dropped: int | None = None  # a rank

    def add(self, messages: pl.DataFrame) -> None:
        some = ranked(messages, self._seed)
        if self._first_dropped is not None:
            some = some.filter(pl.col("rank") < self._first_dropped)
        self._parts.append(detached(some))
        self._held += int(_sizes(some).sum())
        if self._held > 1.25 * self._size:
            self._trim()

    def messages(self) -> pl.DataFrame:
        """In order of time. Nothing is left behind, so call it once."""
        self._trim()
        return self._parts.pop().sort("time", "rank")

    def _trim(self) -> None:
        messages = distinct(self._parts)
        fitting = int((_sizes(messages).cum_sum() <= self._size).sum())
        if fitting < len(messages):
            self._first_dropped = messages["rank"][fitting]
            messages = detached(messages.head(fitting))
        self._parts, self._held = [messages], int(_sizes(messages).sum())
