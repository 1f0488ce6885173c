"""Makes messages of picked columns. Each row takes the most preferred field that it fills."""

from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from wordtide.stream.sources.fields.choice import FieldChoice, plain_name
from wordtide.stream.sources.fields.names import TIME_PARTS
from wordtide.stream.sources.fields.parts import first_month, joined_date, padded_parts, with_clock
from wordtide.stream.sources.values.ratings import read_ratings
from wordtide.stream.sources.values.texts import plain_text
from wordtide.stream.sources.values.times import TIME_OF_DAY, read_times

NO_TEXT, BAD_TIME = "no_text", "bad_time"

Step = dict[str, pl.Expr]

_NOTHING = pl.repeat(None, pl.len(), dtype=pl.String)
_DELETED = "[deleted]"  # Reddit's name for every author who has left
_SMALL_NUMBER = r"^[0-9]{1,6}(?:[.,][0-9]+)?$"
_BARE_CLOCK = r"^([01]?[0-9]|2[0-3])([0-5][0-9])([0-5][0-9])?$"
_WHOLE_DAY = r"^[^:]{8,}$"  # more than a month, and with no clock of its own


def assign_roles(columns: pl.DataFrame, choice: FieldChoice) -> pl.DataFrame:
    """String columns id, time, text, author and rating, and whether the time is a bare year."""
    steps, roles = _roles(tuple(columns.columns), choice)
    for step in steps:
        columns = columns.with_columns(**step)
    return columns.select(**roles)


@lru_cache(maxsize=64)
def _roles(columns: tuple[str, ...], choice: FieldChoice) -> tuple[list[Step], Step]:
    roles, steps = choice.among(columns), list[Step]()
    time = _NOTHING.fill_null("0") if choice.timeless else _time(roles, choice, steps)
    author = _first(roles["author"])
    return steps, {
        "id": _label(_first(roles["id"])),
        "time": time,
        "text": _text(roles, choice),
        "author": _label(pl.when(author != _DELETED).then(author)) if roles["author"] else author,
        "rating": _first(roles["rating"]),
        "year": time.eq_missing(_first(roles["year"])) if roles["year"] else pl.lit(False),
        **{name: _label(_first(roles[name])) for name in choice.carried},
    }


def read_values(assigned: pl.DataFrame, choice: FieldChoice) -> pl.DataFrame:
    """MESSAGES, any `label` and the carried columns. What is missing or unreadable is null."""
    unit = "s" if choice.timeless else choice.time_unit
    times = read_times(assigned["time"], choice.day_first, unit)
    if not choice.time_unit and assigned["year"].any():
        years = read_times(assigned["time"], choice.day_first, "year")
        times = years.zip_with(assigned["year"], times)
    columns = {
        "id": assigned["id"],
        "time": times,
        "text": plain_text(assigned["text"]),
        "author": assigned["author"],
    }
    if choice.rating:
        columns["label"] = read_ratings(assigned["rating"], choice.scale)
    return pl.DataFrame(columns | {name: assigned[name] for name in choice.carried})


def _first(names: Sequence[str]) -> pl.Expr:
    """The first that is not empty; failing that, the first that is not null."""
    if len(names) < 2:
        return pl.col(names[0]) if names else _NOTHING
    return pl.coalesce(*(pl.when(pl.col(name) != "").then(name) for name in names), *names)


def _label(value: pl.Expr) -> pl.Expr:
    value = value.str.strip_chars()
    return pl.when(value != "").then(value.str.replace_all("\0", "\ufffd", literal=True))


def _joined(parts: Sequence[pl.Expr]) -> pl.Expr:
    filled = [pl.when(part != "").then(part) for part in parts]
    joined = pl.concat_str(filled, separator="\n\n", ignore_nulls=True)
    return pl.when(pl.any_horizontal(part.is_not_null() for part in parts)).then(joined)


def _text(roles: dict[str, list[str]], choice: FieldChoice) -> pl.Expr:
    if choice.text and "+" in choice.text and roles["text"]:
        return _joined([pl.col(name) for name in roles["text"]])
    body, title = _first(roles["text"]), _first(roles["title"])
    if not roles["title"]:
        return body
    # A post's title is part of it. In a dated corpus it names the work, row after row.
    moments = [name for name in roles["time"] if plain_name(name) not in ("year", "date")]
    texts = [name for name in roles["text"] if plain_name(name) in ("text", "sentence")]
    excerpt = _first(texts).is_not_null() & _first(moments).is_null()
    return pl.when(excerpt).then(body).otherwise(_joined([title, body]))


def _time(roles: dict[str, list[str]], choice: FieldChoice, steps: list[Step]) -> pl.Expr:
    """The time's field, completed by its neighbours if it holds only a part of the time."""

    def done(**values: pl.Expr) -> Step:
        """Each of these is used many times over, and nested copies take seconds to plan."""
        steps.append({f"~{name}": value for name, value in values.items()})
        return {name: pl.col(f"~{name}") for name in values}

    time, date = _first(roles["time"]), _first(roles["date"])
    if roles["year"] and (roles["month"] or roles["quarter"]):
        parts = {part: _first(roles[part]) for part in TIME_PARTS}
        parts["month"] = pl.coalesce(parts["month"], first_month(parts["quarter"]))
        padded = done(**padded_parts(parts))
        date = done(joined=joined_date(parts, padded))["joined"]
        is_part = (time == parts["year"]) | time.str.contains(r"^\s*[0-9]{1,2}(?:\.0)?\s*$")
        time = pl.when(is_part).then(with_clock(date, parts["year"], padded)).otherwise(time)
    elif roles["time"] in (roles["date"], roles["year"]) or not (roles["date"] or roles["year"]):
        return time
    if not (choice.time or choice.time_unit):
        time = _unless_small(done(time=time)["time"], date, _first(roles["year"]))
    time = done(time=time)["time"]
    return pl.when(time.str.contains(TIME_OF_DAY)).then(date + " " + time).otherwise(time)


def _unless_small(time: pl.Expr, date: pl.Expr, year: pl.Expr) -> pl.Expr:
    """Beside a date, a small number is a clock such as 0930, or a count; never a day in 1970."""
    number = time.str.strip_chars()
    day = pl.coalesce(pl.when(date != "").then(date), pl.when(year != "").then(year))
    is_small = number.str.contains(_SMALL_NUMBER) & ~number.str.starts_with(day)
    is_clock = number.str.contains(_BARE_CLOCK) & day.str.contains(_WHOLE_DAY)
    clock = number.str.replace(_BARE_CLOCK, "${1}:${2}:${3}").str.strip_suffix(":")
    return pl.when(is_small & is_clock).then(clock).when(is_small).then(day).otherwise(time)
