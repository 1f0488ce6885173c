"""Finds the words of languages in which spaces do not show them."""

import re
import shlex
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from wordtide.stream.errors import SettingsError

_GRAMMATICAL = ("助詞", "助動詞", "接続詞", "連体詞", "代名詞", "接頭辞", "接尾辞")
# What takes the place of a verb's or adjective's last kana before an ending, by conjugation.
_JAPANESE_STEMS = {
    "五段-カ行": "か き け こう い っ",
    "五段-ガ行": "が ぎ げ ごう い",
    "五段-サ行": "さ し せ そう",
    "五段-タ行": "た ち て とう っ",
    "五段-ナ行": "な に ね のう ん",
    "五段-バ行": "ば び べ ぼう ん",
    "五段-マ行": "ま み め もう ん",
    "五段-ラ行": "ら り れ ろう っ",
    "五段-ワア行": "わ い え おう っ",
    "上一段": "- れ ろ よう",
    "下一段": "- れ ろ よう",
    "カ行変格": "- れ い よう",
    "形容詞": "- く かっ けれ",
}
_KOREAN_CONTENT = ("NNG", "NNP", "VV", "VA", "XR", "MAG", "SH")
_LINE = re.compile(r"[^\0\n]{1,4000}")  # MeCab stops at NUL, and crashes on very long input
_own = threading.local()  # a MeCab tagger serves one thread


class Segment(NamedTuple):
    start: int
    end: int
    base: str | None  # the dictionary form, or None for a word that is only grammar


Segmenter = Callable[[str], Iterator[Segment]]


@cache
def segmenter(language: str | None) -> Segmenter | None:
    """None for a language whose words stand between spaces."""
    if language == "zh":
        return _chinese
    if language == "ja":
        _require("ja", language, "fugashi", "unidic_lite")
        return _japanese
    if language == "ko":
        _require("ko", language, "kiwipiepy")
        return _korean
    if language in ("km", "lo", "my", "th"):
        _require("icu", language, "icu4py")
        return partial(_by_icu, language)
    return None


def stems(word: str, language: str) -> set[str]:
    """The word, and what stands before an ending if it is the dictionary form of a verb."""
    if language == "ja" and word.strip():
        return _japanese_stems(word)
    if language == "ko" and len(word) > 1 and [s.base for s in _korean(word)] == [word, None]:
        return {word, word[:-1]}
    return {word}


def _japanese_stems(word: str) -> set[str]:
    last = _tagger()(word)[-1].feature
    if not (last.cForm or "").startswith(("終止形", "連体形")):
        return {word}
    kinds = (ends for kind, ends in _JAPANESE_STEMS.items() if last.cType.startswith(kind))
    forms = {word[:-1] + ending.strip("-") for ending in next(kinds, "").split()}
    # A lone kana would be found in particles and endings.
    return {word} | {form for form in forms if not re.fullmatch("[\u3040-\u309f]?", form)}


def _require(extra: str, language: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise SettingsError(
            f"text in the language {language!r} needs a dictionary to be split into words: "
            f"pip install 'wordtide[{extra}]', or give --language none to read it by characters"
        )


def _chinese(text: str) -> Iterator[Segment]:
    """jieba guesses unknown words, which suits names but joins "I" to the verb that follows."""
    import rjieba

    for word, start, end in rjieba.tokenize(text):
        if len(word) == 1 or _chinese_particles().isdisjoint(word) or rjieba.has_word(word):
            yield Segment(start, end, word)
        else:
            for part, first, last in rjieba.tokenize(word, hmm=False):
                yield Segment(start + first, start + last, part)


@cache
def _chinese_particles() -> frozenset[str]:
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords("zh")) | {"没", "未"}  # the list lacks these negations


def _japanese(text: str) -> Iterator[Segment]:
    for line in _LINE.finditer(text):
        segments, end = [], line.start()
        for word in _tagger()(line[0]):
            start = end + len(word.white_space)
            end, feature = start + len(word.surface), word.feature
            is_grammar = feature.pos1 in _GRAMMATICAL or feature.pos2 == "数詞"  # or a numeral
            base = None if is_grammar else feature.orthBase or word.surface
            segments.append(Segment(start, end, base))
        yield from segments  # only now, since the tagger's next call overwrites its words


def _tagger() -> Any:
    if not hasattr(_own, "tagger"):
        import fugashi
        import unidic_lite

        # Left to itself, fugashi would prefer any other UniDic that is installed.
        folder = shlex.quote(unidic_lite.DICDIR)
        _own.tagger = fugashi.Tagger(f"-d {folder}")
    return _own.tagger


def _korean(text: str) -> Iterator[Segment]:
    """Korean has spaces, but joins particles and endings to its words."""
    end = 0
    for word in _kiwi().tokenize(text):
        if word.start >= end and word.len:  # a contracted ending shares its stem's syllable
            end = word.start + word.len
            has_content = word.tag.startswith(_KOREAN_CONTENT)
            yield Segment(word.start, end, word.lemma if has_content else None)


@cache
def _kiwi() -> Any:
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=1, load_multi_dict=False)  # which would join words across spaces


def _by_icu(language: str, text: str) -> Iterator[Segment]:
    from icu4py.breakers import WordBreaker

    end = 0
    for word in WordBreaker(text, language):
        start, end = end, end + len(word)
        yield Segment(start, end, word)
