"""One word's polarity model: what the context says, what was learned, and the word's own level."""

from collections.abc import Sequence

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints, State, nest, unnest
from wordtide.models.compiled import compiled
from wordtide.models.polarity.classifier import MultikernelClassifier
from wordtide.models.polarity.reader import DIMENSIONS, Reader, Readings

STRONG_VALENCE = 1.0  # a VADER compound score of 0.25
RATING_AS_OPINION = 0.5  # ratings spread about twice as widely as opinions of text do

WEAK_WEIGHT, RATED_WEIGHT = 0.35, 1.5  # the classifier's say, by who taught it
LEVEL_WEIGHT = 0.8
LEVEL_MEMORY, TRUST_MEMORY = 300, 100  # uses
USES, LEVEL, TRUST = range(3)


class PolarityModel:
    """Scores uses of a word, written in any of its `spellings`, from -1 to 1, and learns from them.

    The word itself is hidden from the reader. In its place stands its level, the running mean of
    the opinions of its contexts, so a use with no other cue means what the word has lately meant.
    Trust is the running share of uses that came with a rating. As it rises, the classifier takes
    over from the reader.
    """

    def __init__(
        self, spellings: Sequence[str], reader: Reader, state: State | None = None
    ) -> None:
        self._reader = reader
        self._hidden = np.unique(reader.tokeniser.ids(spellings))
        self._classifier = MultikernelClassifier(DIMENSIONS + 1, unnest("classifier", state or {}))
        self._running = state["running"].copy() if state else np.zeros(3)

    def read(self, texts: Sequence[str], starts: Ints, ends: Ints) -> Readings:
        """The word runs from start to end in each text."""
        return self._reader.read(texts, starts, ends, self._hidden)

    def learn(
        self, readings: Readings, ratings: Floats | None = None, originals: Flags | None = None
    ) -> Floats:
        """Score each use, then learn from its rating (-1 to 1) or, if that is NaN, from VADER.

        Nothing is learned from a use that is not one of the `originals`.
        """
        if ratings is None:
            ratings = np.full(len(readings.opinions), np.nan)
        if originals is None:
            originals = np.ones(len(ratings), bool)
        levels, trusts = _follow(self._running, readings.opinions, ratings, originals)
        labels = np.where(np.isnan(ratings), weak_labels(readings), ratings)
        labels[~originals] = np.nan
        return self._scores(readings, labels, levels, trusts)

    def score(self, readings: Readings) -> Floats:
        ones = np.ones(len(readings.opinions))
        _, level, trust = self._running
        return self._scores(readings, ones * np.nan, ones * level, ones * trust)

    def state(self) -> State:
        return {"running": self._running.copy(), **nest("classifier", self._classifier.state())}

    def _scores(self, readings: Readings, labels: Floats, levels: Floats, trusts: Floats) -> Floats:
        # Taught by VADER, a classifier that saw the opinion would learn only to repeat it.
        vectors = np.empty((len(labels), DIMENSIONS + 1), np.float32)
        vectors[:, :-1], vectors[:, -1] = readings.vectors, trusts * readings.opinions
        return _blend(readings.opinions, self._classifier.learn(vectors, labels), levels, trusts)


def rating_or_opinion(ratings: Floats, opinions: Floats) -> Floats:
    """On the scale of opinions. A rating of NaN is none."""
    return np.where(np.isnan(ratings), opinions, RATING_AS_OPINION * ratings)


def weak_labels(readings: Readings) -> Floats:
    """The sign of VADER's score where that is strong, else NaN."""
    valences = readings.valences
    return np.where(np.abs(valences) >= STRONG_VALENCE, np.sign(valences), np.nan)


@compiled
def _follow(
    running: Floats, opinions: Floats, ratings: Floats, originals: Flags
) -> tuple[Floats, Floats]:
    """The level and the trust before each use; `running` moves on past the last."""
    levels, trusts = np.empty(len(opinions)), np.empty(len(opinions))
    for i in range(len(opinions)):
        levels[i], trusts[i] = running[LEVEL], running[TRUST]
        if not originals[i]:
            continue
        rated = not np.isnan(ratings[i])
        opinion = RATING_AS_OPINION * ratings[i] if rated else opinions[i]
        running[USES] += 1
        running[LEVEL] += (opinion - levels[i]) / min(running[USES] + 20, LEVEL_MEMORY)
        trust = trusts[i] + (rated - trusts[i]) / TRUST_MEMORY
        running[TRUST] = trust if trust > 1e-4 else 0
    return levels, trusts


@compiled
def _blend(opinions: Floats, learned: Floats, levels: Floats, trusts: Floats) -> Floats:
    weak = np.arctanh(0.999 * opinions) + WEAK_WEIGHT * learned
    scores: Floats = np.tanh(
        (1 - trusts) * weak + trusts * RATED_WEIGHT * learned + LEVEL_WEIGHT * levels
    )
    return scores
