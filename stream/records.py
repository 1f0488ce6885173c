"""What passes between the stages: messages, uses, and what a closed slice shows.

Messages and uses travel as Polars frames, because there are millions of them. Every time is in
microseconds since 1970, UTC.
"""

import time
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from wordtide.models.senses import Stage

MESSAGES = pl.Schema({"id": pl.String, "time": pl.Int64, "text": pl.String, "author": pl.String})

# One row per message and watched word in it. `row` is the message's row in its batch, and
# `start` and `end` are the character offsets in `text` of the word's first occurrence.
USES = pl.Schema(
    {"row": pl.UInt32(), "word": pl.String(), **MESSAGES, "start": pl.Int32(), "end": pl.Int32()}
)

# The key under which a sample of the whole stream is tracked; no watched word can be empty.
BACKGROUND = ""
MEMORY = " memory"  # the key of the messages that discovery remembers
EVERY_USE = "document"  # a column that marks messages in which a repeat is a use too

STATE_FILE = "wordtide.db"
RESULT_FILES = (
    "summary.json",  # first, since it marks the rest as ours
    "events.jsonl",
    "uses.jsonl",
    "words.csv",
    "slices.csv",
    "senses.csv",
    "probes.csv",
    "stream.csv",
    "groups.csv",
    "group_senses.csv",
    "discoveries.csv",
    "report.html",
    "metrics.om",
)

EventType = Literal["new_sense", "new_word", "polarity_shift", "mood_shift"]
SenseKind = Literal["name", "meaning"]  # a name or fixed phrase, or a meaning of the word itself


def wall_clock() -> int:
    return time.time_ns() // 1000


@dataclass(frozen=True, slots=True)
class Rejected:
    """A record that could not become a message."""

    reason: str  # one of a short fixed list, because it becomes a metric label
    where: str
    raw: bytes


@dataclass(frozen=True, slots=True)
class Use:
    """A use that was chosen for its slice's sample."""

    id: str
    time: int
    text: str
    start: int
    end: int
    author: str | None
    polarity: float
    group: str | None = None
    fields: str | None = None  # the columns that the user keeps with it, as a JSON object


# Models keep no message text. They point at a use by its slice's number and place in the sample.
UseRef = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Interval:
    """An estimate with its 90% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class NewEvent:
    """An event as a tracker raises it, before it has an id and its uses have their text."""

    type: EventType
    sense: int | None
    examples: list[UseRef]
    old_examples: list[UseRef] = field(default_factory=list)
    first_use: UseRef | None = None
    keywords: list[str] = field(default_factory=list)
    before: Interval | None = None  # the sense's share, or the word's polarity
    now: Interval | None = None
    details: dict[str, Any] = field(default_factory=dict)
    substitutes: list[str] = field(default_factory=list)  # words that the sense is used like
    kind: SenseKind | None = None


@dataclass(frozen=True, slots=True)
class FittedSense:
    """One sense as the latest refit sees it."""

    id: int
    stage: Stage
    keywords: list[str]
    shares: dict[int, Interval]  # by slice number, for the window's slices that have uses
    examples: list[UseRef]  # the most typical first
    substitutes: list[str] = field(default_factory=list)  # words that it is used like


@dataclass(frozen=True, slots=True)
class SenseFit:
    """What a refit found. With too few uses, `senses` and `assigned` are empty."""

    senses: list[FittedSense]
    assigned: dict[int, list[int | None]]  # slice number -> the sense of each sampled use
    drift: float | None
    events: list[NewEvent]
    change: float | None = None  # 0 to 1: the largest lasting difference in meaning so far
