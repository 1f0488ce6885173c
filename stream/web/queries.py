"""What a request asks for, and the addresses that lead on from it.

Addresses are relative, so that a proxy may serve the pages under a path of its own.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from flask import abort, g, request

from wordtide.stream.store.views import Period, Views
from wordtide.stream.web.pages import Item, Listing

ENDS = "since", "until"


def period() -> Period:
    """Once it is known to be sound, links carry it from page to page."""
    chosen = Period.parse(*map(request.args.get, ENDS))
    g.period = _given(ENDS)
    return chosen


def watched(views: Views, word: str) -> str:
    if word not in views.words():
        abort(404, f"“{word[:100]}” is not watched" if word else "the address names no word")
    return word


def number(given: Mapping[str, str], name: str) -> int | None:
    if not given.get(name):
        return None
    if not re.fullmatch("[1-9][0-9]{0,8}", given[name]):
        abort(400, f"{name} must be a whole number from 1 up")
    return int(given[name])


def choice(name: str, meanings: Mapping[str, Any]) -> dict[str, Any]:
    """Empty if nothing was chosen."""
    if not (given := request.args.get(name)):
        return {}
    if given not in meanings:
        abort(400, f"{name} must be one of {', '.join(meanings)}")
    return {name: meanings[given]}


def offset(size: int) -> int:
    return size * ((number(request.args, "page") or 1) - 1)


def listing(
    items: Sequence[Item], total: int, size: int, filters: Sequence[str], anchor: str = ""
) -> Listing[Item]:
    first, chosen = offset(size), _given([*filters, *ENDS])

    def turn(step: int) -> str:
        return address(request.path[1:], chosen | {"page": str(first // size + 1 + step)}) + anchor

    newer, older = turn(-1) if first else None, turn(1) if first + size < total else None
    return Listing(items, total, first, chosen, newer, older)


def root() -> str:
    return "../" * (request.path.count("/") - 1) or "./"


def address(page: str, query: Mapping[str, str] = {}) -> str:
    encoded = urlencode({**query, **g.get("period", {})})
    return f"{root()}{quote(page)}{encoded and '?'}{encoded}"


def here() -> str:
    return address(request.path[1:], _given([name for name in request.args if name != "token"]))


def _given(names: Sequence[str]) -> dict[str, str]:
    return {name: request.args[name] for name in names if request.args.get(name)}
