"""VADER's opinion of many uses at once.

VADER spends most of its time on words that its rules ignore. Those rules change a word's
valence only if it is shouted, or if one of the three words before it is a negation or a booster.
So the library is asked only about such pieces of text, and only once about each.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from vaderSentiment import vaderSentiment

from wordtide.models.arrays import Flags, Floats, Ints
from wordtide.models.compiled import compiled
from wordtide.models.polarity import lexicons
from wordtide.models.polarity.lookup import is_unspaced
from wordtide.models.polarity.tokens import Tokens

NEGATIONS = (*vaderSentiment.NEGATE, "no")
RULE_WORDS = (*NEGATIONS, *vaderSentiment.BOOSTER_DICT, "least", "this", "doubt", "but")
# The rules look at these only beside one of the above: "at least", "no x or y".
RULE_COMPANIONS = ("at", "or")
# The rules name these. Any other word counts only by its valence, as a booster or as a negation.
_SINGLED_OUT = "at but doubt least never no nor or so this very without"
SINGLED_OUT = frozenset(_SINGLED_OUT.split())
WORD = re.compile(r"[a-z]{2}|^\w+$")
REMEMBERED_PIECES = 100_000

BEFORE = 3  # a piece is this many tokens, then the one to rate, then one more
PLAIN, RATED, NOTHING = -1, -2, -3  # in a piece: any unrated word, any rated one, the text's edge
STAND_INS = {PLAIN: "<plain>", RATED: "<rated>"}


def analyser(language: str, extra: Mapping[str, float]) -> Any:
    """VADER with its emoji and idioms as entries of its lexicon, and `extra` over them all.

    In another language its English words must go: "die" and "war" are harmless in German.
    """
    vader = vaderSentiment.SentimentIntensityAnalyzer()
    words = {entry.lower(): value for entry, value in vader.lexicon.items()} | vader.lexicon
    emoji = {
        symbol: sum(words.get(word.lower(), 0) for word in name.split())
        for symbol, name in vader.emojis.items()
        if len(symbol) == 1
    }
    entries = words | emoji | vaderSentiment.SPECIAL_CASES | lexicons.of("en").valences
    if language != "en":
        entries = {entry: value for entry, value in entries.items() if not WORD.search(entry)}
        extra = {**lexicons.of(language).valences, **extra}
    vader.lexicon = {entry: value for entry, value in entries.items() if entry == entry.lower()}
    vader.lexicon |= {as_token(entry): value for entry, value in extra.items() if as_token(entry)}
    vader.lexicon[STAND_INS[RATED]] = 0.0
    return vader


def as_token(entry: str) -> str:
    """Without the mark that asks for an emoji in colour, and with the plain apostrophe.

    A word of a script without spaces becomes a phrase, whose parts are its characters.
    """
    plain = entry.replace("\ufe0f", "").replace("\u2019", "'")
    if not plain.isascii():
        plain = "".join(f" {c} " if is_unspaced(ord(c)) else c for c in plain)
    return " ".join(plain.lower().split())


class Valences:
    """Rates tokens in their context. `vocabulary` gives each id's spelling."""

    def __init__(self, vader: Any, vocabulary: Sequence[str]) -> None:
        self._vader, self._vocabulary = vader, vocabulary
        rules, companions = set(RULE_WORDS) - {"but"}, set(RULE_COMPANIONS)
        self._alone = np.array([vader.lexicon.get(entry, 0.0) for entry in vocabulary])
        self._is_rule = np.array([entry in rules for entry in vocabulary])
        named = self._is_rule | [entry in companions for entry in vocabulary]
        self._alike = _first_alike(vader, vocabulary, np.flatnonzero(named | (self._alone != 0)))
        self._seen_as = np.where(named, self._alike, np.where(self._alone == 0, PLAIN, RATED))
        self._rate = lru_cache(REMEMBERED_PIECES)(self._ask_vader)

    def of(self, tokens: Tokens) -> Floats:
        """Each token's valence, after negations, boosters and capitals."""
        valences: Floats = self._alone[tokens.ids]
        places, pieces = _pieces(*tokens[:4], valences, self._is_rule, self._alike, self._seen_as)
        keys = pieces.view(f"V{pieces.itemsize * pieces.shape[1]}").ravel().tolist()
        valences[places] = list(map(self._rate, keys))
        return valences

    def _ask_vader(self, piece: bytes) -> float:
        codes = [code for code in memoryview(piece).cast("i") if code != NOTHING]
        words = [self._spell(code) for code in codes]
        text = vaderSentiment.SentiText("")
        text.words_and_emoticons, text.is_cap_diff = words, True
        return float(self._vader.sentiment_valence(0, text, words[-2], len(words) - 2, [])[0])

    def _spell(self, code: int) -> str:
        if code < 0:
            return STAND_INS[code]
        token, shouted = divmod(code, 2)
        return self._vocabulary[token].upper() if shouted else self._vocabulary[token]


def _first_alike(vader: Any, vocabulary: Sequence[str], ids: Ints) -> Ints:
    """For each of these ids, the first whose word VADER's rules cannot tell from its own."""
    alike, negations = np.arange(len(vocabulary)), set(NEGATIONS)
    firsts: dict[object, int] = {}
    for token in ids.tolist():
        word = vocabulary[token]
        boost = vaderSentiment.BOOSTER_DICT.get(word)
        traits = vader.lexicon.get(word), boost, word in negations, word.upper().isupper()
        alike[token] = firsts.setdefault(word if word in SINGLED_OUT else traits, token)
    return alike


@compiled
def _pieces(
    bounds: Ints,
    ids: Ints,
    shouted: Flags,
    clauses: Ints,
    valences: Floats,
    is_rule: Flags,
    alike: Ints,
    seen_as: Ints,
) -> tuple[Ints, Ints]:
    """The tokens that a rule may touch, and for each a row of 2 id + shouted, or stand-ins."""
    room = np.count_nonzero(valences)
    places, pieces = np.empty(room, np.int64), np.empty((room, BEFORE + 2), np.int32)
    count = 0
    for use in range(len(bounds) - 1):
        first, last = bounds[use], bounds[use + 1]
        stands_out = not shouted[first:last].all()
        for i in range(first, last):
            if valences[i] == 0:
                continue
            touched = is_rule[ids[i]] or (shouted[i] and stands_out)
            for j in range(i - BEFORE, i + 2):
                code = NOTHING if j < i else PLAIN
                if first <= j < last and clauses[j] == clauses[i]:
                    token = alike[ids[j]] if j == i else seen_as[ids[j]]
                    code = token if token < 0 else 2 * token + (shouted[j] and stands_out)
                    touched |= j < i and is_rule[ids[j]]
                if j > i and not is_rule[ids[i]]:
                    code = PLAIN  # only "no" looks ahead
                pieces[count, j - i + BEFORE] = code
            places[count] = i
            count += touched
    return places[:count], pieces[:count]
