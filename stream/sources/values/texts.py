"""Makes of a field's value the text that its author wrote. Each value is read on its own."""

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


def plain_text(texts: pl.Series) -> pl.Series:
    rows = texts.str.contains(_ANY_SIGN).arg_true()
    if rows.is_empty():
        return texts
    some = texts.gather(rows)
    for pattern, repair in _REPAIRS:
        if len(damaged := some.str.contains(pattern).arg_true()):
            some.scatter(damaged, repair(some.gather(damaged)))
    return texts.clone().scatter(rows, some)
