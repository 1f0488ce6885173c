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
WEAK_WEIGHT, RATED_WEIGHT = 0.15, 1.5  # the classifier's say, by who taught it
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
        labels = _labels(readings.opinions, ratings, originals)
        lesson = self._lesson(readings, labels, _follow(self._running, labels, ratings, originals))
        if not (self._reader.has_lexicon and self._reader.has_vectors):
            # With so little known of the language, a rating says more than any guess at it.
            rated = ~np.isnan(ratings)
            lesson.scores[rated], lesson.corrections[rated] = ratings[rated], np.nan
        return lesson

    def score(self, readings: Readings) -> Floats:
        ones = np.ones(len(readings.opinions))
        return self._lesson(readings, ones * np.nan, np.outer(self._running, ones)).scores

    def state(self) -> State:
        return {"running": self._running.copy(), **nest("classifier", self._classifier.state())}

    def _lesson(self, readings: Readings, labels: Floats, running: Floats) -> Lesson:
        opinions = readings.opinions if self._reader.has_lexicon else np.zeros(len(labels))
        learned = self._classifier.learn(_features(readings.vectors, opinions, running), labels)
        lesson = Lesson(*_blend(opinions, readings.lengths, labels, learned, running))
        if not self._reader.has_lexicon:
            lesson.scores[(running[TRUST] == 0) | (not self._reader.has_vectors)] = np.nan
        return lesson


def rating_or_opinion(ratings: Floats, opinions: Floats) -> Floats:
    """On the scale of opinions. A rating of NaN is none."""
    return np.where(np.isnan(ratings), opinions, RATING_AS_OPINION * ratings)


def weak_labels(readings: Readings) -> Floats:
    """The sign of the opinion where that is clear, else NaN."""
    count = len(readings.opinions)
    return _labels(readings.opinions, np.full(count, np.nan), np.ones(count, bool))


@compiled
def _labels(opinions: Floats, ratings: Floats, originals: Flags) -> Floats:
    labels = np.full(len(opinions), np.nan)
    for i in range(len(labels)):
        if originals[i] and not np.isnan(ratings[i]):
            labels[i] = ratings[i]
        elif originals[i] and abs(opinions[i]) >= CLEAR_OPINION:
            labels[i] = np.sign(opinions[i])
    return labels


@compiled
def _follow(running: Floats, labels: Floats, ratings: Floats, originals: Flags) -> Floats:
    """The level and the trust before each use; `running` moves on past the last."""
    before = np.empty((2, len(labels)))
    for i in range(len(labels)):
        level, trust = before[LEVEL, i], before[TRUST, i] = running[LEVEL], running[TRUST]
        if not np.isnan(labels[i]):
            running[LEVEL] += (labels[i] - level) / MEMORY
        trust += originals[i] * ((not np.isnan(ratings[i])) - trust) / MEMORY
        running[TRUST] = trust if trust > 1e-4 else 0
    return before


@compiled
def _features(vectors: Floats, opinions: Floats, running: Floats) -> Floats:
    """Taught by the opinion, a classifier that saw it or the leaning would only repeat them."""
    features = np.empty((len(vectors), DIMENSIONS + 1), np.float32)
    for i in range(len(vectors)):
        for k in range(DIMENSIONS):
            features[i, k] = vectors[i, k]
        features[i, LEANING] *= running[TRUST, i]
        features[i, DIMENSIONS] = running[TRUST, i] * opinions[i]
    return features


@compiled
def _blend(
    opinions: Floats, lengths: Ints, labels: Floats, learned: Floats, running: Floats
) -> tuple[Floats, Floats]:
    scores, corrections = np.empty(len(labels)), np.empty(len(labels))
    for i in range(len(labels)):
        level, trust = running[LEVEL, i], running[TRUST, i]
        say = WEAK_WEIGHT + (RATED_WEIGHT - WEAK_WEIGHT) * trust
        level_say = LEVEL_WEIGHT / max(lengths[i], 1)
        opinion = (1 - trust) * np.arctanh(0.999 * opinions[i])
        scores[i] = np.tanh(opinion + say * learned[i] + level_say * level)
        corrections[i] = say * (labels[i] - learned[i]) + level_say * (labels[i] - level)
    return scores, corrections
