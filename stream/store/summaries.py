"""What readers learn about a word."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row

from wordtide.models.senses import Stage
from wordtide.stream.records import Interval
from wordtide.stream.store.events import Example
from wordtide.stream.store.facts import Share
from wordtide.stream.store.merging import families, mean_polarity, merges_of, total_share

CLEARLY_POLAR = 0.2


@dataclass(frozen=True, slots=True)
class Sense:
    id: int
    name: str | None
    stage: Stage
    tracked: bool  # False once the latest fit no longer has it
    muted: bool
    keywords: list[str]
    share: Interval | None  # in the latest slice with uses
    polarity: Interval | None  # over the window
    detected: int | None  # when it was confirmed
    announced: bool  # it has a new_sense event, which a word's first senses do not
    substitutes: list[str] = field(default_factory=list)  # words that it is used like


@dataclass(frozen=True, slots=True)
class WordSummary:
    """A word as the period's latest closed slice left it. Its senses are as they are now."""

    word: str
    uses: int  # in the period
    closed: int | None  # the number of the latest closed slice
    latest_uses: int  # in that slice
    enough_data: bool
    sense_drift: float | None
    polarity: Interval | None  # of the latest closed slice that has one, else of the open one
    polarity_drift: float | None
    probes: dict[str, float]
    failed_closes: int  # in a row; above zero the word's figures are stale
    senses: list[Sense]  # those tracked, and those confirmed that left within the window
    detected: dict[str, int]  # by event type, when the latest one was detected, unless it is muted
    change: float | None = None  # the largest of the period's slices
    set_aside: str | None = None  # why its stored model cannot be used
    muted_until: int | None = None  # by the wall clock, and perhaps past

    @property
    def auto_antonym(self) -> bool:
        """Whether one confirmed sense is clearly positive and another clearly negative."""
        senses = [s.polarity for s in self.senses if s.stage == "confirmed" and s.polarity]
        has_positive = any(sense.low > CLEARLY_POLAR for sense in senses)
        return has_positive and any(sense.high < -CLEARLY_POLAR for sense in senses)


@dataclass(frozen=True, slots=True)
class SliceSummary:
    number: int
    time: int
    closed: bool
    uses: int = 0
    polarity: Interval | None = None
    sense_drift: float | None = None
    polarity_drift: float | None = None
    probes: dict[str, float] = field(default_factory=dict)
    shares: list[Share] = field(default_factory=list)
    change: float | None = None


@dataclass(frozen=True, slots=True)
class WordHistory:
    summary: WordSummary
    senses: list[Sense]  # also those that only earlier slices show
    slices: list[SliceSummary]  # oldest first
    examples: dict[int, list[Example]]  # by sense, the most typical first


def merged_senses(rows: Sequence[Row[Any]], assigned: Iterable[int | None] = ()) -> list[Sense]:
    """Polarity needs `assigned`, the senses of the window's sampled uses."""
    sizes = Counter(assigned)
    return [_sense(family, sizes) for family in families(rows, merges_of(rows)).values()]


def _sense(family: Sequence[Row[Any]], sizes: Mapping[int | None, int]) -> Sense:
    kept, tracked = family[0], [row for row in family if row.tracked]
    stages = [row.stage for row in tracked] or ["faded"]
    return Sense(
        id=kept.sense,
        name=kept.name,
        stage="confirmed" if "confirmed" in stages else stages[0],
        tracked=bool(tracked),
        muted=any(row.muted for row in family),
        keywords=kept.keywords,
        share=total_share(tracked) if any(row.share for row in tracked) else None,
        polarity=mean_polarity(tracked or [kept], sizes),
        detected=kept.detected,
        announced=kept.announced,
        substitutes=kept.substitutes,
    )
