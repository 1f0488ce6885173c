"""An alert as a Slack message, in which no message's text can mention, link or format."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import Any

from wordtide.stream.outputs import wording
from wordtide.stream.slices import iso
from wordtide.stream.store.views import Event, Example

LONGEST = 590  # escaping can make text five times longer, and Slack takes 3,000 characters
MOST_LISTED = 40  # Slack takes 50 blocks

Block = dict[str, Any]


def slack_message(event: Event, page: str | None) -> dict[str, Any]:
    blocks = [
        {"type": "header", "text": _plain(wording.headline(event))},
        _section("\n".join(_facts(event))),
        *_quotes("Now", event.examples[:3]),
        *(_quotes("Before", event.old_examples[:2]) or _without_old_examples(event)),
        *_quotes("First use", [event.first_use] if event.first_use else []),
        *_link(
            page, "the overview" if event.word is None or event.discovered else "the word's page"
        ),
    ]
    return _message(_title(event), blocks)


def slack_digest(events: Sequence[Event], page: str | None) -> dict[str, Any]:
    """The latest of the events, which come oldest first, and a count of all."""
    title = f"{len(events):,} alerts while catching up"
    types = Counter(wording.HEADLINES[event.type] for event in events)
    summary = [f"In slices from {iso(events[0].time)} to {iso(events[-1].time)}"]
    summary += [f"{name}: {count:,}" for name, count in types.items()]
    summary += [f"The latest {MOST_LISTED}:"] if len(events) > MOST_LISTED else []
    lines = [f"{_title(e)}, {iso(e.time)}\n{wording.synopsis(e)}" for e in events[-MOST_LISTED:]]
    blocks = [
        {"type": "header", "text": _plain(title)},
        *map(_section, ["\n".join(summary), *lines]),
        *_link(page, "the overview"),
    ]
    return _message(title, blocks)


def _message(title: str, blocks: list[Block]) -> dict[str, Any]:
    quiet = dict.fromkeys(("mrkdwn", "unfurl_links", "unfurl_media"), False)
    return {"text": _plain(title)["text"], "blocks": blocks, **quiet}


def _title(event: Event) -> str:
    return f"{wording.headline(event)}: {event.word or wording.STREAM.lower()}"


def _facts(event: Event) -> list[str]:
    subject = wording.STREAM if event.word is None else f"“{event.word}”"
    notes = " (discovered)" * event.discovered + ", found while catching up" * event.backlog
    facts = [f"{subject}, in the slice from {iso(event.time)}{notes}"]
    for label, interval, is_share in wording.change(event):
        facts.append("{}: {} {}".format(label, *wording.figure(interval, is_share)))
    lists = {
        "Used like": event.substitutes,
        "Keywords": event.keywords,
        "Moved most": event.details.get("words", ()),
    }
    return facts + [f"{label}: {', '.join(words)}" for label, words in lists.items() if words]


def _without_old_examples(event: Event) -> list[Block]:
    keywords = event.old_keywords and f"Keywords before: {', '.join(event.old_keywords)}"
    return [_section(line) for line in (event.missing, keywords) if line]


def _link(page: str | None, name: str) -> list[Block]:
    link = f"<{escape(page or '', quote=False)}|Open {name}>"
    return [{"type": "section", "text": {"type": "mrkdwn", "text": link}}] if page else []


def _quotes(title: str, uses: list[Example]) -> list[Block]:
    quotes = [_section("“{}{}{}”".format(*wording.excerpt(use))) for use in uses]
    return [{"type": "context", "elements": [_plain(title)]}, *quotes] if quotes else []


def _section(text: str) -> Block:
    return {"type": "section", "text": _plain(text)}


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": escape(text[:LONGEST], quote=False), "emoji": False}
