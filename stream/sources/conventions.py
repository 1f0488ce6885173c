"""What is decided once for a whole file: the order of day and month, and what numbers count."""

import tempfile
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from wordtide.stream.sources.faults import FormatError
from wordtide.stream.sources.values.times import date_orders

_EXCEL_DAYS = (10_000, 80_000)  # 1927 to 2119
_YEAR_LAST = "^[0-3]?[0-9][0-3][0-9](?:19|20)[0-9]{2}$"


def with_date_order(
    frames: Iterable[pl.DataFrame], day_first: bool | None
) -> Iterator[tuple[pl.DataFrame, bool | None]]:
    """Each frame and whether days come first. Frames wait on disk until some date shows it."""
    frames = iter(frames)
    for frame in frames:
        if day_first is None:
            day_first, doubt = _evidence(frame)
            if day_first is None and doubt:
                day_first = yield from _held_back(frame, frames, doubt)
                continue
        yield frame, day_first


def check_numbers(frame: pl.DataFrame) -> None:
    """Refuse small numbers that are unlikely to be seconds of 1 January 1970."""
    if frame["time"].str.contains(":", literal=True).all():
        return
    number = pl.col("time").str.replace(",", ".").cast(pl.Float64, strict=False)
    numbers = frame.filter(~pl.col("year")).select("place", "time", number=number).drop_nulls()
    small = numbers.filter(pl.col("number").is_between(1, _EXCEL_DAYS[1]))
    years = small["number"].is_between(1000, 2999)
    if years.any() and not years.all():
        place, time, _ = small.filter(~years).row(0)
        problem = f"{time!r} is among times that look like years; give --time-unit year or s"
        raise FormatError(problem, place)
    if len(numbers) and numbers["number"].is_between(*_EXCEL_DAYS).all():
        place, time, _ = numbers.row(0)
        problem = f"{time!r} may be Excel's count of days; give --time-unit excel or s"
        raise FormatError(problem, place)
    if len(numbers) and numbers["time"].str.contains(_YEAR_LAST).all():
        place, time, _ = numbers.row(0)
        raise FormatError(f"{time!r} may be a date with the year last; put the year first", place)


def _evidence(frame: pl.DataFrame) -> tuple[bool | None, FormatError | None]:
    """What the first telling date says, and the error to raise if no date ever tells."""
    orders = date_orders(frame["time"])
    if not orders.count():
        return None, None
    if len(telling := orders.filter(orders != "either")):
        return telling[0] == "day", None
    row = orders.is_not_null().arg_true()[0]
    problem = (
        f"{frame['time'][row]!r} could have the day or the month first, and no other date shows "
        "which; give --day-first or --month-first"
    )
    return None, FormatError(problem, frame["place"][row])


def _held_back(
    first: pl.DataFrame, later: Iterator[pl.DataFrame], doubt: FormatError
) -> Generator[tuple[pl.DataFrame, bool], None, bool]:
    with tempfile.TemporaryDirectory(prefix="wordtide-") as folder:
        held: list[Path] = []
        for frame in chain([first], later):
            held.append(Path(folder, str(len(held))))
            frame.write_ipc(held[-1])
            if (day_first := _evidence(frame)[0]) is not None:
                for path in held:
                    yield pl.read_ipc(path.read_bytes()), day_first
                return day_first
    raise doubt
