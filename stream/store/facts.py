"""The values that the store keeps as JSON. Their fields are part of the state's format."""

from dataclasses import dataclass, field
from typing import Any

from wordtide.stream.records import Interval, SenseKind, UseRef

LONGEST_NAME = 256  # characters kept of an id or an author


@dataclass(frozen=True, slots=True)
class Counts:
    """What became of the messages read."""

    used: int = 0
    unmatched: int = 0
    skipped: dict[str, int] = field(default_factory=dict)  # by reason

    @property
    def read(self) -> int:
        return self.used + self.unmatched + sum(self.skipped.values())

    def __add__(self, other: "Counts") -> "Counts":
        reasons = sorted(self.skipped.keys() | other.skipped.keys())
        skipped = {r: self.skipped.get(r, 0) + other.skipped.get(r, 0) for r in reasons}
        return Counts(self.used + other.used, self.unmatched + other.unmatched, skipped)


@dataclass(frozen=True, slots=True)
class Share:
    """One sense in one slice, as the last fit that saw the slice left it."""

    sense: int
    share: Interval
    polarity: Interval | None
    keywords: list[str]


@dataclass(frozen=True, slots=True)
class Evidence:
    """What an event shows. It points at sampled uses, so erasing them erases them here too."""

    examples: list[UseRef]
    old_examples: list[UseRef]
    first_use: UseRef | None
    keywords: list[str]
    before: Interval | None
    now: Interval | None
    details: dict[str, Any]
    substitutes: list[str] = field(default_factory=list)
    kind: SenseKind | None = None
