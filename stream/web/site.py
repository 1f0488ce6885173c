"""The live pages. Each request reads the store afresh, and none writes to it."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, Response, abort, request
from markupsafe import Markup

from wordtide.stream.errors import StateError
from wordtide.stream.outputs.wording import word_link
from wordtide.stream.slices import DAY, SECOND
from wordtide.stream.store.views import Period, Views
from wordtide.stream.web.pages import POLICY, Concordance, Pages

PAGE_LINES = 100

HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # so that erased text is gone from browsers too
}


def site(views: Views, hosts: Collection[str] | None) -> Blueprint:
    """The pages answer only to the host names given, or to any if there are none."""
    blueprint = Blueprint("site", __name__)
    pages = Pages(views, word_link, live=True)

    def respond(title: str, page: Markup) -> Response:
        return Response("".join(pages.document(title, [page])), headers=HEADERS)

    @blueprint.before_request
    def check_host() -> None:
        if hosts and urlsplit(f"//{request.host}").hostname not in hosts:
            abort(421, "To reach the pages under this name, give it in --public-url.")

    @blueprint.get("/")
    def overview() -> Response:
        return respond("Watched words", pages.overview())

    @blueprint.get("/word")
    def word() -> Response:
        name = request.args.get("w", "")
        history = views.history(name) if name in views.words() else None
        if history is None:
            abort(404, "That word is not watched.")
        return respond(name, pages.word(history, _concordance(views, name, request.args)))

    @blueprint.errorhandler(StateError)
    def unavailable(_: StateError) -> Response:
        return Response("The state cannot be read just now.\n", 503, mimetype="text/plain")

    return blueprint


def _concordance(views: Views, word: str, query: Mapping[str, str]) -> Concordance:
    filters = {name: query[name] for name in ("sense", "since", "until") if query.get(name)}
    page = _number(query, "page") or 1
    since, until = _time(filters, "since"), _time(filters, "until")
    if until is not None:  # it includes the day or minute that it names
        until += 60 * SECOND if ":" in filters["until"] else DAY
    offset = (page - 1) * PAGE_LINES
    views = views.during(Period(since, until))
    lines, _ = views.concordance(word, _number(query, "sense"), PAGE_LINES + 1, offset)

    def link(to: int) -> str:
        return f"{word_link(word)}&{urlencode({**filters, 'page': to})}#concordance"

    newer = link(page - 1) if page > 1 else None
    older = link(page + 1) if len(lines) > PAGE_LINES else None
    return Concordance(lines[:PAGE_LINES], filters, newer, older)


def _number(query: Mapping[str, str], name: str) -> int | None:
    if not query.get(name):
        return None
    if not re.fullmatch("[1-9][0-9]{0,8}", query[name]):
        abort(400, f"{name} must be a whole number from 1 up.")
    return int(query[name])


def _time(query: Mapping[str, str], name: str) -> int | None:
    if name not in query:
        return None
    try:
        moment = datetime.fromisoformat(query[name])
    except ValueError:
        abort(400, f"{name} must look like 2024-03-31 or 2024-03-31T14:00.")
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) * SECOND
