"""How figures, alerts and uses are put into words, on the pages and in chat alike."""

import re
from calendar import month_abbr
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from urllib.parse import urlencode

from wordtide.stream.records import Interval
from wordtide.stream.slices import SliceWidth, iso
from wordtide.stream.store.views import Event, Example, Sense

HEADLINES = {
    "new_sense": "New sense",
    "new_word": "New word",
    "polarity_shift": "Polarity shift",
    "mood_shift": "Mood shift",
}
KINDS = {"meaning": "New meaning", "name": "New name or phrase"}
SHIFTS = "polarity_shift", "mood_shift"
STREAM = "The whole stream"

_CUT_FIRST_WORD = re.compile(r"^\S{0,20}\s")
_CLOCKS = {"s": " %H:%M:%S", "min": " %H:%M", "h": " %H:%M"}


class Calendar:
    """Writes times no more finely than a slice's width calls for."""

    def __init__(self, width: SliceWidth) -> None:
        self._width = width
        self._unit = width.unit
        self.hourly = self._unit in _CLOCKS
        self.slice = lru_cache(4096)(self._slice)  # every word's charts name the same slices

    def _slice(self, number: int, brief: bool = False) -> str:
        """`brief` is for an axis, where the start says enough."""
        start = datetime.fromisoformat(iso(self._width.start(number)))
        if str(self._width) == "10y":
            return f"{start.year}s"
        if str(self._width) == "3mo":
            return f"Q{start.month // 3 + 1} {start.year}"
        if self._unit in ("y", "mo"):
            first = self._month(start.year, start.month)
            if brief or self._width.count == 1:
                return first
            months = start.month - 2 + self._width.count * (12 if self._unit == "y" else 1)
            return f"{first}\N{EN DASH}{self._month(start.year + months // 12, months % 12 + 1)}"
        year = "" if brief and self.hourly else f" {start.year}"
        return f"{start.day} {start:%b}{year}{start.strftime(_CLOCKS.get(self._unit, ''))}"

    def stamp(self, time: int) -> str:
        if self._unit == "y" and iso(time).endswith("-01-01T00:00:00Z"):
            return iso(time)[:4]  # the input gave only the year
        return self.field(time).replace("T", " ")

    def field(self, time: int) -> str:
        """In the form that a page's date field takes, so that the two compare."""
        return iso(time)[: 16 if self.hourly else 10]

    def by(self, number: int) -> str:
        """To open a sentence about an event, whose slice is later than the change's start."""
        leading = {"10y": "by the", "1w": "by the week of"}.get(str(self._width), "by")
        return f"{leading} {self.slice(number)}"

    def span(self, first: int, last: int) -> str:
        return self.slice(first) if first == last else f"{self.slice(first)} to {self.slice(last)}"

    def _month(self, year: int, month: int) -> str:
        return str(year) if self._unit == "y" else f"{month_abbr[month]} {year}"


def word_link(word: str) -> str:
    """Relative to the overview. A query, because a word may hold a slash or be a dot."""
    return f"word?{urlencode({'w': word})}"


def event_link(event: Event) -> str:
    """Relative to the overview, which is also the page of the whole stream."""
    return "" if event.word is None else word_link(event.word)


def headline(event: Event) -> str:
    return KINDS[event.kind] if event.kind and event.type == "new_sense" else HEADLINES[event.type]


def used_like(substitutes: Sequence[str], most: int = 4) -> str:
    return f"used like “{', '.join(substitutes[:most])}”" if substitutes else ""


def title(sense: Sense) -> str:
    return sense.name or f"Sense {sense.id}"


def gist(sense: Sense) -> str:
    return sense.name or ", ".join(sense.keywords[:4])


def numbered(sense: Sense) -> str:
    return f"{sense.id}: {gist(sense)}"


def brief(number: int) -> str:
    """Short enough for an axis."""
    if number < 10_000:
        return count(number)
    return f"{number / 1e3:.0f}k" if number < 999_500 else f"{number / 1e6:.1f}M"


def count(number: int) -> str:
    return f"{number:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def signed(polarity: float) -> str:
    return f"{polarity:+z.2f}"


def figure(interval: Interval, is_share: bool) -> tuple[str, str]:
    """The estimate, and the range of its interval."""
    say = percent if is_share else signed
    return say(interval.value), f"({say(interval.low)} to {say(interval.high)})"


def change(event: Event) -> list[tuple[str, Interval, bool]]:
    """The event's figures before and now: a label, the figure, and whether it is a share."""
    is_share = event.type not in SHIFTS
    measure = "Share" if is_share else "Polarity"
    pairs = (f"{measure} before", event.before), (f"{measure} now", event.now)
    return [(label, interval, is_share) for label, interval in pairs if interval]


def synopsis(event: Event) -> str:
    if event.type in SHIFTS and event.before and event.now:
        return f"from {signed(event.before.value)} to {signed(event.now.value)}"
    return "; ".join(filter(None, [used_like(event.substitutes), ", ".join(event.keywords[:6])]))


def moment(time: int) -> str:
    """A time on the wall clock."""
    return f"{iso(time)[:19].replace('T', ' ')} UTC"


def judged(verdicts: Mapping[str | None, int]) -> str:
    right, total = verdicts.get("right", 0), verdicts.get("right", 0) + verdicts.get("wrong", 0)
    return f"{right:,} of {total:,} judged were right ({percent(right / total)})" if total else ""


def excerpt(use: Example, reach: int = 110) -> tuple[str, str, str]:
    """The text before the watched word, the word, and the text after it, cut between words."""
    if not use.end:  # a message of the whole stream, shown from its start
        reach *= 2
    before = use.text[max(use.start - reach, 0) : use.start]
    after = use.text[use.end : use.end + reach]
    if use.start > reach:
        before = "…" + _CUT_FIRST_WORD.sub("", before)
    if use.end + reach < len(use.text):
        after = _CUT_FIRST_WORD.sub("", after[::-1])[::-1] + "…"
    return before, use.text[use.start : use.end][:reach], after
