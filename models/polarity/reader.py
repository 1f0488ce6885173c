"""Turns the text around each use into a vector, a weak label and a first opinion."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.compiled import compiled
from wordtide.models.embeddings.vectors import WordVectors
from wordtide.models.polarity import space, vader
from wordtide.models.polarity.tokens import Tokeniser

LEANING, NEGATIONS = 0, -1  # the first and last coordinates of a use's vector
DIMENSIONS = space.TOPICS + 2

# What each cue adds to the first opinion, on VADER's scale.
PER_LEANING = 0.8
PER_NEGATION = -2.0  # people who negate anything are mostly complaining
PER_EXCLAMATION, PER_QUESTION, MOST_MARKS = 0.4, -0.5, 3
PER_TOKEN, MOST_TOKENS = -0.05, 16  # neutral text holds more good words than bad
OPINION_SCALE = 6.0

BEFORE_BUT, AFTER_BUT = 0.5, 1.5  # VADER's weights
NEGATED = -0.3  # the weight of a word's vector just after a negation


class Readings(NamedTuple):
    """One row for each use. None of it depends on the watched word itself, or on other uses."""

    vectors: Floats
    valences: Floats  # the sum of VADER's valences
    opinions: Floats  # that and the other cues together, from -1 to 1
    prints: Ints  # fingerprints, by which near-copies are known


class Reader:
    """Never changes, so one serves all words and threads. `lexicon` extends VADER's."""

    def __init__(self, vectors: WordVectors, lexicon: Mapping[str, float] = {}) -> None:
        analyser = vader.analyser(lexicon)
        words, projected = space.project(vectors, analyser.lexicon)
        entries = [*analyser.lexicon, *vader.RULE_WORDS, *vader.RULE_COMPANIONS]
        parts = [word for entry in entries if " " in entry for word in entry.split()]
        vocabulary = list(dict.fromkeys(["", *words, *entries, *parts]))
        ids = {entry: i for i, entry in enumerate(vocabulary)}

        self._rows = np.zeros((len(vocabulary), DIMENSIONS), np.float32)
        self._rows[1 : 1 + len(words), :NEGATIONS] = projected
        for entry in [*vocabulary[1 + len(words) :], *filter(None, map(vader.as_token, lexicon))]:
            self._rows[ids[entry], LEANING] = analyser.lexicon.get(entry, 0)
        negations = [ids[word] for word in vader.NEGATIONS]
        self._rows[negations] = 0
        self._rows[negations, NEGATIONS] = 1
        self._is_negation = self._rows[:, NEGATIONS] > 0
        self._but = ids["but"]
        self.tokeniser = Tokeniser(vocabulary)
        self._valences = vader.Valences(analyser, vocabulary)

    def read_whole(self, texts: Sequence[str]) -> Readings:
        """Read messages from their start, with no word hidden."""
        nowhere = np.zeros(len(texts), np.int32)
        return self.read(texts, nowhere, nowhere, nowhere[:0])

    def read(self, texts: Sequence[str], starts: Ints, ends: Ints, hidden: Ints) -> Readings:
        """The watched word runs from start to end; `hidden` holds the ids of its other forms."""
        tokens = self.tokeniser.split(texts, starts, ends, hidden)
        valences = self._valences.of(tokens)
        return Readings(
            *_add_up(
                tokens.bounds,
                tokens.ids,
                tokens.clauses,
                tokens.marks,
                valences,
                self._rows,
                self._is_negation,
                self._but,
            ),
            tokens.prints,
        )


@compiled
def _add_up(
    bounds: Ints,
    ids: Ints,
    clauses: Ints,
    marks: Ints,
    valences: Floats,
    rows: Floats,
    is_negation: Flags,
    but: int,
) -> tuple[Floats, Floats, Floats]:
    count = len(bounds) - 1
    vectors, totals, opinions = (
        np.zeros((count, rows.shape[1]), np.float32),
        np.zeros(count),
        np.zeros(count),
    )
    for use in range(count):
        vector, first, last = vectors[use], bounds[use], bounds[use + 1]
        emphasis, negated_until = 1.0, -1
        for i in range(first, last):
            if ids[i] == but:
                emphasis = BEFORE_BUT
        for i in range(first, last):
            if ids[i] == but:
                emphasis = AFTER_BUT
            totals[use] += emphasis * valences[i]
            if is_negation[ids[i]] or (i > first and clauses[i] != clauses[i - 1]):
                negated_until = -1
            weight = np.float32(emphasis * (NEGATED if i <= negated_until else 1.0))
            for k in range(len(vector)):
                vector[k] += weight * rows[ids[i], k]
            if is_negation[ids[i]]:
                negated_until = i + vader.BEFORE
        cues = (
            totals[use]
            + PER_LEANING * vector[LEANING]
            + PER_NEGATION * vector[NEGATIONS]
            + PER_EXCLAMATION * min(marks[use, 0], MOST_MARKS)
            + PER_QUESTION * min(marks[use, 1], MOST_MARKS)
            + PER_TOKEN * min(last - first, MOST_TOKENS)
        )
        opinions[use] = np.tanh(cues / OPINION_SCALE)
        _bound(vector)
    return vectors, totals, opinions


@compiled
def _bound(vector: Floats) -> None:
    """Bring a sum of any number of words to about unit length."""
    squares = 1.0
    for k in range(1, len(vector) - 1):
        squares += vector[k] * vector[k]
    scale = np.float32(1 / np.sqrt(squares))
    for k in range(1, len(vector) - 1):
        vector[k] *= scale
    vector[LEANING] /= np.sqrt(vector[LEANING] ** 2 + 25)
    vector[NEGATIONS] /= np.sqrt(vector[NEGATIONS] ** 2 + 4)
