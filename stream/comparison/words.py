"""What the trackers made of each word's two sides, as records and as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from wordtide.stream.discovery.candidates import Candidate
from wordtide.stream.discovery.cascade import one_event
from wordtide.stream.discovery.ranking import MOST_ALSO
from wordtide.stream.records import Interval
from wordtide.stream.slices import DAY
from wordtide.stream.store.views import Example, Sense, Share, SliceSummary, Views, WordHistory

EXAMPLES = 3
LEAST_SHARE = 0.03  # on either side, for a sense to be shown
SIDES = 0, 1

_ENDS = "", "_low", "_high"
WORDS = {"word": str, "change": float, "status": str, "uses": int, "uses_a": int, "uses_b": int} | {
    f"polarity_{side}{end}": float for side in "ab" for end in _ENDS
}
SENSES = (
    {"word": str, "sense": int, "side": str, "share": float, "low": float, "high": float}
    | {f"polarity{end}": float for end in _ENDS}
    | {"keywords": str, "substitutes": str, "example": str}
)
DISCOVERIES = {"word": str, "also": str, "time": str, "score": float, "side": str, "keywords": str}


@dataclass(frozen=True, slots=True)
class ComparedSense:
    sense: Sense
    shares: list[Share | None]  # by side, like the next
    examples: list[list[Example]]

    @property
    def gap(self) -> float:
        first, second = (share.share.value if share else 0 for share in self.shares)
        return abs(first - second)


@dataclass(frozen=True, slots=True)
class ComparedWord:
    word: str
    change: float | None  # None if a side has too few uses
    uses: list[int]  # by side, like the next
    polarity: list[Interval | None]
    senses: list[ComparedSense]  # the most unequal first
    discovered_on: int | None = None  # the side whose use of it the screen noticed
    keyword: str = ""  # what it noticed
    also: list[str] = field(default_factory=list)


def compared_words(views: Views, counts: Mapping[tuple[str, int], int]) -> list[ComparedWord]:
    """The greatest change first."""
    histories = filter(None, map(views.history, views.words()))
    words = [_word(history, views, counts) for history in histories]
    return sorted(words, key=lambda one: (one.change is None, -(one.change or 0), one.word))


def with_discoveries(
    words: Sequence[ComparedWord], watched: Sequence[str], found: Sequence[Sequence[Candidate]]
) -> list[ComparedWord]:
    """Keep the watched words, and of the others those that differ, one for each difference."""
    noticed: dict[str, tuple[int, Candidate]] = {}
    both = [(own, one) for own in SIDES for one in found[own]]
    for side, candidate in sorted(both, key=lambda pair: -pair[1].move.evidence):
        noticed.setdefault(candidate.word, (side, candidate))
    kept: list[ComparedWord] = []
    for word in words:
        if word.word in watched:
            kept.append(word)
        elif word.change or noticed[word.word][1].is_code_word:
            side, candidate = noticed[word.word]
            same = (one for one in kept if one.discovered_on == side)
            first = next((one for one in same if one_event(noticed[one.word][1], candidate)), None)
            if first is None:
                kept.append(replace(word, discovered_on=side, keyword=candidate.other, also=[]))
            elif len(first.also) < MOST_ALSO:
                first.also.append(word.word)
    return kept


def tables(
    words: Sequence[ComparedWord], names: Sequence[str], time: str | None
) -> dict[str, pl.DataFrame]:
    discoveries = [
        (one.word, " ".join(one.also), time, one.change, names[one.discovered_on], one.keyword)
        for one in words
        if one.discovered_on is not None
    ]
    senses = [row for word in words for row in _sense_rows(word, names)]
    return {
        "words": pl.DataFrame(list(map(_word_row, words)), WORDS, orient="row"),
        "senses": pl.DataFrame(senses, SENSES, orient="row"),
        "discoveries": pl.DataFrame(discoveries, DISCOVERIES, orient="row"),
    }


def _word(
    history: WordHistory, views: Views, counts: Mapping[tuple[str, int], int]
) -> ComparedWord:
    word, by_number = history.summary.word, {one.number: one for one in history.slices}
    slices = [by_number.get(side, SliceSummary(side, 0, True)) for side in SIDES]
    cited = views.citations(word)
    senses = [
        ComparedSense(
            sense,
            [next((s for s in one.shares if s.sense == sense.id), None) for one in slices],
            [_examples(cited, history, sense.id, side) for side in SIDES],
        )
        for sense in history.senses
    ]
    senses = [one for one in senses if any(s and s.share.value >= LEAST_SHARE for s in one.shares)]
    uses = [counts.get((word, side), 0) for side in SIDES]
    change = history.summary.change if all(uses) else None
    polarity = [one.polarity for one in slices]
    return ComparedWord(word, change, uses, polarity, sorted(senses, key=lambda one: -one.gap))


def _examples(cited: pl.DataFrame, history: WordHistory, sense: int, side: int) -> list[Example]:
    """The sense's typical uses on this side, and then any others."""
    typical = [use for use in history.examples.get(sense, ()) if use.time == side * DAY]
    others = cited.filter(sense=sense, time=side * DAY).head(2 * EXAMPLES)
    rows = others["id", "time", "text", "start", "end", "polarity"].iter_rows()
    by_text = {use.text: use for use in [*typical, *(Example(*row) for row in rows)]}
    return list(by_text.values())[:EXAMPLES]


def _word_row(word: ComparedWord) -> tuple[Any, ...]:
    status = "not enough data" if word.change is None else "ok"
    polarity = (end for interval in word.polarity for end in _ends(interval))
    return word.word, word.change, status, sum(word.uses), *word.uses, *polarity


def _sense_rows(word: ComparedWord, names: Sequence[str]) -> list[tuple[Any, ...]]:
    return [
        (
            *(word.word, one.sense.id, name, *_ends(share.share), *_ends(share.polarity)),
            *(" ".join(one.sense.keywords), " ".join(one.sense.substitutes)),
            examples[0].text if examples else None,
        )
        for one in word.senses
        for name, share, examples in zip(names, one.shares, one.examples, strict=True)
        if share
    ]


def _ends(interval: Interval | None) -> tuple[float | None, ...]:
    return (interval.value, interval.low, interval.high) if interval else (None, None, None)
