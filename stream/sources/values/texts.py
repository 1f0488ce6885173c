"""Makes of a field's value the text that its author wrote. Each value is read on its own."""

import re

import polars as pl

from wordtide.stream.sources.values import asides, mangling, markup

# Looking for single bytes is ten times quicker than for a sign that starts with none in particular.
_TEXT = pl.first()
_HAS_LATIN_1 = _TEXT.cast(pl.Binary).bin.contains(b"\xc3")
_HAS_PUNCTUATION = _TEXT.str.contains(r"[<&\x00\\>\[:]")

# In order: a quick test, the sign of the damage in texts that pass it, and the repair.
_REPAIRS = (
    (None, mangling.BYTES_LITERAL, mangling.from_bytes_literals),
    (None, mangling.ESCAPE, mangling.unescaped),
    (_HAS_LATIN_1, mangling.MOJIBAKE, mangling.recoded),
    (None, asides.CHAT_LINK, asides.without_chat_links),
    (None, markup.TAG_OR_NUL, markup.without_tags),
    (None, markup.ENTITY, markup.without_entities),
    (_HAS_PUNCTUATION, asides.NOT_OWN, asides.own_words),
    (None, asides.EMOJI_CODE, asides.with_emoji),
)
_ANY_SIGN = "|".join(f"(?:{sign})" for _, sign, _ in _REPAIRS)
_ANY_TEST = _HAS_PUNCTUATION | _HAS_LATIN_1 | _TEXT.str.starts_with("b")
_FEW = 50  # texts, for which Python is done before Polars has planned its query


def plain_text(texts: pl.Series) -> pl.Series:
    if (rows := _matching(texts, _ANY_TEST, _ANY_SIGN)).is_empty():
        return texts
    some = texts[rows]
    for test, sign, repair in _REPAIRS:
        if len(some) <= _FEW and not any(map(re.compile(sign).search, some.to_list())):
            continue
        if len(damaged := _matching(some, test, sign)):
            some = _replaced(some, damaged, repair(some[damaged]))
    return _replaced(texts, rows, some)


def _matching(texts: pl.Series, test: pl.Expr | None, sign: str) -> pl.Series:
    """The rows that pass the test and have the sign."""
    first = _TEXT.str.contains(sign) if test is None else test
    rows = texts.to_frame().select(first.arg_true()).to_series()
    return rows if test is None or rows.is_empty() else rows.filter(texts[rows].str.contains(sign))


def _replaced(texts: pl.Series, rows: pl.Series, new: pl.Series) -> pl.Series:
    return new if len(new) == len(texts) else texts.clone().scatter(rows, new)
