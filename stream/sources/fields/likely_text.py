"""Which field holds prose."""

import re
from collections.abc import Mapping, Sequence

from wordtide.stream.matching.patterns import LINK_OR_HANDLE, UNSPACED
from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.fields.ranking import Values, best_field, name_words

_FEWEST_WORDS = 2.5  # on average, which is more than a name or a place has
_FEWEST_BESIDE_TITLE = 5  # unless its name says that it is a body
_LOOKED_AT = 2000  # characters of a value
_FITTING = r"text|body|content|article|review|comment|message|sentence|description|feedback"
_UNFITTING = (
    r"\b(repl(y|ies)|developer|owner|user|author|account|profile|bio|parent|quoted?|translat\w+"
    r"|keywords?|tags?|byline|location|address|names?|title|agent|source|errors?|detail)\b"
)
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_]{{2,}}\S*")
_PROSE = re.compile(r"[^\W\d]\W*\s+\W*[^\W\d]|[^\0-\x7f]|^[A-Za-z]+\W*$")
_CUT = re.compile(r"(?:RT @\w+: )?(.{12,}?)(.{0,3}(?:\u2026|\.{3})).{0,30}", re.DOTALL)
_NOT_PROSE = re.compile(
    rf"{LINK_OR_HANDLE}|^\[?\{{.*|^\[['\"].*\]$|^.{{0,30}}\d:\d\d:\d\d.{{0,40}}$"
)


def likely_text(free: Values, roles: Mapping[str, list[str]], values: Values) -> str | None:
    """The field to read, unless a well-known name serves or no field holds prose."""
    named = [value for path in roles["text"] for value in values[path]]
    # A column called "comment" or "article" may hold a count, a link or an id.
    if any(_PROSE.search(value) for value in named):
        return None
    if roles["text"] and not named and not roles["title"]:
        return None  # it is empty, which is an error of its own
    merits = {}
    for path in (path for path in free if path not in roles["title"]):
        counts = _word_counts(free[path])
        is_doubtful = roles["title"] and not re.search(_FITTING, name_words(path))
        if sum(counts) >= len(counts) * (_FEWEST_BESIDE_TITLE if is_doubtful else _FEWEST_WORDS):
            merits[path] = sum(counts)
    return best_field("text", merits, free, _FITTING, _UNFITTING)


def uncut_text(paths: Sequence[str], sample: Sequence[Record]) -> str | None:
    """Another field that goes on where the text breaks off with an ellipsis."""
    for record in sample:
        text = next((record[path] for path in paths if record.get(path)), None)
        if not isinstance(text, str) or len(text) > _LOOKED_AT:
            continue
        if ("\u2026" in text or "..." in text) and (cut := _CUT.fullmatch(text)):
            for path, value in record.items():
                goes_on = isinstance(value, str) and value.startswith(cut[1])
                if goes_on and path not in paths and cut[2] not in str(value):
                    return path
    return None


def _word_counts(values: Sequence[str]) -> list[int]:
    """Of distinct values, so that a label which many rows share counts once."""
    return [len(_WORD.findall(_NOT_PROSE.sub("", value[:_LOOKED_AT]))) for value in set(values)]
