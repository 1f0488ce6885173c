"""Which side each message is on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from wordtide.stream.errors import InputError, SettingsError
from wordtide.stream.records import MESSAGES
from wordtide.stream.settings import Settings
from wordtide.stream.slices import DAY
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.store.period import Period

WIDTH = "1d"  # a side's messages are dated 0 or 1 days, so that its number is its slice's
NAMED_GROUPS = 12


class Sides:
    """Before and after `split`, or two `groups` of the settings' group field."""

    def __init__(self, settings: Settings, split: str | None, groups: Sequence[str]) -> None:
        if bool(split) == bool(groups) or (groups and not settings.group_field):
            raise SettingsError("give either --split DATE, or --group-field NAME and --groups A,B")
        if groups and (len(groups) != 2 or groups[0] == groups[1]):
            raise SettingsError("name two different groups, as in --groups cats,dogs")
        self.split = Period.parse(split, None).since
        self.names = tuple(groups) if groups else (f"before {split}", f"from {split}")
        self.messages = [0, 0]
        self._settings, self._others = settings, Counter[str]()

    def field_choice(self) -> FieldChoice:
        is_dated = self.split is not None or self._settings.since or self._settings.until
        return replace(self._settings.field_choice(), timeless=not is_dated)

    def divide(self, messages: pl.DataFrame) -> list[pl.DataFrame]:
        if self.split is not None:
            tests = [pl.col("time") < self.split, pl.col("time") >= self.split]
        else:
            tests = [pl.col("group") == name for name in self.names]
            if len(self._others) < NAMED_GROUPS:
                self._others.update(messages["group"].drop_nulls().unique(maintain_order=True)[:99])
        sides = [
            messages.filter(test).with_columns(time=pl.lit(side * DAY, pl.Int64))[MESSAGES.names()]
            for side, test in enumerate(tests)
        ]
        self.messages = [
            count + len(some) for count, some in zip(self.messages, sides, strict=True)
        ]
        return sides

    def require_both(self) -> None:
        for name, count in zip(self.names, self.messages, strict=True):
            if not count and self.split is not None:
                raise InputError(f"no message is dated {name}")
            if not count:
                seen = ", ".join(list(self._others)[:NAMED_GROUPS]) or "none"
                raise InputError(f"no message is in the group {name!r}; the first are: {seen}")
