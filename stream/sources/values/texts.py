"""Makes of a field's value the text that its author wrote. Each value is read on its own."""

import re

import polars as pl

from wordtide.stream.sources.values import asides, mangling, markup

# In order. Each repair is given only the texts that match its pattern.
_REPAIRS = (
    (mangling.BYTES_LITERAL, mangling.from_bytes_literals),
    (mangling.ESCAPE, mangling.unescaped),
    (mangling.MOJIBAKE, mangling.recoded),
    (asides.CHAT_LINK, asides.without_chat_links),
    (markup.TAG_OR_NUL, markup.without_tags),
    (markup.ENTITY, markup.without_entities),
    (asides.NOT_OWN, asides.own_words),
    (asides.EMOJI_CODE, asides.with_emoji),
)
_ANY_SIGN = "|".join(f"(?:{pattern})" for pattern, _ in _REPAIRS)
# Looking for a few single characters is several times quicker than for the signs themselves.
_MAY_NEED_REPAIR = (
    pl.first().str.contains(r"[<&\x00\\>\[:]")
    | pl.first().str.starts_with("b")
    | (pl.first().str.len_bytes() != pl.first().str.len_chars())
)
_FEW = 100  # texts, for which Python is done before Polars has planned its query


def plain_text(texts: pl.Series) -> pl.Series:
    rows = texts.to_frame().select(_MAY_NEED_REPAIR.arg_true()).to_series()
    rows = rows.filter(texts.gather(rows).str.contains(_ANY_SIGN))
    if rows.is_empty():
        return texts
    some = texts.gather(rows)
    for pattern, repair in _REPAIRS:
        if damaged := _matching(some, pattern):
            some.scatter(damaged, repair(some[damaged]))
    return texts.clone().scatter(rows, some)


def _matching(texts: pl.Series, pattern: str) -> list[int]:
    if len(texts) > _FEW:
        return texts.str.contains(pattern).arg_true().to_list()
    return [row for row, text in enumerate(texts.to_list()) if re.search(pattern, text)]
