"""An alert as a Slack message, in which no message's text can mention, link or format."""

from html import escape
from typing import Any

from wordtide.stream.outputs.wording import HEADLINES, change, excerpt, figure
from wordtide.stream.slices import iso
from wordtide.stream.store.views import Event, Example

LONGEST = 590  # escaping can make text five times longer, and Slack takes 3,000 characters

Block = dict[str, Any]


def slack_message(event: Event, page: str | None) -> dict[str, Any]:
    headline = f"{HEADLINES[event.type]}: {event.word}"
    blocks = [
        {"type": "header", "text": _plain(HEADLINES[event.type])},
        _section("\n".join(_facts(event))),
        *_quotes("Now", event.examples[:3]),
        *_quotes("Before", event.old_examples[:2]),
        *_quotes("First use", [event.first_use] if event.first_use else []),
    ]
    if page:
        link = f"<{escape(page, quote=False)}|Open the word's page>"
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": link}})
    quiet = dict.fromkeys(("mrkdwn", "unfurl_links", "unfurl_media"), False)
    return {"text": _plain(headline)["text"], "blocks": blocks, **quiet}


def _facts(event: Event) -> list[str]:
    facts = [f"“{event.word}”, in the slice from {iso(event.time)}"]
    for label, interval, is_share in change(event):
        facts.append("{}: {} {}".format(label, *figure(interval, is_share)))
    if event.keywords:
        facts.append(f"Keywords: {', '.join(event.keywords)}")
    return facts


def _quotes(title: str, uses: list[Example]) -> list[Block]:
    quotes = [_section("“{}{}{}”".format(*excerpt(use))) for use in uses]
    return [{"type": "context", "elements": [_plain(title)]}, *quotes] if quotes else []


def _section(text: str) -> Block:
    return {"type": "section", "text": _plain(text)}


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": escape(text[:LONGEST], quote=False), "emoji": False}
