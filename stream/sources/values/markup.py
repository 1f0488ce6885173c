"""Turns HTML into text, and leaves plain text such as "a < b" or "<3" alone."""

import html
import re

import polars as pl

TAG_OR_NUL = "[<\0]"
ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"

_BLOCKS = "p|div|li|ul|ol|blockquote|pre|h[1-6]|hr|table|thead|tbody|tr|td|th|html|body|figure"
_INLINE = "a|b|i|u|s|em|strong|span|code|del|sub|sup|small|font|img|mark|abbr|cite|wbr"
# An attribute needs a value, so that "x<b and y>c" is not a tag.
_ATTRIBUTES = r"""(?:\s+[a-z:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*\s*/?"""
_HIDDEN = r"(?is)<script[^<>]*>[^<]*</script>|<style[^<>]*>[^<]*</style>|<!--[^<>]*-->"
_QUOTED = r"(?is)<blockquote[^<>]*>.*?</blockquote>"
_ENTITY = re.compile(ENTITY)
_INLINE_TAG, _BREAK_TAG, _BLOCK_TAG = (
    rf"(?i:</?(?:{names}){_ATTRIBUTES}>)" for names in (_INLINE, "br", _BLOCKS)
)
_WITHOUT_TAGS = (
    pl.first()
    .str.replace_all(_HIDDEN, " ")
    .str.replace_all(_QUOTED, "<p>")
    .str.replace_all(_INLINE_TAG, "")
    .str.replace_all(_BREAK_TAG, "\n")
    .str.replace_all(rf"(?:\s*{_BLOCK_TAG})+\s*", "\n\n")
    .str.strip_chars("\n")
    .str.replace_all("\0", "\ufffd", literal=True)
)


def without_tags(texts: pl.Series) -> pl.Series:
    """Also without what is quoted from others, and without NUL, which PostgreSQL cannot store."""
    return texts.to_frame().select(_WITHOUT_TAGS).to_series()


def without_entities(texts: pl.Series) -> pl.Series:
    # On its own, html.unescape would also take the "&copy" in a link for an entity.
    return pl.Series([_ENTITY.sub(lambda entity: html.unescape(entity[0]), text) for text in texts])
