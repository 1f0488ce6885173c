"""Tells when text is plainly in another language than the one it is being read as."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from wordtide.stream.matching.languages import ENGLISH, NO_LANGUAGE, function_words
from wordtide.stream.matching.tokens import words

SAMPLE = 200  # messages
_CHARACTERS = 300  # of each
_GROUP = 5  # messages judged as one, since a headline alone is too short to tell
_FEWEST_CHARACTERS = 200
_PLAINLY = 0.8  # of the groups agree
_ENGLISH_FUNCTION_WORDS = 0.25  # a share of tokens that no other language reaches
_BETWEEN_CHECKS = 20_000  # messages
# Codes that are read alike, or that the identifier cannot tell apart.
_SAME = {"wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "pcm": "en", "no": "nb"}
_CLOSE = ({"nb", "nn", "no"}, {"bs", "hr", "sr", "hbs"}, {"id", "ms"}, {"en", "enm"})
_NOT_LANGUAGE = "zxx"


def some_texts(texts: pl.Series) -> list[str]:
    """The starts of at most SAMPLE texts, evenly spread."""
    spread = texts.gather_every(len(texts) // SAMPLE + 1).drop_nulls()
    return spread.str.head(_CHARACTERS).to_list()


def other_language(texts: Sequence[str], language: str) -> str | None:
    """The language that nearly all the texts are in, unless that is `language`."""
    spelled = [[word for word in words(text, NO_LANGUAGE) if word[0].isalpha()] for text in texts]
    flat = [word.lower() for text in spelled for word in text]
    if language == NO_LANGUAGE or sum(map(len, flat)) < _FEWEST_CHARACTERS:
        return None
    english = sum(word in function_words(ENGLISH) for word in flat if len(word) > 1)
    # Plain English spares the start the identifier's half a second.
    found = ENGLISH if english >= _ENGLISH_FUNCTION_WORDS * len(flat) else _identify(texts)
    is_close = any({found, language} <= codes for codes in _CLOSE)
    return None if is_close or found in (language, _NOT_LANGUAGE) else found


def _identify(texts: Sequence[str]) -> str | None:
    import py3langid

    groups = [" ".join(texts[first : first + _GROUP]) for first in range(0, len(texts), _GROUP)]
    codes = [_SAME.get(code, code) for code, _ in map(py3langid.classify, groups)]
    code, count = Counter(codes).most_common(1)[0]
    agreeing = max([count, *(sum(c in close for c in codes) for close in _CLOSE if code in close)])
    return str(code) if agreeing >= _PLAINLY * len(codes) else None


class LanguageCheck:
    """Looks at a sample of a live stream now and then. `problem` is the latest verdict."""

    def __init__(self, language: str | None) -> None:
        self.problem: str | None = None
        self._language = language or ENGLISH
        self._texts: list[str] = []
        self._to_pass = 0

    def observe(self, texts: pl.Series) -> None:
        self._to_pass -= len(texts)
        if self._to_pass > 0:
            return
        self._texts += some_texts(texts)
        if len(self._texts) >= SAMPLE // 4:
            found = other_language(self._texts, self._language)
            self.problem = found and (
                f"the messages are in the language {found!r} but are read as {self._language!r}, "
                f"so senses and polarity mean little; start a new state with --language {found}"
            )
            self._texts, self._to_pass = [], _BETWEEN_CHECKS
