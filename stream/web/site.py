"""The live pages. Each request reads the store afresh."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, request
from markupsafe import Markup
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.outputs.tables import csv_text, with_iso_time
from wordtide.stream.outputs.wording import HEADLINES
from wordtide.stream.store.views import Views
from wordtide.stream.web import queries
from wordtide.stream.web.editing import Token, edit
from wordtide.stream.web.pages import POLICY, Pages, Visit

PAGE_LINES, PAGE_ALERTS = 100, 50

HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # so that erased text is gone from browsers too
}


class Site:
    """The pages answer only to the host names given, or to any if there are none."""

    def __init__(
        self,
        views: Views,
        hosts: Collection[str] | None,
        token: Token,
        problems: Callable[[], Sequence[str]],
    ) -> None:
        self._always, self._hosts, self._token, self._problems = views, hosts, token, problems
        self._pages = Pages(
            views, lambda word: queries.address("word", {"w": word}), True, self._visit
        )

    def blueprint(self) -> Blueprint:
        blueprint = Blueprint("site", __name__)
        blueprint.before_request(self._check_host)
        blueprint.after_request(self._token.remember)
        blueprint.get("/")(self.overview)
        blueprint.get("/word")(self.word)
        blueprint.get("/alerts")(self.alerts)
        blueprint.get("/citations.csv")(self.citations)
        blueprint.post("/edit", endpoint="edit")(partial(edit, self._always, self._token))
        blueprint.app_errorhandler(HTTPException)(self._refusal)
        blueprint.errorhandler(SettingsError)(lambda error: self._refusal(BadRequest(str(error))))
        # The cause may name the database's host.
        unavailable = ServiceUnavailable("the state cannot be used just now")
        blueprint.errorhandler(StateError)(lambda _: self._refusal(unavailable))
        return blueprint

    def overview(self) -> Response:
        return self._respond("Overview", self._pages.overview(self._views(), self._problems()))

    def word(self) -> Response:
        views, word = self._views(), queries.watched(self._always, request.args.get("w", ""))
        history, offset = views.history(word) or abort(404), queries.offset(PAGE_LINES)
        found = views.concordance(word, queries.number(request.args, "sense"), PAGE_LINES, offset)
        listing = queries.listing(*found, PAGE_LINES, ["w", "sense"], "#concordance")
        return self._respond(word, self._pages.word(views, history, listing))

    def alerts(self) -> Response:
        views, given = self._views(), request.args
        chosen = queries.choice("type", {type: type for type in HEADLINES})
        chosen |= queries.choice("verdict", {"right": "right", "wrong": "wrong", "none": None})
        word = queries.watched(views, given["w"]) if given.get("w") else None
        events = views.events(word, PAGE_ALERTS, queries.offset(PAGE_ALERTS), **chosen)
        total = sum(views.verdicts(word, **chosen).values())
        listing = queries.listing(events, total, PAGE_ALERTS, ["w", "type", "verdict"])
        return self._respond("Alerts", self._pages.alerts(views, listing))

    def citations(self) -> Response:
        word = queries.watched(self._always, request.args.get("w", ""))
        cited = self._views().citations(word, queries.number(request.args, "sense"))
        headers = HEADERS | {"Content-Disposition": "attachment"}
        return Response(csv_text(with_iso_time(cited)), mimetype="text/csv", headers=headers)

    def _views(self) -> Views:
        return self._always.during(queries.period())

    def _visit(self) -> Visit:
        return Visit(
            queries.address(""), queries.address("alerts"), queries.here(), self._token.held()
        )

    def _check_host(self) -> None:
        if self._hosts and urlsplit(f"//{request.host}").hostname not in self._hosts:
            abort(421, "to reach the pages under this name, give it in --public-url")

    def _respond(self, title: str, page: Markup, status: int | None = None) -> Response:
        document = self._pages.document(title, [page], alerts=not status)
        return Response("".join(document), status, HEADERS)

    def _refusal(self, error: HTTPException) -> Response:
        is_unknown = error.code == 404 and not request.endpoint
        cause = "there is no page at this address" if is_unknown else str(error.description)
        page = self._pages.render("refusal", title=error.name, cause=cause, root=queries.root())
        return self._respond(error.name, page, error.code)
