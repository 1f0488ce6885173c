"""A webhook: which events it wants, and how one is posted to it."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, get_args
from urllib.parse import parse_qsl

import httpx2

from wordtide.stream.errors import SettingsError
from wordtide.stream.outputs.slack import slack_message
from wordtide.stream.outputs.wording import event_link
from wordtide.stream.records import EventType, SenseKind
from wordtide.stream.store.views import Event

TIMEOUT_SECONDS = 10
LONGEST_RETRY_AFTER = 86_400
CHOICES = {"words": (), "types": get_args(EventType), "kinds": get_args(SenseKind)}

Route = Mapping[str, frozenset[str]]  # by key of CHOICES; one that is absent limits nothing


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str  # an error's own words may quote the URL, so they stay out
    retry_after: float = 0


@dataclass(frozen=True, slots=True)
class Target:
    """Its URL is a secret, so the store, logs and metrics know it only by `key`."""

    url: str = field(repr=False)
    slack: bool = False
    routes: Sequence[Route] = ({},)

    def __post_init__(self) -> None:
        try:
            url = httpx2.URL(self.url)
            usable = url.scheme in ("http", "https") and bool(url.host)
        except (httpx2.InvalidURL, ValueError):
            usable = False
        if not usable:
            raise SettingsError("a webhook must be a URL that begins with http:// or https://")

    @property
    def key(self) -> str:
        digest = hashlib.sha256(self.url.encode()).hexdigest()[:10]
        return f"{'slack' if self.slack else 'json'}-{digest}"

    def wants(self, event: Event) -> bool:
        """`kinds` lets through the events that have no kind, such as polarity shifts."""
        facts = {"words": (event.word or "").casefold(), "types": event.type}
        facts |= {"kinds": event.kind} if event.kind else {}
        return not event.muted and any(
            all(fact in route.get(key, [fact]) for key, fact in facts.items())
            for route in self.routes
        )

    def send(self, event: Event, public_url: str | None) -> Failure | None:
        link = "" if event.discovered else event_link(event)
        page = f"{public_url.rstrip('/')}/{link}" if public_url else None
        body = slack_message(event, page) if self.slack else event.as_json() | {"url": page}
        return self.post(event.id, body)

    def post(self, id: str, body: dict[str, Any]) -> Failure | None:
        headers = {"Idempotency-Key": id, "User-Agent": "wordtide"}
        try:
            # Streamed, so that the reply's body is never read, however long it is.
            with httpx2.stream(
                "POST", self.url, json=body, headers=headers, timeout=TIMEOUT_SECONDS
            ) as reply:
                wait = _seconds_until(reply.headers.get("Retry-After", ""))
                return None if reply.is_success else Failure(f"HTTP {reply.status_code}", wait)
        except Exception as error:
            return Failure(type(error).__name__)


def read_targets(webhooks: Sequence[str], slack_webhooks: Sequence[str]) -> list[Target]:
    """A URL's fragment, which HTTP never sends, chooses events: #words=a,b&types=new_sense."""
    routes: dict[tuple[str, bool], list[Route]] = {}
    for slack, given in ((False, webhooks), (True, slack_webhooks)):
        for url, _, fragment in (one.partition("#") for one in given):
            routes.setdefault((url, slack), []).append(_route(fragment))
    return [Target(url, slack, some) for (url, slack), some in routes.items()]


def _route(fragment: str) -> Route:
    route: dict[str, frozenset[str]] = {}
    for key, listed in parse_qsl(fragment, keep_blank_values=True):
        values = frozenset(filter(None, (one.strip().casefold() for one in listed.split(","))))
        if key not in CHOICES or not values:
            raise SettingsError(
                "after a webhook's #, list words, types or kinds, as in #words=sick,fire&kinds=name"
            )
        if CHOICES[key] and not values.issubset(CHOICES[key]):
            raise SettingsError(f"a webhook's {key} must be among {', '.join(CHOICES[key])}")
        route[key] = route.get(key, frozenset()) | values
    return route


def _seconds_until(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    seconds = float(retry_after) if retry_after.isdecimal() else 0
    with suppress(ValueError, OverflowError):
        seconds = seconds or parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)
