"""What counts as a link, a handle or one word. All but UNBROKEN suit `regex` as well as Polars."""

# Scripts that put no space between words, and Korean, which joins particles to them.
UNSPACED = (
    "\u0e00-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)

_REST = rf'[^\s<>"|)\]\u3000-\u303f\uff00-\uffef{UNSPACED}]*'
_HOST = r"(?:[A-Za-z0-9-]{1,63}\.){1,4}"
LINK_OR_HANDLE = "|".join(
    [
        rf"(?:(?i:https?|ftp|at)://|www\.){_REST}",
        rf"{_HOST}[a-z]{{2,12}}/{_REST}",  # Bluesky shows links without their scheme
        r"[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
        r"@[A-Za-z0-9_]+(?:[.@-][A-Za-z0-9_]+)*",
    ]
)

_FLAG = r"\p{Regional_Indicator}{2}"
_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?"
EMOJI = rf"{_FLAG}|{_PICTURE}(?:\u200d{_PICTURE})*"

_LETTERS = rf"[\p{{L}}\p{{Nd}}--{UNSPACED}][\p{{L}}\p{{Nd}}\p{{M}}\u200c--{UNSPACED}]*"
# A word or hashtag, a Korean word with its particles, an emoji, or any other single character.
TOKEN = (
    rf"#?{_LETTERS}(?:['\u2019]{_LETTERS})?|[\uac00-\ud7af]+|{EMOJI}|[^\s\p{{C}}\p{{M}}]\p{{M}}*"
)

# Runs that count as one word, although they hold punctuation or several symbols.
UNBROKEN = "|".join(
    [
        LINK_OR_HANDLE,
        rf"{_HOST}(?:com|org|net|edu|gov|io)(?-u:\b)",
        r"(?-u:\b)[ur]/[A-Za-z0-9_-]{3,}",  # Reddit's handles
        r"[A-Za-z]+[nN]['\u2019][tT]",  # "won't" does not hold "won"
        r"[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)+",
        _FLAG,
        rf"{_PICTURE}(?:\u200d{_PICTURE})+",
    ]
)
