"""A few lines on what a replay found."""

from collections.abc import Iterator
from pathlib import Path

from wordtide.stream.outputs.wording import Calendar, counted, synopsis
from wordtide.stream.store.views import Event, Views, WordSummary

MOST_LINES = 12


def summary(views: Views, out: Path) -> Iterator[str]:
    counts, events = views.counts(), sorted(views.events(), key=lambda event: event.slice)
    yield f"Read {counted(counts.read, 'message')}; {counts.used:,} use a watched word."
    for reason, count in counts.skipped.items():
        yield f"Skipped {count:,}: {reason.replace('_', ' ')}."
    words = sorted(views.overview(), key=lambda word: -word.uses)
    yield from _first([_word(word) for word in words], "words.csv")
    yield f"{counted(len(events), 'alert')}{':' if events else '.'}"
    yield from _first([_event(event, Calendar(views.width)) for event in events], "events.jsonl")
    yield f"Report: {out / 'report.html'}"


def _word(word: WordSummary) -> str:
    senses = counted(sum(sense.stage == "confirmed" for sense in word.senses), "sense")
    found = senses if word.enough_data else "not enough data"
    return f"{word.word}: {counted(word.uses, 'use')}, {found}"


def _event(event: Event, calendar: Calendar) -> str:
    what = event.type.replace("_", " ") + (f" {event.sense}" if event.type == "new_sense" else "")
    details = synopsis(event)
    return f"{calendar.slice(event.slice)}  {event.word}: {what}" + (details and f" ({details})")


def _first(lines: list[str], file: str) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:MOST_LINES])
    if len(lines) > MOST_LINES:
        yield f"  and {len(lines) - MOST_LINES:,} more in {file}"
