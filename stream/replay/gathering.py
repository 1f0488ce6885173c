"""A replay's first pass: match while reading, and keep only uses and background candidates."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from wordtide.models.arrays import Ints
from wordtide.stream.errors import InputError
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import MESSAGES
from wordtide.stream.replay.ordering import SOME_TIMES, TimeOrder
from wordtide.stream.replay.strays import DayCounts, tally
from wordtide.stream.settings import Settings
from wordtide.stream.slices import SliceWidth, iso
from wordtide.stream.store.facts import Counts
from wordtide.stream.tracking.sampling import BackgroundPicker, clipped

STRAY_DATE = "stray_date"


@dataclass(frozen=True, slots=True)
class Gathered:
    order: TimeOrder
    width: SliceWidth
    counts: Counts
    span: tuple[int, int]  # the first and last time that is not set aside as a stray
    volumes: dict[int, int]  # messages by slice number
    notes: list[str]


def gather(
    batches: Iterable[pl.DataFrame],
    skipped: Mapping[str, int],
    matcher: Matcher,
    settings: Settings,
    scratch: Path,
    on_messages: Callable[[pl.DataFrame], None] = lambda messages: None,
) -> Gathered:
    """With no slice width yet, messages are put aside until the uses have shown which suits.

    `on_messages` sees every batch, stray dates included, since those show only at the end.
    """
    order, aside, days, days_used = TimeOrder(scratch), list[Path](), DayCounts(), DayCounts()
    picker = _picker(settings.width, settings) if settings.slice else None
    volumes = Counter[int]()
    for messages in batches:
        on_messages(messages)
        uses = matcher.find(messages)
        days.add(messages["time"].to_numpy())
        days_used.add(uses["time"].filter(uses["row"].is_first_distinct()).to_numpy())
        order.add(clipped(uses))
        if picker:
            order.add(clipped(picker.pick(messages)))
            volumes.update(tally(settings.width.numbers(messages["time"].to_numpy())))
        else:
            aside.append(scratch / f"messages-{len(aside)}.parquet")
            messages[MESSAGES.names()].write_parquet(aside[-1], compression="lz4")
    if not days.total:
        raise InputError("there are no messages to read")
    order.span = span = days.usual_span(settings.width.length * settings.window if picker else 0)
    width = settings.width if picker else _width(order, aside, days.total, len(settings.watch))
    picker = _picker(width, settings)
    for path in aside:
        messages = pl.read_parquet(path, glob=False)
        order.add(clipped(picker.pick(messages)))
        volumes.update(tally(width.numbers(messages["time"].to_numpy())))
        path.unlink()
    kept, used = days.within(span), days_used.within(span)
    strays, (first, last) = days.total - kept, map(width.number, span)
    counts = Counts(used, kept - used, dict(skipped) | ({STRAY_DATE: strays} if strays else {}))
    usual = {number: count for number, count in volumes.items() if first <= number <= last}
    notes = [_strays_note(strays, days, span)] if strays else []
    return Gathered(order, width, counts, span, usual, notes)


def _width(order: TimeOrder, aside: list[Path], messages: int, words: int) -> SliceWidth:
    """By the uses' times, or with no use by all the messages', in few slices."""
    if len(times := order.some_times()):
        return SliceWidth.choose(times, words)
    column = pl.scan_parquet(aside, glob=False).select("time")
    usual = column.filter(pl.col("time").is_between(*order.span))
    some: Ints = usual.gather_every(messages // SOME_TIMES + 1).collect()["time"].to_numpy()
    return SliceWidth.choose(some, len(some))


def _strays_note(strays: int, days: DayCounts, span: tuple[int, int]) -> str:
    first, last, *dates = (iso(time)[:10] for time in (*span, *days.outside(span)))
    listed = ", ".join(dates[:3]) + " and others" * (len(dates) > 3)
    return (
        f"Set aside {strays:,} message{'s' * (strays > 1)} with a stray date ({listed}); "
        f"the rest run from {first} to {last}."
    )


def _picker(width: SliceWidth, settings: Settings) -> BackgroundPicker:
    return BackgroundPicker(width, settings.background, settings.seed)
