"""Removes words that are not the author's: quotations, notices, and a chat program's codes."""

import re

import polars as pl

CHAT_LINK = r"<[@#!:]|<a:"
_ORIGINAL = r"-----\s?Original Message\s?-----\s+From:"
NOT_OWN = rf"(?m:^ *>)|\[ ?(?:[Dd]e[la]|[Rr]emoved|flagged|unavailable|quote|QUOTE)|{_ORIGINAL}"
EMOJI_CODE = r":[A-Za-z0-9_+-]+:"

_WITHOUT_CHAT_LINKS = (
    pl.first()
    .str.replace(r"^<@\w+(?:\|[^<>]*)?> has (?:joined|left) the (?:channel|group)$", "")
    .str.replace_all(r"(<@\w+)\|[^<>]*>", "${1}>")
    .str.replace_all(r"<(?:#\w+|![a-z]+(?:\^\w+)?)(?:\|[^<>]*)?>", " ")
    .str.replace_all(r"<a?(:\w+:)[0-9]+>", " ${1} ")
)
# Not >!a spoiler!<, a face such as >:( or >_<, or a comparison such as >5.
_QUOTED_LINE = r"^ *>(?:[> ]*[\p{L}\"'\u201c\u2018*@#\[(][^\n]*|>* [^\n]*|[> ]*\r?$)"
_ATTRIBUTION = r"^On [^\n]+(?:\n[^\n]*)?wrote:\s*"
_NOTICE = r"^\[ ?(?i:deleted|removed|dead|flagged|unavailable)(?: (?i:by) [A-Za-z ]+)? ?\]\r?$"
_OWN_WORDS = (
    pl.first()
    .str.replace_all(r"(?is)\[quote[^\]]*\](?:.*?\[/quote\])", "\n")
    .str.replace(f"(?s){_ORIGINAL}.*", "")
    .str.replace_all(rf"(?m)(?:{_ATTRIBUTION})?{_QUOTED_LINE}|{_NOTICE}", "")
    .str.strip_chars()
)
# Not the middle of a time, an address or a name in C++.
_CODES = re.compile(r"(?<!:)(?::(?:[+-]1|100|(?=[\w-]*[A-Za-z])[\w-]{1,60}):)+(?![\w:])", re.ASCII)
_CODE = re.compile(EMOJI_CODE)


def without_chat_links(texts: pl.Series) -> pl.Series:
    """Slack spells out a channel's or a user's name in its link, and Discord an emoji's."""
    return texts.to_frame().select(_WITHOUT_CHAT_LINKS).to_series()


def own_words(texts: pl.Series) -> pl.Series:
    return texts.to_frame().select(_OWN_WORDS).to_series()


def with_emoji(texts: pl.Series) -> pl.Series:
    """The emoji in place of :its_code:, or nothing for one of a workspace's own."""
    return pl.Series([_CODES.sub(_pictures, text) for text in texts])


def _pictures(codes: re.Match[str]) -> str:
    import emoji

    return _CODE.sub("", emoji.emojize(codes[0], language="alias")) or " "
