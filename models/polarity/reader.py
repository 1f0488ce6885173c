"""Turns the text around each use into a vector and an opinion."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.compiled import compiled
from wordtide.models.embeddings.vectors import WordVectors
from wordtide.models.polarity import lexicons, space, vader
from wordtide.models.polarity.lookup import UNKNOWN, is_unspaced
from wordtide.models.polarity.tokens import Tokeniser

LEANING, NEGATIONS = 0, -1  # the first and last coordinates of a use's vector
DIMENSIONS = space.TOPICS + 2
TOPIC_GRID = 127

# What each cue adds to the first opinion, on VADER's scale.
PER_LEANING = 0.5  # beside the prior
PER_NEGATION = -2.6  # people who negate anything are mostly complaining
PER_EXCLAMATION, PER_QUESTION, MOST_MARKS = 0.9, -1.1, 3
PRIOR_INTERCEPT = 0.4  # text with no cue is more often meant well than ill
OPINION_SCALE = 8.0

BEFORE_BUT, AFTER_BUT = 0.5, 1.5  # VADER's weights
NEGATED = -0.3  # the weight of a word's vector just after a negation


class Readings(NamedTuple):
    """One row for each use. None of it depends on the watched word itself, or on other uses."""

    vectors: Floats
    valences: Floats  # the sum of VADER's valences
    opinions: Floats  # that and the other cues together, from -1 to 1
    prints: Ints  # fingerprints, by which near-copies are known
    lengths: Ints  # in tokens


class Reader:
    """Never changes, so one serves all words and threads.

    `lexicon` overrules the language's own. With neither, every opinion is NaN. Without `vectors`,
    the classifier is given next to nothing.
    """

    def __init__(
        self, vectors: WordVectors | None, lexicon: Mapping[str, float] = {}, language: str = "en"
    ) -> None:
        self.has_vectors = vectors is not None
        self.has_lexicon = bool(lexicon) or language in lexicons.LANGUAGES
        analyser = vader.analyser(language, lexicon)
        words, projected = space.project(vectors, analyser.lexicon)
        prior = lexicons.prior() if language == "en" else {}
        rules = {vader.as_token(w): rule for w, rule in lexicons.of(language).translations.items()}
        entries = [*analyser.lexicon, *vader.RULE_WORDS, *vader.RULE_COMPANIONS, *rules]
        parts = [word for entry in entries if " " in entry for word in entry.split()]
        vocabulary = list(dict.fromkeys(["", *words, *entries, *parts, *prior]))
        ids = {entry: i for i, entry in enumerate(vocabulary)}

        self._topics = np.zeros((len(vocabulary), space.TOPICS), np.int8)  # a cache line a word
        self._topics[1 : 1 + len(words)] = np.rint(TOPIC_GRID * projected[:, 1:])
        # A word without a vector leans by its valence. The user's entries overrule all else.
        placed = analyser.lexicon | dict(zip(words, projected[:, 0].tolist(), strict=True))
        own = {entry: analyser.lexicon[entry] for entry in map(vader.as_token, lexicon) if entry}
        self._leanings = _leanings(vocabulary, placed, prior, own)
        self._is_negation = np.zeros(len(vocabulary), bool)
        self._is_negation[[ids[word] for word in vader.NEGATIONS]] = True
        self._intercept = PRIOR_INTERCEPT if prior else 0.0
        self._but = ids["but"]
        self._meanings = None if language == "en" else _meanings(ids, rules, analyser.lexicon)
        self.tokeniser = Tokeniser(vocabulary)
        self._valences = vader.Valences(analyser, vocabulary)

    def ids_to_hide(self, spellings: Sequence[str]) -> Ints:
        """A character may be part of other words too, so a script without spaces has none."""
        return np.unique(self.tokeniser.ids([s for s in spellings if not is_unspaced(ord(s[0]))]))

    def read_whole(self, texts: Sequence[str]) -> Readings:
        """Read messages from their start, with no word hidden."""
        nowhere = np.zeros(len(texts), np.int32)
        return self.read(texts, nowhere, nowhere, nowhere[:0])

    def read(self, texts: Sequence[str], starts: Ints, ends: Ints, hidden: Ints) -> Readings:
        """The watched word runs from start to end; `hidden` holds the ids of its other forms."""
        tokens = self.tokeniser.split(texts, starts, ends, hidden)
        if self._meanings is not None:
            tokens = tokens._replace(ids=self._meanings[tokens.ids])
        vectors, valences, opinions = _add_up(
            tokens.bounds,
            tokens.ids,
            tokens.clauses,
            tokens.marks,
            self._valences.of(tokens),
            self._leanings,
            self._topics,
            self._is_negation,
            self._but,
            self._intercept,
        )
        if not self.has_lexicon:
            opinions[:] = np.nan
        lengths = tokens.bounds[1:] - tokens.bounds[:-1]
        return Readings(vectors, valences, opinions, tokens.prints, lengths)


def _leanings(
    vocabulary: Sequence[str],
    placed: Mapping[str, float],
    prior: Mapping[str, float],
    own: Mapping[str, float],
) -> Floats:
    leanings = {word: PER_LEANING * placed.get(word, 0) + prior.get(word, 0) for word in vocabulary}
    leanings |= {word: 0 for word in lexicons.people() if word in prior}
    leanings |= {entry: PER_LEANING * valence for entry, valence in own.items()}
    return np.array([leanings[word] for word in vocabulary], np.float32)


def _meanings(ids: Mapping[str, int], rules: Mapping[str, str], rated: Container[str]) -> Ints:
    """For each id, the one to read in its place, so that VADER's rules serve another language."""
    meanings = np.arange(len(ids), dtype=np.int32)
    meanings[[ids[word] for word in vader.RULE_WORDS if word not in rated]] = UNKNOWN
    for word, rule in rules.items():
        if word not in rated:
            meanings[ids[word]] = ids[rule]
    return meanings


@compiled
def _add_up(
    bounds: Ints,
    ids: Ints,
    clauses: Ints,
    marks: Ints,
    valences: Floats,
    leanings: Floats,
    topics: Ints,
    is_negation: Flags,
    but: int,
    intercept: float,
) -> tuple[Floats, Floats, Floats]:
    count = len(bounds) - 1
    vectors = np.zeros((count, DIMENSIONS), np.float32)
    totals, opinions = np.zeros(count), np.zeros(count)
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
            if i > first and clauses[i] != clauses[i - 1]:
                negated_until = -1
            if is_negation[ids[i]]:
                vector[NEGATIONS] += emphasis
                negated_until = i + vader.BEFORE
            elif ids[i] != UNKNOWN:
                weight = emphasis * (NEGATED if i <= negated_until else 1.0)
                vector[LEANING] += weight * leanings[ids[i]]
                step, token = np.float32(weight / TOPIC_GRID), ids[i]
                for k in range(space.TOPICS):
                    vector[1 + k] += step * np.float32(topics[token, k])
        cues = (
            intercept
            + totals[use]
            + vector[LEANING]
            + PER_NEGATION * vector[NEGATIONS]
            + PER_EXCLAMATION * min(marks[use, 0], MOST_MARKS)
            + PER_QUESTION * min(marks[use, 1], MOST_MARKS)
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
