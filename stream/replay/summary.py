"""A few lines on what a replay found."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from wordtide.stream.outputs.wording import STREAM, Calendar, counted, synopsis, used_like
from wordtide.stream.store.discoveries import KINDS, Facts, listed_facts
from wordtide.stream.store.views import Event, Views, WordSummary

MOST_LINES = 12
NEEDS = "A word needs some 100 uses before a change and 40 after it."


def summary(views: Views, out: Path) -> Iterator[str]:
    counts, calendar = views.counts(), Calendar(views.width)
    words = sorted(views.overview(), key=lambda word: -word.uses)
    used = f"; {counts.used:,} use a watched word" if words else ""
    yield f"Read {counted(counts.read, 'message')}{used}."
    yield from skipped_lines(counts.skipped)
    if why := views.store.meta("no_polarity"):
        yield why
    yield from first_lines([_word(word) for word in words], "words.csv")
    if (events := sorted(views.events(discovered=False), key=lambda event: event.slice)) or words:
        yield f"{counted(len(events), 'alert')}{':' if events else '.'}"
        yield from first_lines([_event(event, calendar) for event in events], "events.jsonl")
    if views.store.meta("settings").get("discover"):
        yield from _discoveries(listed_facts(views.store), calendar)
    yield f"Report: {out / 'report.html'}"


def _discoveries(rows: list[tuple[str, Facts]], calendar: Calendar) -> Iterator[str]:
    if not (sure := [(word, facts) for word, facts in rows if facts.is_sure]):
        leads = f"; discoveries.csv has {counted(len(rows), 'weak lead')}" if rows else ""
        yield f"No word was seen to change{leads}. {NEEDS}"
    for kind, title in KINDS.items():
        if lines := [_discovery(*row, calendar) for row in sure if row[1].kind == kind]:
            yield f"{title}:"
            yield from first_lines(lines, "discoveries.csv", MOST_LINES // 2)


def _discovery(word: str, facts: Facts, calendar: Calendar) -> str:
    shown = used_like(facts.evidence.substitutes) or ", ".join(facts.evidence.keywords[:4])
    return f"{calendar.slice(facts.slice)}  {word}" + (shown and f" ({shown})")


def _word(word: WordSummary) -> str:
    senses = counted(sum(sense.stage == "confirmed" for sense in word.senses), "sense")
    found = senses if word.enough_data else "not enough data"
    return f"{word.word}: {counted(word.uses, 'use')}, {found}"


def _event(event: Event, calendar: Calendar) -> str:
    what = event.type.replace("_", " ") + (f" {event.sense}" if event.type == "new_sense" else "")
    about, details = event.word or STREAM, synopsis(event)
    return f"{calendar.slice(event.slice)}  {about}: {what}" + (details and f" ({details})")


def skipped_lines(skipped: Mapping[str, int]) -> Iterator[str]:
    for reason, count in skipped.items():
        yield f"Skipped {count:,}: {reason.replace('_', ' ')}."


def first_lines(lines: list[str], file: str, most: int = MOST_LINES) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:most])
    if len(lines) > most:
        yield f"  and {len(lines) - most:,} more in {file}"
