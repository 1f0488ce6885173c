"""The span of message time that a reader asks about."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np
from sqlalchemy import ColumnElement, true

from wordtide.stream.errors import SettingsError
from wordtide.stream.slices import DAY, SECOND, SliceWidth


@dataclass(frozen=True, slots=True)
class Period:
    """The times with `since <= time < until`. Either end may be open."""

    since: int | None = None
    until: int | None = None

    @classmethod
    def parse(cls, since: str | None, until: str | None) -> Self:
        """Each end includes the whole year, month, day or minute that it names."""
        start, end = _span(since)[0] if since else None, _span(until)[1] if until else None
        if start is not None and end is not None and start >= end:
            raise SettingsError(f"the period's start, {since}, is later than its end, {until}")
        return cls(start, end)

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    def has_slice(self, number: ColumnElement[Any], width: SliceWidth) -> ColumnElement[bool]:
        """A slice belongs to the period if any part of it does."""
        after = true() if self.since is None else number >= width.number(self.since)
        return after if self.until is None else after & (number <= width.number(self.until - 1))

    def has_time(self, time: ColumnElement[Any]) -> ColumnElement[bool]:
        after = true() if self.since is None else time >= self.since
        return after if self.until is None else after & (time < self.until)


ALWAYS = Period()


def _span(text: str) -> tuple[int, int]:
    try:
        if re.fullmatch("(?!0000)[0-9]{4}(-[0-9]{2})?", text):
            start, end = (np.datetime64(text) + np.arange(2)).astype("datetime64[us]").view(int)
            return int(start), int(end)
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise SettingsError(
            f"{text[:40]!r} is not a time; write 2024, 2024-03, 2024-03-31 or 2024-03-31T14:00"
        ) from None
    time, length = int(moment.timestamp()) * SECOND, 60 * SECOND if ":" in text else DAY
    return time, time - time % length + length
