"""A word's or the stream's closed slices, as far back as polarity drift and shifts need them."""

from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Floats, Ints, State
from wordtide.models.polarity import moments
from wordtide.models.polarity.moments import WEIGHT
from wordtide.models.polarity.shifts import WORD, Rule, Shift, find_shift

REMEMBERED_WINDOWS = 4  # a slow turn shows only against slices older than the window
SETTLED_WINDOWS = 2
EXAMPLES_PER_SLICE, MOST_EXAMPLES = 3, 8

# Format 1 read opinions otherwise, which moved a word's mean by up to 0.3 in long texts.
UPGRADE_CHANGE, UPGRADE_SLICES = 0.4, 2
NEVER = np.iinfo(np.int64).min

COLUMNS: State = {
    "number": np.zeros(0, np.int64),
    "scores": np.zeros((0, 3)),  # moments, like the next two
    "opinions": np.zeros((0, 3)),
    "mood": np.zeros((0, 3)),
    # The places in the slice's sample of its most negative uses and its most positive, or -1.
    "extremes": np.zeros((0, 2, EXAMPLES_PER_SLICE), np.int32),
}


class Turn(NamedTuple):
    """A shift that is news. Examples are (slice number, place in its sample)."""

    shift: Shift
    since: int
    baseline: tuple[int, int]  # the first and last slices of the old level
    before: Floats  # the moments of the scores
    now: Floats
    examples: list[tuple[int, int]]
    old_examples: list[tuple[int, int]]


class History:
    """One row for each slice that had uses."""

    def __init__(self, window: int, state: State | None = None, rule: Rule = WORD) -> None:
        self._window, self._rule = window, rule
        self._rows: State = {name: (state or COLUMNS)[name] for name in COLUMNS}
        # The slice in which the present level began, and the direction of the shift to it.
        self._level = state["level"] if state else np.array([NEVER, 0])
        # The last slice that format 1 closed.
        last = self._rows["number"].max(initial=NEVER)
        self._upgraded = int((state or {}).get("upgraded", last))

    def add(
        self, number: int, scores: Floats, opinions: Floats, mood: Floats, sampled: Floats
    ) -> None:
        """Take three sets of moments, and the scores of the slice's sample."""
        order = np.argsort(np.nan_to_num(sampled), kind="stable")
        count = min(len(sampled), EXAMPLES_PER_SLICE)
        extremes = np.full((2, EXAMPLES_PER_SLICE), -1, np.int32)
        extremes[:, :count] = order[:count], order[::-1][:count]
        row = number, scores, opinions, mood, extremes
        self._rows = {
            name: np.concatenate([column[1 - REMEMBERED_WINDOWS * self._window :], [value]])
            for (name, column), value in zip(self._rows.items(), row, strict=True)
        }

    def drift(self) -> float | None:
        """The latest slice's polarity, less that of the rest of the window."""
        scores = self._rows["scores"][self._window_start() :]
        if len(scores) < 2:
            return None
        return float(moments.mean(scores[-1]) - moments.mean(scores[:-1].sum(axis=0)))

    def turn(self) -> Turn | None:
        """Look for a shift, and measure later ones from the level that it reached."""
        numbers, scores = self._rows["number"], self._rows["scores"]
        rows = np.flatnonzero((numbers >= self._level[0]) & (self._rows["opinions"][:, WEIGHT] > 0))
        first_cut = int(np.searchsorted(rows, self._window_start()))
        opinions, mood = self._rows["opinions"][rows], self._rows["mood"][rows]
        shift = find_shift(opinions, mood, self._rule, first_cut)
        if shift is None:
            return None
        before, after = rows[: shift.cut], rows[shift.cut :]
        since, rose = int(numbers[after[0]]), shift.change > 0
        same_news = self._level[1] * shift.change > 0 and not self._had_settled(before, since)
        self._level = np.array([since, 1 if rose else -1])
        if abs(since - self._upgraded - 1) <= UPGRADE_SLICES and abs(shift.change) < UPGRADE_CHANGE:
            self._level[1] = 0
            return None
        if same_news:
            return None
        examples = self._examples(after, rose), self._examples(before[first_cut:], not rose)
        old = before[: shift.until]
        baseline = int(numbers[old[0]]), int(numbers[old[-1]])
        levels = scores[old].sum(axis=0), scores[after].sum(axis=0)
        return Turn(shift, since, baseline, *levels, *examples)

    def state(self) -> State:
        return {**self._rows, "level": self._level, "upgraded": np.array(self._upgraded)}

    def _had_settled(self, rows: Ints, until: int) -> bool:
        """Whether the last shift had come to rest; until it does, going further is not news."""
        if until - self._rows["number"][rows[0]] < SETTLED_WINDOWS * self._window:
            return False
        halves = np.array_split(self._rows["opinions"][rows[-SETTLED_WINDOWS * self._window :]], 2)
        earlier, later = (moments.mean(half.sum(axis=0)) for half in halves)
        return bool(self._level[1] * (later - earlier) < self._rule.least_change / 4)

    def _window_start(self) -> int:
        numbers = self._rows["number"]
        return int(np.searchsorted(numbers, numbers[-1] - self._window + 1))

    def _examples(self, rows: Ints, positive: bool) -> list[tuple[int, int]]:
        """Each slice's clearest use, from the latest back, then each one's next clearest."""
        numbers = self._rows["number"][rows[::-1]].tolist()
        by_rank = self._rows["extremes"][rows[::-1], int(positive)].T.tolist()
        refs = [ref for places in by_rank for ref in zip(numbers, places, strict=True)]
        return [(number, place) for number, place in refs if place >= 0][:MOST_EXAMPLES]
