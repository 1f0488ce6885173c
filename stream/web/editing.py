"""Changes from the live pages. Each must carry the token, which no other site can read."""

import hashlib
import hmac
import re
from collections.abc import Callable, Mapping
from typing import cast
from urllib.parse import urlsplit

from flask import Response, abort, request

from wordtide.stream.settings import microseconds
from wordtide.stream.store import curation
from wordtide.stream.store.discoveries import choose
from wordtide.stream.store.events import Verdict
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.seeding import seed
from wordtide.stream.web import queries

Form = Mapping[str, str]

OWN_PAGE = re.compile(r"\./(word|alerts)?(\?[\w%&=+.~-]*)?(#[\w-]*)?", re.ASCII)


class Token:
    """A cookie only makes the pages show their forms; the form's copy allows the change."""

    def __init__(self, secret: str, public_url: str | None) -> None:
        self._secret, self._public = secret, urlsplit(public_url or "")
        # Cookies are shared among a host's ports, so each token gets its own.
        self._cookie = f"wordtide-{hashlib.sha256(secret.encode()).hexdigest()[:4]}"

    def held(self) -> str | None:
        """The token, if the visitor came by its link, now or earlier."""
        offered = request.args.get("token"), request.cookies.get(self._cookie)
        return self._secret if any(map(self._matches, offered)) else None

    def remember(self, response: Response) -> Response:
        if self._matches(request.args.get("token")):
            is_public = urlsplit(f"//{request.host}").hostname == self._public.hostname
            secure = is_public and self._public.scheme == "https"
            # With no path, the cookie keeps to the one that a proxy serves the pages under.
            response.set_cookie(
                self._cookie, self._secret, path=None, secure=secure, httponly=True, samesite="Lax"
            )
        return response

    def require(self) -> None:
        if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            abort(403, "changes are taken only from these pages themselves")
        if not self._matches(request.form.get("token")):
            abort(403, "to make changes, open the link that wordtide printed when it last started")

    def _matches(self, offered: str | None) -> bool:
        return bool(offered and hmac.compare_digest(offered.encode(), self._secret.encode()))


def edit(views: Views, token: Token) -> Response:
    """Make the form's change, and return to the page that it was on."""
    token.require()
    form = request.form
    if form["action"] not in ACTIONS:
        abort(400, f"action must be one of {', '.join(ACTIONS)}")
    if any("\0" in value for value in form.values()):
        abort(400, "the form holds a NUL character")
    ACTIONS[form["action"]](views.store, form)
    back = form.get("back", "")
    return Response(status=303, headers={"Location": back if OWN_PAGE.fullmatch(back) else "./"})


def _sense(form: Form, name: str = "sense") -> int:
    return queries.number(form, name) or abort(400, "choose a sense")


def _judge(store: Store, form: Form) -> None:
    curation.judge_event(store.database, form["id"], cast(Verdict, form["verdict"]) or None)


def _name(store: Store, form: Form) -> None:
    curation.name_sense(store.database, form["word"], _sense(form), form["name"])


def _merge(store: Store, form: Form) -> None:
    curation.merge_senses(store.database, form["word"], _sense(form, "keep"), _sense(form))


def _mute_sense(store: Store, form: Form) -> None:
    curation.mute_sense(store.database, form["word"], _sense(form), bool(form["muted"]))


def _mute_word(store: Store, form: Form) -> None:
    duration = microseconds(form["duration"]) if form["duration"] else None
    curation.mute_word(store.database, form["word"], duration)


def _seed(store: Store, form: Form) -> None:
    seed(store, form["word"], form["name"], form["sentences"].splitlines())


def _unseed(store: Store, form: Form) -> None:
    curation.seed_sense(store.database, form["word"], form["name"], [])


def _discovered(store: Store, form: Form) -> None:
    choose(store, form["word"], "watch" if form["choice"] == "watch" else "ignore")


ACTIONS: dict[str, Callable[[Store, Form], None]] = {
    "judge": _judge,
    "name": _name,
    "merge": _merge,
    "mute-sense": _mute_sense,
    "mute-word": _mute_word,
    "seed": _seed,
    "unseed": _unseed,
    "discovered": _discovered,
}
