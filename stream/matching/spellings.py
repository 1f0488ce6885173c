"""Every way in which a watched entry may be written."""

import re
import unicodedata
from collections.abc import Sequence
from importlib.metadata import version

import polars as pl

from wordtide.stream.errors import SettingsError
from wordtide.stream.matching.cache import cached_table
from wordtide.stream.matching.characters import fold
from wordtide.stream.matching.languages import (
    ENGLISH,
    ENGLISH_CORRECTIONS,
    check_language,
    dictionary_code,
)
from wordtide.stream.matching.segmenters import segmenter, stems

# Quotes that no shell took off: curly ones, or those inside other quotes.
_QUOTED = re.compile('^["\'\\u2018\\u201c]([^"]{2,})["\'\\u2019\\u201d]$')
_HANDLE = re.compile(r"[a-z0-9_]+")
_WORD_GAP = re.compile(r"[\s-]+")


def spellings(entries: Sequence[str], language: str | None) -> list[list[str]]:
    """For each entry: its alternatives, their inflections, its @handle and a phrase's hashtag."""
    groups = [_alternatives(entry) for entry in entries]
    words = {word for group in groups for text, _ in group for word in _WORD_GAP.split(text)}
    forms = _inflections(words, language or ENGLISH)
    return [
        sorted({s for text, exact in group for s in ([text] if exact else _variants(text, forms))})
        for group in groups
    ]


def main_spelling(entry: str) -> str:
    """The entry's first spelling, as it would stand in a sentence."""
    return _alternatives(entry)[0][0].removeprefix("#")


def _alternatives(entry: str) -> list[tuple[str, bool]]:
    """Each spelling between bars, and whether a leading = asks for that form alone."""
    # Python lowers the Turkish İ to two characters.
    plain = unicodedata.normalize("NFC", entry).replace("\u0130", "i").lower()
    parts = [_QUOTED.sub(r"\1", part.strip()) for part in plain.split("|")]
    group = [(p[1:], True) if re.match(r"=\w", p) else (p, False) for p in parts]
    if not all(_WORD_GAP.sub("", fold(text)) for text, _ in group):
        raise SettingsError(f"the watched entry {entry!r} has an empty spelling")
    return group


def _variants(text: str, forms: dict[str, set[str]]) -> list[str]:
    """One word of a phrase inflects at a time: "tea parties", "attorneys general"."""
    words = _WORD_GAP.split(text)
    if text.startswith(("#", "@")):
        return [text]
    phrases = [
        [*words[:place], form, *words[place + 1 :]]
        for place, word in enumerate(words)
        for form in forms[word]
    ]
    tags = [f"#{gap.join(phrase)}" for phrase in phrases for gap in ("", "_") if len(words) > 1]
    # People address a brand by its handle more often than they name it.
    handles = [f"@{gap.join(words)}" for gap in ("", "_") if _HANDLE.fullmatch("".join(words))]
    return [" ".join(phrase) for phrase in phrases] + tags + handles


def _inflections(words: set[str], language: str) -> dict[str, set[str]]:
    """The forms whose lemma is the word. An inflected entry stays itself: "woke" is not "wake"."""
    check_language(language)
    if segmenter(language):
        return {word: stems(word, language) for word in words}
    code = language if language == ENGLISH else dictionary_code(language)  # spares an import
    if not code:
        return {word: {word} for word in words}
    dictionary = cached_table(f"forms-{code}-{version('simplemma')}", lambda: _dictionary(code))
    listed = dictionary.filter(pl.col("lemma").is_in(list(words)))
    by_lemma = dict(listed.group_by("lemma").agg("form").iter_rows())
    forms = {word: {word, *by_lemma.get(word, ())} for word in words}
    if language == ENGLISH:
        _add_regular_forms(forms, dictionary)
    return forms


def _dictionary(language: str) -> pl.DataFrame:
    from simplemma.strategies import DefaultDictionaryFactory

    lemmas = DefaultDictionaryFactory().get_dictionary(language)
    form, lemma = pl.col("form"), pl.col("lemma")
    # The dictionary lists abbreviations as forms, which would make every "Dr" a use of "drive".
    abbreviation = form.str.contains(r"^\p{Lu}{2}") & ~lemma.str.contains(r"^\p{Lu}{2}")
    table = pl.DataFrame({"form": list(lemmas), "lemma": list(lemmas.values())})
    corrected = form.replace_strict(ENGLISH_CORRECTIONS, default=lemma)
    table = table.filter(~abbreviation).select(pl.all().str.to_lowercase())
    return table.with_columns(lemma=corrected) if language == ENGLISH else table


def _add_regular_forms(forms: dict[str, set[str]], dictionary: pl.DataFrame) -> None:
    """Inflect new coinages too, unless the result is another word: "news" is not "new"."""
    guesses = {word: _regular_forms(word) for word in forms if re.fullmatch("[a-z]{2,}", word)}
    # The dictionary files many participles, such as "serving", as nouns of their own.
    participles = {
        word: {f[:-2] + "ing" for f in forms[word] if re.fullmatch(f"{word}(.?e)?d", f)}
        for word in guesses
    }
    asked = set(guesses).union(*guesses.values(), *participles.values())
    lemma = dict(dictionary.filter(pl.col("form").is_in(list(asked))).iter_rows())
    for word, guessed in guesses.items():
        forms[word] |= {form for form in guessed if lemma.get(form) in (None, lemma.get(word))}
        forms[word] |= {form for form in participles[word] if lemma.get(form, form) == form}


def _regular_forms(word: str) -> set[str]:
    stem = re.sub("(?<=[^aeiou])y$", "i", word)
    plural = stem + "es" if re.search("(s|x|z|ch|sh|[^aeiou]y)$", word) else word + "s"
    if len(word) < 4:  # short words are mostly acronyms
        return {plural}
    return {plural, stem.removesuffix("e") + "ed", word.removesuffix("e") + "ing"}
