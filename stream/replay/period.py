"""Keeps a replay to the period that the user chose."""

from collections.abc import Iterable, Iterator, MutableMapping

import polars as pl

from wordtide.stream.errors import InputError
from wordtide.stream.settings import Settings
from wordtide.stream.slices import iso

OUTSIDE = "outside_period"


def within_period(
    batches: Iterable[pl.DataFrame], settings: Settings, skipped: MutableMapping[str, int]
) -> Iterable[pl.DataFrame]:
    """The other messages are counted in `skipped`."""
    if not (settings.since or settings.until):
        return batches
    from wordtide.stream.store.period import Period  # with SQLAlchemy, which reading must not await

    period = Period.parse(settings.since, settings.until)
    after = pl.lit(True) if period.since is None else pl.col("time") >= period.since
    before = pl.lit(True) if period.until is None else pl.col("time") < period.until
    return _filtered(batches, after & before, skipped)


def _filtered(
    batches: Iterable[pl.DataFrame], is_within: pl.Expr, skipped: MutableMapping[str, int]
) -> Iterator[pl.DataFrame]:
    read, kept, ends = 0, 0, list[int]()
    for messages in filter(len, batches):
        times = messages["time"].to_numpy()
        ends = [min([times.min(), *ends]), max([times.max(), *ends])]
        within = messages.filter(is_within)
        read, kept = read + len(messages), kept + len(within)
        if len(within):
            yield within
    if read and not kept:
        first, last = (iso(time)[:10] for time in ends)
        raise InputError(f"no message is in the period; they run from {first} to {last}")
    if kept < read:
        skipped[OUTSIDE] = read - kept
