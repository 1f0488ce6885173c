"""Picks one of several fields that could fill a role."""

import re
from collections.abc import Mapping, Sequence

from wordtide.stream.sources.faults import FormatError

Values = Mapping[str, Sequence[str]]  # each field's first values that are not empty

_CLEARLY = 1.5  # times the merit of the next field
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


def name_words(path: str) -> str:
    """A field's name as words between spaces: "replied at" for repliedAt."""
    return " ".join(_WORD.findall(path)).lower()


def best_field(
    role: str, merits: Mapping[str, float], values: Values, fitting: str, unfitting: str
) -> str | None:
    """A name that matches `fitting` comes first and one that matches `unfitting` last."""

    def standing(path: str) -> tuple[bool, bool]:
        name = name_words(path)
        return not re.search(unfitting, name), bool(re.search(fitting, name))

    if not merits:
        return None
    best, *others = sorted(merits, key=lambda path: (standing(path), merits[path]), reverse=True)
    for other in others:
        is_close = standing(other) == standing(best) and _CLEARLY * merits[other] > merits[best]
        if is_close and values[other] != values[best]:
            raise FormatError(
                f"{best[:60]!r} and {other[:60]!r} fit equally as the {role}; "
                f"choose one with --{role}-field"
            )
    return best
