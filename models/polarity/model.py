"""One word's polarity model: what the context says, what was learned, and the word's own level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints, State, nest, unnest
from wordtide.models.compiled import compiled
from wordtide.models.polarity.classifier import MultikernelClassifier
from wordtide.models.polarity.reader import DIMENSIONS, LEANING, Reader, Readings

CLEAR_OPINION = 0.25
RATING_AS_OPINION = 0.5  # ratings spread about twice as widely as opinions of text do
WEAK_WEIGHT, RATED_WEIGHT = 0.25, 1.5  # the classifier's say, by who taught it
LEVEL_WEIGHT = 0.8  # for the word alone; it falls with the length of the use
MEMORY = 100  # uses for the trust, and labels for the level
LEVEL, TRUST = range(2)


class Lesson(NamedTuple):
    scores: Floats
    corrections: Floats  # errors times their weight in a score; NaN where nothing was learned


class PolarityModel:
    """Scores uses of a word, written in any of its `spellings`, from -1 to 1, and learns from them.

    The word itself is hidden from the reader. In its place stands its level, the running mean of
    its labels, so a use with no other cue means what the word has lately meant. Trust is the
    running share of uses that came with a rating. As it rises, the classifier takes over from the
    reader. A score is NaN if there is neither a lexicon nor a rating to go by.
    """

    def __init__(
        self, spellings: Sequence[str], reader: Reader, state: State | None = None
    ) -> None:
        self._reader = reader
        self._hidden = reader.ids_to_hide(spellings)
        self._classifier = MultikernelClassifier(DIMENSIONS + 1, unnest("classifier", state or {}))
        # Format 1 kept a count before the level and the trust.
        self._running = state["running"][-2:].copy() if state else np.zeros(2)

    def read(self, texts: Sequence[str], starts: Ints, ends: Ints) -> Readings:
        """The word runs from start to end in each text."""
        return self._reader.read(texts, starts, ends, self._hidden)

    def learn(self, readings: Readings, ratings: Floats | None = None) -> Floats:
        """Score each use, then learn from its rating (-1 to 1) or, if that is NaN, its opinion."""
        count = len(readings.opinions)
        ratings = np.full(count, np.nan) if ratings is None else ratings
        return self.lesson(readings, ratings, np.ones(count, bool)).scores

    def lesson(self, readings: Readings, ratings: Floats, originals: Flags) -> Lesson:
        """As `learn`, but nothing is learned from a use that is not one of the `originals`."""
        rated = ~np.isnan(ratings)
        labels = np.where(originals, np.where(rated, ratings, weak_labels(readings)), np.nan)
        lesson = self._lesson(readings, labels, *_follow(self._running, labels, rated, originals))
        if not (self._reader.has_lexicon and self._reader.has_vectors):
            # With so little known of the language, a rating says more than any guess at it.
            lesson.scores[rated], lesson.corrections[rated] = ratings[rated], np.nan
        return lesson

    def score(self, readings: Readings) -> Floats:
        ones = np.ones(len(readings.opinions))
        return self._lesson(readings, ones * np.nan, *np.outer(self._running, ones)).scores

    def state(self) -> State:
        return {"running": self._running.copy(), **nest("classifier", self._classifier.state())}

    def _lesson(self, readings: Readings, labels: Floats, levels: Floats, trusts: Floats) -> Lesson:
        opinions = np.nan_to_num(readings.opinions)
        # Taught by the opinion, a classifier that saw it or the leaning would only repeat them.
        vectors = np.empty((len(labels), DIMENSIONS + 1), np.float32)
        vectors[:, :-1], vectors[:, -1] = readings.vectors, trusts * opinions
        vectors[:, LEANING] *= trusts
        learned = self._classifier.learn(vectors, labels)
        say = WEAK_WEIGHT + (RATED_WEIGHT - WEAK_WEIGHT) * trusts
        level_say = LEVEL_WEIGHT / np.maximum(readings.lengths, 1)
        scores = _blend(opinions, say * learned + level_say * levels, trusts)
        if not self._reader.has_lexicon:
            scores[(trusts == 0) | (not self._reader.has_vectors)] = np.nan
        return Lesson(scores, say * (labels - learned) + level_say * (labels - levels))


def rating_or_opinion(ratings: Floats, opinions: Floats) -> Floats:
    """On the scale of opinions. A rating of NaN is none."""
    return np.where(np.isnan(ratings), opinions, RATING_AS_OPINION * ratings)


def weak_labels(readings: Readings) -> Floats:
    """The sign of the opinion where that is clear, else NaN."""
    opinions = readings.opinions
    return np.where(np.abs(opinions) >= CLEAR_OPINION, np.sign(opinions), np.nan)


@compiled
def _follow(running: Floats, labels: Floats, rated: Flags, originals: Flags) -> Floats:
    """The level and the trust before each use; `running` moves on past the last."""
    before = np.empty((2, len(rated)))
    for i in range(len(rated)):
        level, trust = before[LEVEL, i], before[TRUST, i] = running[LEVEL], running[TRUST]
        if not np.isnan(labels[i]):
            running[LEVEL] += (labels[i] - level) / MEMORY
        trust += originals[i] * (rated[i] - trust) / MEMORY
        running[TRUST] = trust if trust > 1e-4 else 0
    return before


@compiled
def _blend(opinions: Floats, learned: Floats, trusts: Floats) -> Floats:
    scores: Floats = np.tanh((1 - trusts) * np.arctanh(0.999 * opinions) + learned)
    return scores
