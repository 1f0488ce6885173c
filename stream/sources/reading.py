"""Makes messages of batches, and stops at whatever would otherwise be misread or lost."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from wordtide.stream.sources import decoder
from wordtide.stream.sources.conventions import check_numbers, with_date_order
from wordtide.stream.sources.fields.choice import KEPT, TIME_PARTS, FieldChoice, field_paths
from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.fields.roles import BAD_TIME, NO_TEXT, assign_roles, read_values
from wordtide.stream.sources.formats.batches import Batch, FormatError
from wordtide.stream.sources.values.times import date_orders

_FAULTS = {
    decoder.NOT_JSON: "this line is not one valid JSON object",
    decoder.NOT_UTF8: "this is not UTF-8, so name the file's --encoding",
    decoder.NULL: "this record is null",
    decoder.TOO_LARGE: f"this record is over {decoder.LARGEST_RECORD >> 20} MiB",
    decoder.TOO_DEEP: "this record is nested too deeply",
}
_SKIP = "--skip-bad skips and counts such records"
# A firehose says what kind of event each record is, and many kinds have no text.
_EVENT_KEYS = {"kind", "type", "$type", "event", "payload", "deleted", "delete", "limit", "errors"}
_MOST_FIELDS_LISTED = 40


class NoTextFieldError(FormatError):
    """The file does not seem to hold messages at all."""


class Reading:
    """One pass over any number of files. Records are numbered from 0 across all of them."""

    def __init__(
        self,
        choice: FieldChoice,
        on_choice: Callable[[str], None],
        on_skip: Callable[[str, int], None],
    ) -> None:
        self._choice, self._on_choice, self._on_skip = choice, on_choice, on_skip
        self._position = 0
        self._said: set[str] = set()
        self._filled: set[str] = set()
        self._fields: Sequence[str] = ()

    def messages(self, batches: Iterable[Batch], source: str) -> Iterator[pl.DataFrame]:
        """The messages of one file. `source` introduces what is said about it."""
        frames, first = self._assigned(batches, source), self._position
        for count, (frame, day_first) in enumerate(with_date_order(frames, self._choice.day_first)):
            if count == 0 and not self._choice.time_unit:
                check_numbers(frame)
            if day_first is not None and self._choice.day_first is None:
                self._say(source, f"dates have the {'day' if day_first else 'month'} first")
            if len(messages := self._read(frame, replace(self._choice, day_first=day_first))):
                yield messages
        if self._position == first:
            self._on_choice(f"{source}: there are no records")

    def finish(self) -> None:
        """Refuse input in which a field that is needed, or that the user named, never came."""
        for role in ("text", *self._choice.named):
            if self._position and role not in self._filled and role != "title":
                raise self._missing(role, self._fields, None)

    def _assigned(self, batches: Iterable[Batch], source: str) -> Iterator[pl.DataFrame]:
        """The rows that have text, each with its place in the file and an id."""
        has_text = False
        for batch in batches:
            if batch.fields and not batch.records:
                self._check_header(batch)
            has_text = has_text or self._choice.has_text(batch.columns.columns)
            frame = self._numbered(batch)
            if frame["text"].has_nulls():
                self._skip_textless(batch, frame["text"].is_null().arg_true().to_list(), has_text)
                frame = frame.drop_nulls("text")
            self._position += len(batch.places)
            for note in batch.notes:
                self._say(source, note)
            if len(frame):
                self._check_time_field(batch, frame)
                self._say(source, _description(self._choice, batch.columns.columns))
                yield frame

    def _numbered(self, batch: Batch) -> pl.DataFrame:
        frame = assign_roles(batch.columns, self._choice)
        self._fields = self._fields or batch.fields
        self._filled |= {column.name for column in frame if column.null_count() < len(frame)}
        positions = pl.int_range(self._position, self._position + len(frame))
        if frame["id"].has_nulls():
            frame = frame.with_columns(pl.col("id").fill_null(positions.cast(pl.String)))
        if self._choice.position:
            frame = frame.with_columns(position=positions)
        return frame.with_columns(place=pl.Series(batch.places, dtype=pl.Int64))

    def _check_header(self, batch: Batch) -> None:
        roles = self._choice.among(batch.columns.columns)
        roles["text"] += roles["title"]
        for role in ("text", *["time"] * (not self._choice.timeless), *self._choice.named):
            if len(roles[role]) < len(self._choice.named.get(role, [role])):
                raise self._missing(role, batch.fields, None)

    def _check_time_field(self, batch: Batch, frame: pl.DataFrame) -> None:
        if batch.records and frame["time"].has_nulls() and not self._choice.skip_bad:
            place = frame.filter(pl.col("time").is_null())["place"][0]
            raise self._missing(
                "time", field_paths(batch.records[batch.places.index(place)]), place
            )

    def _skip_textless(self, batch: Batch, rows: list[int], has_text: bool) -> None:
        for row in rows if batch.records and not self._choice.skip_bad else ():
            if row in batch.faults:
                raise FormatError(f"{_FAULTS[batch.faults[row]]}; {_SKIP}", batch.places[row])
            if not self._may_lack_text(record := batch.records[row]):
                error = self._missing("text", field_paths(record), batch.places[row])
                raise FormatError(f"{error}; {_SKIP}", error.place) if has_text else error
        for reason, count in Counter(batch.faults.get(row, NO_TEXT) for row in rows).items():
            self._on_skip(reason, count)

    def _may_lack_text(self, record: Record) -> bool:
        """Whether it is a firehose's event, or says outright that its text is null."""
        nulls = (key for key, value in record.items() if not isinstance(value, dict | list))
        return not _EVENT_KEYS.isdisjoint(record) or self._choice.has_text(map(str, nulls))

    def _read(self, frame: pl.DataFrame, choice: FieldChoice) -> pl.DataFrame:
        messages = read_values(frame, choice)
        if choice.position:
            messages = messages.with_columns(frame["position"])
        if choice.rating and (row := messages["label"].is_nan().index_of(True)) is not None:
            scale = choice.rating_scale or "as in 1..5"
            problem = (
                f"cannot read the rating {frame['rating'][row][:60]!r}; it must be a word such as "
                f"positive, or a number within the --rating-scale ({scale})"
            )
            raise FormatError(problem, frame["place"][row])
        if (row := messages["time"].index_of(None)) is None:
            return messages
        if not choice.skip_bad:
            raise FormatError(_time_problem(frame["time"][row], choice), frame["place"][row])
        self._on_skip(BAD_TIME, messages["time"].null_count())
        return messages.drop_nulls("time")

    def _missing(self, role: str, fields: Sequence[str], place: int | None) -> FormatError:
        found = ", ".join(repr(name[:60]) for name in fields[:_MOST_FIELDS_LISTED]) or "none"
        named = "+".join(self._choice.named.get(role, ()))
        missing = f"field {named!r}" if named else f"{role} field"
        option = "keep" if role.startswith(KEPT) else role
        problem = f"there is no {missing}; choose one with --{option}-field. Fields found: {found}"
        return (NoTextFieldError if role == "text" else FormatError)(problem, place)

    def _say(self, source: str, choice: str) -> None:
        if choice not in self._said:
            self._said.add(choice)
            self._on_choice(f"{source}: {choice}")


def _description(choice: FieldChoice, columns: Sequence[str]) -> str:
    roles = choice.among(columns)
    parts = {part: roles.pop(part) for part in TIME_PARTS}
    names = {role: " or ".join(map(repr, some)) for role, some in roles.items() if some}
    names = {role: name for role, name in names.items() if not role.startswith(KEPT)}
    if "time" in names and parts["year"] and parts["month"]:
        finer = [name for some in parts.values() for name in some if name not in roles["time"]]
        names["time"] += f" with {' and '.join(map(repr, finer))}"
    if "+" in (choice.text or ""):
        names["text"] = " and ".join(map(repr, roles["text"]))
    names.setdefault("id", "position")
    return ", ".join(f"{role} from {name}" for role, name in names.items())


def _time_problem(time: str, choice: FieldChoice) -> str:
    order = date_orders(pl.Series([time]))[0]
    if order == ("month" if choice.day_first else "day"):
        return (
            f"{time[:60]!r} has the {order} first, unlike the rest of the file or the option given"
        )
    if "E+" in time:
        return f"a spreadsheet rounded the time {time[:60]!r}; save that column as whole numbers"
    return f"cannot read the time {time[:60]!r}; write it like 2024-01-31T09:30:00Z. {_SKIP}"
