"""Undoes what scripts do to text as they save it."""

import codecs
import re

import polars as pl

BYTES_LITERAL = r"""^b['"]"""
ESCAPE = r"\\[nrtu]"
# A UTF-8 lead byte and the next, as Latin-1 or cp1252 shows them.
MOJIBAKE = r"[\xc2-\xf4][\x80-\xbf\u0152-\u0192\u02c6\u02dc\u2013-\u2122]"

_LITERAL = re.compile(r"""b(['"])((?:\\[nrt\\'"]|\\x[0-9a-f]{2}|(?!\1)[ -\[\]-~])*+)\1\s*""")
_WINDOWS_PATH = r"(?<!\w)(?<!\w )[A-Za-z]:\\\S+|(?<=\s)[C-F]:\\\S+"
_TEX = r"\$[^\s$0-9][^$]{0,80}\$|\\(?:text|ref|right|tilde)[a-z]*[{(\[]"
_ESCAPE = re.compile(
    rf"{_WINDOWS_PATH}|{_TEX}|(?P<codes>(?:\\u[0-9a-fA-F]{{4}})+)|\\{{1,2}}(?P<letter>[nrt])"
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def from_bytes_literals(texts: pl.Series) -> pl.Series:
    """Python writes b'caf\\xc3\\xa9' when it is given bytes to print."""
    return pl.Series([_from_literal(text) for text in texts])


def unescaped(texts: pl.Series) -> pl.Series:
    """A backslash in a Windows path or in TeX is no escape."""
    return pl.Series([_ESCAPE.sub(_meaning, text) for text in texts])


def recoded(texts: pl.Series) -> pl.Series:
    """UTF-8 that was read as another encoding, as in all of Meta's exports."""
    import ftfy

    return pl.Series([ftfy.fix_encoding(text) for text in texts])


def _from_literal(text: str) -> str:
    if not (literal := _LITERAL.fullmatch(text)):
        return text
    return codecs.decode(literal[2], "unicode_escape").encode("latin-1").decode(errors="replace")


def _meaning(escape: re.Match[str]) -> str:
    if escape["codes"]:
        return bytes.fromhex(escape["codes"].replace("\\u", "")).decode("utf-16-be", "replace")
    return _CONTROLS.get(escape["letter"], escape[0])
