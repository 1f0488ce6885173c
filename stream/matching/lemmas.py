"""The words around a use: its sentence, and the lemmas of the content words in it."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from wordtide.stream.matching.patterns import UNSPACED
from wordtide.stream.matching.tokens import content_lemma, tokens

_CHARACTERS_PER_WORD = 30  # how far to look for each word wanted, so long messages cost no more
_ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Mt Jr Sr Gen Gov Sen Rep Lt Col No Inc Co Corp Fig vs al"
SENTENCE_END = re.compile(
    r"(?:\.(?<!\b[^\W\d]\.)"  # not after an initial, as in U.S. or e.g.
    + "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split())
    + r"|[!?\u0964\u061f])[\"'\u201d\u2019)\]]*\s+(?![\sa-z])|[\u3002\uff01\uff1f]|\n\s*\n"
)
# For cutting a sentence to length, two characters of an unspaced script count as a word.
_STEP = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


def sentence_around(text: str, start: int, end: int, words_each_side: int) -> tuple[str, int, int]:
    """The use's sentence, cut to so many words each side, and where the use is in that."""
    before, after = _sides(text, start, end, words_each_side * _CHARACTERS_PER_WORD)
    before, after = _cut(before[::-1], words_each_side)[::-1], _cut(after, words_each_side)
    return before + text[start:end] + after, len(before), len(before) + end - start


class ContextWord(NamedTuple):
    form: str  # as it is written, in lower case
    lemma: str


def context_words(
    text: str, start: int, end: int, language: str, each_side: int = 5
) -> tuple[list[ContextWord], list[ContextWord]]:
    """The content words before and after a use in its sentence, the nearest first."""
    before, after = _sides(text, start, end, 2 * each_side * _CHARACTERS_PER_WORD)
    left = _first_words(reversed([*tokens(before, language)]), language, each_side)
    return left, _first_words(tokens(after, language), language, each_side)


def _cut(side: str, words: int) -> str:
    """What touches the use, such as a bracket or a possessive, does not count as a word."""
    steps = islice(_STEP.finditer(side), words + (not side[:1].isspace()))
    return side[: max((step.end() for step in steps), default=0)]


def _sides(text: str, start: int, end: int, reach: int) -> tuple[str, str]:
    """What comes before and after the use in its sentence, at most `reach` characters of each."""
    first, last = max(start - reach, 0), end + reach
    for found in SENTENCE_END.finditer(text, first, start + 1):
        if found.end() <= start:
            first = found.end()
    if stop := SENTENCE_END.search(text, end, last):
        last = stop.end()
    return text[first:start], text[end:last]


def _first_words(
    found: Iterable[tuple[str, str | None]], language: str, count: int
) -> list[ContextWord]:
    pairs = ((base, content_lemma(base, language)) for _, base in found if base)
    return list(islice((ContextWord(base.lower(), lemma) for base, lemma in pairs if lemma), count))
