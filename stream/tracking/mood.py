"""Follows the polarity of the whole stream, in its background sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wordtide.models.arrays import State
from wordtide.models.polarity import moments
from wordtide.models.polarity.copies import Copies
from wordtide.models.polarity.history import History
from wordtide.models.polarity.model import rating_or_opinion
from wordtide.models.polarity.shifts import STREAM, largest_moves, voice_weights
from wordtide.stream.records import Interval, NewEvent, Use
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.polarity import (
    Mood,
    Scored,
    SlicePolarity,
    ratings_of,
    shared_reader,
    shift_event,
)

MOOD_LENGTH = 5_000  # characters of a background message that are searched for a watched word


class MoodTracker:
    """Which messages are candidates depends on the batches, so only a close changes the state."""

    def __init__(
        self,
        resources: Resources,
        *,
        window: int,
        lexicon: Mapping[str, float] = {},
        state: State | None = None,
    ) -> None:
        self._resources, self._lexicon = resources, lexicon
        self._history = History(window, state, STREAM)

    def score(self, messages: pl.DataFrame) -> Scored:
        reader = shared_reader(self._resources, self._lexicon)
        opinions = reader.read_whole(messages["text"].to_list()).opinions
        scores = rating_or_opinion(ratings_of(messages), opinions)
        return Scored(scores, np.ones(len(scores), bool))

    def mood(self, sample: Sequence[Use]) -> Mood:
        texts, scores = [use.text for use in sample], np.array([u.polarity for u in sample], float)
        readings = shared_reader(self._resources, self._lexicon).read_whole(texts)
        if not scores.any():  # format 1 stored zeros for the background's closed slices
            scores = readings.opinions
        originals = Copies().originals(readings.prints, scores)
        weights = np.zeros(len(sample))
        authors = [use.author for use, kept in zip(sample, originals, strict=True) if kept]
        weights[originals] = voice_weights(readings.vectors[originals], authors)
        return Mood([text[:MOOD_LENGTH].lower() for text in texts], scores, weights)

    def close(self, number: int, sample: Sequence[Use]) -> SlicePolarity:
        mood = self.mood(sample)
        sums = mood.without([])
        if not sums[moments.WEIGHT]:
            return SlicePolarity(None, None, {}, [])
        self._history.add(number, sums, sums, np.zeros(3), mood.weights * mood.scores)
        turn = self._history.turn()
        events = []
        if turn:
            baseline = [number - edge for edge in turn.baseline]
            events = [shift_event("mood_shift", turn, number, baseline=baseline)]
        return SlicePolarity(Interval(*moments.interval(sums)), self._history.drift(), {}, events)

    def state(self) -> State:
        return self._history.state()


def first_compared(event: NewEvent, number: int) -> int:
    """The first slice of the old level, for a `mood_shift` that was found in slice `number`."""
    return int(number - event.details["baseline"][0])


def with_movers(
    event: NewEvent, number: int, figures: Iterable[tuple[str, int, int, float]]
) -> NewEvent:
    """Name the words that moved most with the stream. A figure is (word, slice, uses, polarity)."""
    details = dict(event.details)
    first, last = (number - age for age in details.pop("baseline"))
    since = number - details["slices"] + 1
    sums: dict[str, list[list[float]]] = {}
    for word, slice_number, uses, polarity in sorted(figures):
        if first <= slice_number <= last or since <= slice_number <= number:
            side = sums.setdefault(word, [[0, 0], [0, 0]])[slice_number >= since]
            side[:] = side[0] + uses, side[1] + uses * polarity
    words, direction = list(sums), 1 if details["direction"] == "positive" else -1
    found = largest_moves(np.array(list(sums.values()), float).reshape(-1, 2, 2), direction)
    moves = {words[i]: [round(before, 3), round(now, 3)] for i, before, now in found}
    return replace(event, details=details | {"words": list(moves), "moves": moves})
