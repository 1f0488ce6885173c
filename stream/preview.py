"""Describes the start of the input in words, for a user to check."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import EVERY_USE
from wordtide.stream.replay.language import with_language
from wordtide.stream.settings import Settings
from wordtide.stream.slices import SliceWidth, iso
from wordtide.stream.sources.files import Skipped, read_files

_LONGEST_VALUE = 160
_FORMS_LISTED = 6


def describe(files: Sequence[Path], settings: Settings, limit: int, show: int) -> Iterator[str]:
    """Lines about the first `limit` messages, of which the first `show` are spelled out."""
    choices, skipped = list[str](), Skipped()
    frames = read_files(
        files, settings.field_choice(), on_choice=choices.append, on_skip=skipped.add
    )
    settings, frames = with_language(settings, frames, choices.append)
    messages = _first(frames, limit + 1)
    yield from choices
    for reason, count in skipped.items():
        yield f"Records skipped ({reason.replace('_', ' ')}): {count:,}"
    if messages.is_empty():
        yield "There are no messages."
        return
    more, messages = len(messages) > limit, messages.head(limit)
    yield from _spelled_out(messages.head(show).drop(EVERY_USE, strict=False))
    times = messages["time"].to_numpy()
    yield f"\nMessages: {len(messages):,}, from {iso(times.min())} to {iso(times.max())}"
    if more:
        yield "The input goes on; raise --limit to read more of it."
    if settings.watch:
        yield from _counts(messages, settings, suggest=not more)


def _first(frames: Iterable[pl.DataFrame], count: int) -> pl.DataFrame:
    taken = pl.DataFrame()
    for frame in frames:
        taken = pl.concat([taken, frame], how="diagonal")
        if len(taken) >= count:
            break
    return taken


def _spelled_out(messages: pl.DataFrame) -> Iterator[str]:
    for message in messages.iter_rows(named=True):
        yield ""
        for name, value in (message | {"time": iso(message["time"])}).items():
            if value is not None:
                yield f"  {name:7}{_printable(str(value))}"


def _counts(messages: pl.DataFrame, settings: Settings, suggest: bool) -> Iterator[str]:
    form = pl.col("text").str.slice("start", pl.col("end") - pl.col("start")).str.to_lowercase()
    uses = (
        Matcher(settings.watch, settings.language).find(messages).select("word", "time", form=form)
    )
    width = max(map(len, settings.watch))
    yield "\nUses:"
    for word in settings.watch:
        forms = Counter(uses.filter(word=word)["form"])
        listed = ", ".join(f"{_printable(f)} {n:,}" for f, n in forms.most_common(_FORMS_LISTED))
        yield f"  {word:{width}} {forms.total():>9,}  {listed}".rstrip()
    if suggest and len(uses):
        chosen = SliceWidth.choose(uses["time"].to_numpy(), len(settings.watch))
        yield f"\nA slice of {chosen} suits these uses."


def _printable(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:_LONGEST_VALUE])
    return shown + "..." * (len(text) > _LONGEST_VALUE)
