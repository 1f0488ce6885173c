"""Puts together a time that is spread over fields for its year, month, day, hour and minute."""

from collections.abc import Mapping

import polars as pl

_UNKNOWN = ["", "-", "?", "na", "n/a", "nan", "null", "none", "unknown"]
_WHOLE_DATE = r"^\s*(?:[0-9]{4}[/.-]|[0-9]+[/.-][0-9]+[/.-])[0-9]|\p{L}.*[0-9]{4}"
_NAME = r"^\p{L}{3}[\p{L}.-]*$"


def first_month(quarter: pl.Expr) -> pl.Expr:
    number = quarter.str.extract(r"^\s*[Qq]?([1-4])\s*$").cast(pl.Int8)
    return (3 * number - 2).cast(pl.String)


def padded_parts(parts: Mapping[str, pl.Expr]) -> dict[str, pl.Expr]:
    return {name: _padded(part, 4 if name == "year" else 2) for name, part in parts.items()}


def joined_date(parts: Mapping[str, pl.Expr], padded: Mapping[str, pl.Expr]) -> pl.Expr:
    """As fine as the row allows. A senseless part is kept, so that the date is refused."""
    year, month = padded["year"], padded["month"].replace("00", None)
    day = pl.coalesce(padded["day"], padded["date"])
    is_weekday = day.str.contains(_NAME)
    day = pl.when(~is_weekday & (day != "00")).then(day).fill_null("01")
    whole = (parts[part] for part in ("date", "day", "month"))
    return pl.coalesce(
        *(pl.when(part.str.contains(_WHOLE_DATE)).then(part) for part in whole),
        pl.when(month.str.contains(_NAME)).then(day + " " + month + " " + year),
        year + "-" + month + "-" + day,
        parts["year"],
    )


def with_clock(date: pl.Expr, year: pl.Expr, padded: Mapping[str, pl.Expr]) -> pl.Expr:
    clock = padded["hour"] + ":" + padded["minute"].fill_null("00")
    return pl.when(date != year).then(date + " " + clock).fill_null(date)


def _padded(part: pl.Expr, digits: int) -> pl.Expr:
    """A whole number in so many digits, null if the part is unknown, and else as written."""
    part = part.str.normalize("NFKC").str.strip_chars()
    number = part.cast(pl.Float64, strict=False)
    whole = pl.when(number % 1 == 0).then(number.cast(pl.Int64, strict=False))
    known = ~part.str.to_lowercase().is_in(_UNKNOWN)
    return pl.when(known).then(pl.coalesce(whole.cast(pl.String).str.zfill(digits), part))
