"""The tokeniser: a text's words, hashtags, emoji and punctuation, and the lemma of each."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

import polars as pl
import regex

from wordtide.stream.matching.languages import (
    ENGLISH,
    ENGLISH_CORRECTIONS,
    dictionary_code,
    function_words,
)
from wordtide.stream.matching.patterns import EMOJI, LINK_OR_HANDLE, TOKEN, UNSPACED
from wordtide.stream.matching.segmenters import segmenter

_LONGEST_WORD = 40
_ELIDING = ("ca", "fr", "it")  # l'eau
_SUFFIXING = ("tr",)  # Ankara'da
_TOKEN, _EMOJI = regex.compile(TOKEN, regex.V1), regex.compile(EMOJI)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_LINK_OR_HANDLE = regex.compile(LINK_OR_HANDLE)
_MAY_HOLD_LINK = r"@|\.[^\s.]{2}|://"
_may_hold_link = regex.compile(_MAY_HOLD_LINK).search
_TABLE = pl.Schema({"row": pl.UInt32(), "word": pl.String(), "lemma": pl.String()})


def words(text: str, language: str) -> list[str]:
    """Every token as it is written, less links and @handles."""
    return [word for word, _ in tokens(text, language)]


def tokens(text: str, language: str) -> Iterator[tuple[str, str | None]]:
    """Each token, and the form to look its lemma up by, which is None for mere grammar."""
    if _may_hold_link(text):
        text = _LINK_OR_HANDLE.sub(" ", text)
    if not (split := segmenter(language)):
        found = _TOKEN.findall(text)
        yield from zip(found, found, strict=True)
        return
    done = 0
    for start, end, base in split(text):
        if _UNSPACED.search(word := text[start:end]):
            if start > done:
                yield from ((other, other) for other in _TOKEN.findall(text, done, start))
            yield word, base
            done = end
    yield from ((other, other) for other in _TOKEN.findall(text, done))


def token_table(texts: pl.Series, language: str) -> pl.DataFrame:
    """`row`, `word` and `lemma` for each token of each text, in order. See `lemma` for nulls."""
    if segmenter(language):
        rows = [
            (row, word, base and lemma(base, language))
            for row, text in enumerate(texts)
            for word, base in tokens(text or "", language)
        ]
        return pl.DataFrame(rows, _TABLE, orient="row")
    word = pl.first().str.replace_all(LINK_OR_HANDLE, " ").str.extract_all(TOKEN)
    table = texts.to_frame().select(word=word).with_row_index("row").explode("word").drop_nulls()
    distinct = table["word"].unique()
    lemmas = pl.Series([lemma(word, language) for word in distinct], dtype=pl.String)
    found = pl.col("word").replace_strict(distinct, lemmas, return_dtype=pl.String)
    return table.with_columns(lemma=found).cast(_TABLE)


def is_unspaced(word: str) -> bool:
    """Whether all of it is in a script that puts no spaces between words."""
    return all(map(_UNSPACED.match, word))


def joined(phrase: Sequence[str], language: str) -> str:
    """Words as they stand together in a text, and so as a watched entry."""
    text, may_touch = "", segmenter(language) and language != "ko"
    for word in phrase:
        touches = not text or (may_touch and _UNSPACED.search(text[-1] + word[0]))
        text += word if touches else f" {word}"
    return text


def lemma(token: str, language: str) -> str | None:
    """In lower case. None for a function word, a number or punctuation."""
    if token[0] == "#" and len(token) > 1:
        return token.lower()
    if not token[0].isalnum():
        return token if _EMOJI.match(token) else None
    if len(token) == 1 and token.isascii() and token.isalpha():
        return None if token.lower() in function_words(language) else token.lower()
    return content_lemma(token, language)


@lru_cache(maxsize=1 << 16)
def content_lemma(token: str, language: str) -> str | None:
    """As `lemma`, but only for words: a hashtag gives its word's, a lone Latin letter none."""
    import simplemma

    word = unicodedata.normalize("NFKC", token).replace("\u0130", "i").lower().removeprefix("#")
    word, unwanted = (
        _without_clitics(word.replace("\u2019", "'"), language),
        function_words(language),
    )
    if not word[:1].isalpha() or word in unwanted or len(word) > _LONGEST_WORD:
        return None
    if len(word) == 1 and word.isascii():
        return None
    if language == ENGLISH:
        return ENGLISH_CORRECTIONS.get(word) or simplemma.lemmatize(word, ENGLISH).lower()
    code = dictionary_code(language)
    base = simplemma.lemmatize(word, code).lower() if code else word
    return None if base in unwanted else base


def _without_clitics(word: str, language: str) -> str:
    if language in _ELIDING and word not in function_words(language):
        return word.rpartition("'")[2]
    return word.partition("'")[0] if language in _SUFFIXING else word.removesuffix("'s")
