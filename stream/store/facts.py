"""The values that the store keeps as JSON. Their fields are part of the state's format."""

from dataclasses import dataclass, field
from typing import Any

from wordtide.stream.records import Interval, SenseKind, UseRef

LONGEST_NAME = 256  # characters kept of an id or an author
MILLION = 10**6
NO_GROUP, OTHER_GROUPS = "(none)", "(other)"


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


@dataclass(slots=True)
class GroupTally:
    """One group's uses of a word in a slice. Whole numbers add up alike in any batches."""

    uses: int = 0
    scored: int = 0  # those that have a polarity
    total: int = 0  # of their polarities, in millionths
    squares: int = 0  # the same for the squared polarities
    places: list[int] = field(default_factory=list)  # in the slice's sample, once it has closed

    def add(self, other: "GroupTally") -> None:
        self.uses += other.uses
        self.scored += other.scored
        self.total += other.total
        self.squares += other.squares
        self.places += other.places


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
