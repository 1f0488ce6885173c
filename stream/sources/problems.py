"""Says what is wrong with a record or a value, and how to put it right."""

from collections.abc import Sequence

import polars as pl

from wordtide.stream.sources import decoder
from wordtide.stream.sources.fields.choice import KEPT, FieldChoice
from wordtide.stream.sources.values.times import RELATIVE_TIME, date_orders

SKIP = "--skip-bad skips and counts such records"
FAULTS = {
    decoder.NOT_JSON: "this line is not one valid JSON object",
    decoder.NOT_UTF8: "this is not UTF-8, so name the file's --encoding",
    decoder.NULL: "this record is null",
    decoder.TOO_LARGE: f"this record is over {decoder.LARGEST_RECORD >> 20} MiB",
    decoder.TOO_DEEP: "this record is nested too deeply",
}
_MOST_FIELDS_LISTED = 40


def missing_field(role: str, fields: Sequence[str], choice: FieldChoice) -> str:
    found = ", ".join(repr(name[:60]) for name in fields[:_MOST_FIELDS_LISTED]) or "none"
    named = "+".join(choice.named.get(role, ()))
    missing = f"field {named!r}" if named else f"{role} field"
    option = "keep" if role.startswith(KEPT) else role
    return f"there is no {missing}; choose one with --{option}-field. Fields found: {found}"


def unreadable_time(time: str, choice: FieldChoice) -> str:
    value, shown = pl.Series([time]), repr(time[:60])
    if (order := date_orders(value)[0]) == ("month" if choice.day_first else "day"):
        return f"{shown} has the {order} first, unlike the rest of the file or the option given"
    if "E+" in time:
        return f"a spreadsheet rounded the time {shown}; save that column as whole numbers"
    if value.str.contains(RELATIVE_TIME).item():
        return (
            f"{shown} is a relative time, and the file does not say when it was saved; "
            "export it with dates, or choose another --time-field"
        )
    return f"cannot read the time {shown}; write it like 2024-01-31T09:30:00Z. {SKIP}"


def unreadable_rating(rating: str, choice: FieldChoice) -> str:
    return (
        f"cannot read the rating {rating[:60]!r}; it must be a word such as positive, or a number "
        f"within the --rating-scale ({choice.rating_scale or 'as in 1..5'})"
    )


def rounded_id(id_: str) -> str:
    return (
        f"a spreadsheet has rounded the id {id_[:60]!r}, so it no longer names one message; export "
        "that column as text, choose another --id-field, or give --skip-bad to use positions as ids"
    )
