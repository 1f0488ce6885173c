"""Makes messages of batches, and stops at whatever would otherwise be misread or lost."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from wordtide.stream.sources import problems
from wordtide.stream.sources.conventions import check_numbers, with_date_order
from wordtide.stream.sources.faults import FormatError, NoMessagesError
from wordtide.stream.sources.fields.choice import KEPT, FieldChoice, field_paths
from wordtide.stream.sources.fields.columns import Record
from wordtide.stream.sources.fields.names import EVENT_KEYS, TIME_PARTS
from wordtide.stream.sources.fields.roles import BAD_TIME, NO_TEXT, assign_roles, read_values
from wordtide.stream.sources.formats.batches import Batch
from wordtide.stream.sources.margins import SUMMARY_ROW, is_margin

_ROUNDED = r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+$"


class Reading:
    """One pass over any number of files. Records are numbered from 0 across all of them."""

    def __init__(
        self,
        choice: FieldChoice,
        on_choice: Callable[[str], None],
        on_skip: Callable[[str, int], None],
    ) -> None:
        self.count = 0  # of the records so far
        self._choice, self._on_choice, self._on_skip = choice, on_choice, on_skip
        self._said: set[str] = set()
        self._filled: set[str] = set()
        self._fields: Sequence[str] = ()
        self._has_words = False

    def messages(self, batches: Iterable[Batch], source: str) -> Iterator[pl.DataFrame]:
        """The messages of one file. `source` introduces what is said about it."""
        frames, first = self._assigned(batches, source), self.count
        for count, (frame, day_first) in enumerate(with_date_order(frames, self._choice.day_first)):
            if count == 0 and not self._choice.time_unit:
                check_numbers(frame)
            if day_first is not None and self._choice.day_first is None:
                self._say(source, f"dates have the {'day' if day_first else 'month'} first")
            choice = replace(self._choice, day_first=day_first)
            if len(messages := self._read(frame, choice, source, starts_table=count == 0)):
                yield messages
        if self.count == first:
            self._say(source, "there are no records")

    def finish(self) -> None:
        """Refuse input in which a field that is needed, or that the user named, never came."""
        present = self._choice.among(self._fields)
        optional = {"title", *(role for role in self._choice.carried if present[role])}
        for role in ("text", *self._choice.named):
            if self.count and role not in self._filled | optional:
                raise FormatError(problems.missing_field(role, self._fields, self._choice))
        if self.count and not self._has_words:
            raise FormatError("the text is empty in every record; choose another --text-field")

    def _assigned(self, batches: Iterable[Batch], source: str) -> Iterator[pl.DataFrame]:
        """The rows that have text, each with its place in the file and an id."""
        first, has_text = self.count, False
        for batch in batches:
            if not batch.places:
                _check_header(batch)
            has_text = has_text or batch.choice.has_text(batch.columns.columns)
            frame = self._numbered(batch, check_ids=self.count == first)
            if batch.records and frame["time"].has_nulls():
                frame = self._without_errors(batch, frame, is_first=self.count == first)
            if frame["text"].has_nulls():
                rows = frame["text"].is_null().arg_true().to_list()
                self._skip_textless(batch, rows, strange=not has_text and self.count == first)
                frame = frame.drop_nulls("text")
            self.count += len(batch.places)
            for note in batch.notes:
                self._say(source, note)
            if len(frame):
                self._has_words = self._has_words or frame["text"].str.contains(r"\S").any()
                self._say(source, _description(batch.choice, batch.columns.columns))
                yield frame

    def _numbered(self, batch: Batch, check_ids: bool) -> pl.DataFrame:
        frame = assign_roles(batch.columns, batch.choice)
        self._fields = self._fields or batch.fields
        self._filled |= {column.name for column in frame if column.null_count() < len(frame)}
        if self._choice.skip_bad:
            frame = frame.with_columns(pl.when(~pl.col("id").str.contains(_ROUNDED)).then("id"))
        elif check_ids and (row := frame["id"].str.contains(_ROUNDED).index_of(True)) is not None:
            raise FormatError(problems.rounded_id(frame["id"][row]), batch.places[row])
        positions = pl.int_range(self.count, self.count + len(frame))
        if frame["id"].has_nulls():
            ids = positions.cast(pl.String)
            frame = frame.with_columns(id=pl.coalesce("id", ids) if frame["id"].count() else ids)
        if self._choice.position:
            frame = frame.with_columns(position=positions)
        return frame.with_columns(place=pl.Series(batch.places, dtype=pl.Int64))

    def _without_errors(self, batch: Batch, frame: pl.DataFrame, is_first: bool) -> pl.DataFrame:
        """An API's error has a title or a message, and no time. Any other text needs one."""
        rows = (frame["time"].is_null() & frame["text"].is_not_null()).arg_true().to_list()
        errors = {row for row in rows if _is_error(batch.records[row])}
        if len(errors) < len(rows) and not self._choice.skip_bad:
            row = next(row for row in rows if row not in errors)
            problem = problems.missing_field("time", field_paths(batch.records[row]), self._choice)
            strange = is_first and not frame["time"].count()
            raise (NoMessagesError if strange else FormatError)(problem, batch.places[row])
        return frame.with_columns(frame["text"].scatter([*errors], None)) if errors else frame

    def _skip_textless(self, batch: Batch, rows: list[int], strange: bool) -> None:
        for row in rows if batch.records and not self._choice.skip_bad else ():
            place = batch.places[row]
            if row in batch.faults:
                raise FormatError(f"{problems.FAULTS[batch.faults[row]]}; {problems.SKIP}", place)
            if not _may_lack_text(record := batch.records[row], batch.choice):
                problem = problems.missing_field("text", field_paths(record), self._choice)
                if strange:
                    raise NoMessagesError(problem, place)
                raise FormatError(f"{problem}; {problems.SKIP}", place)
        for reason, count in Counter(batch.faults.get(row, NO_TEXT) for row in rows).items():
            self._on_skip(reason, count)

    def _read(
        self, frame: pl.DataFrame, choice: FieldChoice, source: str, starts_table: bool
    ) -> pl.DataFrame:
        messages = read_values(frame, choice)
        if choice.position:
            messages = messages.with_columns(frame["position"])
        if messages["time"].has_nulls():
            undated = messages["time"].is_null()
            margin = undated & frame.select(is_margin(starts_table)).to_series()
            self._skip_undated(frame.filter(undated & ~margin), choice)
            if margin.any():
                self._say(source, "left out rows of totals or units")
                self._on_skip(SUMMARY_ROW, int(margin.sum()))
            frame, messages = frame.filter(~undated), messages.filter(~undated)
        if choice.rating and (row := messages["label"].is_nan().index_of(True)) is not None:
            problem = problems.unreadable_rating(frame["rating"][row], choice)
            raise FormatError(problem, frame["place"][row])
        return messages

    def _skip_undated(self, rows: pl.DataFrame, choice: FieldChoice) -> None:
        if len(rows) and not choice.skip_bad:
            problem = problems.unreadable_time(rows["time"][0] or "", choice)
            raise FormatError(problem, rows["place"][0])
        if len(rows):
            self._on_skip(BAD_TIME, len(rows))

    def _say(self, source: str, choice: str) -> None:
        if choice not in self._said:
            self._said.add(choice)
            self._on_choice(f"{source}: {choice}")


def _check_header(batch: Batch) -> None:
    choice = batch.choice
    roles = choice.among(batch.columns.columns)
    roles["text"] += roles["title"]
    for role in ("text", *["time"] * (not choice.timeless), *choice.named):
        if len(roles[role]) < len(choice.named.get(role, [role])):
            error = NoMessagesError if role in ("text", "time") else FormatError
            raise error(problems.missing_field(role, batch.fields, choice))


def _is_error(record: Record) -> bool:
    return "errors" in record or ("detail" in record and "title" in record)


def _may_lack_text(record: Record, choice: FieldChoice) -> bool:
    """Whether it is a firehose's event, or says outright that its text is null."""
    if not EVENT_KEYS.isdisjoint(record) or _is_error(record):
        return True
    nulls = (key for key, value in record.items() if not isinstance(value, dict | list))
    return choice.has_text(map(str, nulls))


def _description(choice: FieldChoice, columns: Sequence[str]) -> str:
    roles = {role: some for role, some in choice.among(columns).items() if KEPT not in role}
    parts = {part: roles.pop(part) for part in TIME_PARTS}
    names = {role: " or ".join(map(repr, some)) for role, some in roles.items() if some}
    if "time" in names and parts["year"] and (parts["month"] or parts["quarter"]):
        finer = [name for some in parts.values() for name in some if name not in roles["time"]]
        names["time"] += f" with {' and '.join(map(repr, finer))}"
    if "+" in (choice.text or ""):
        names["text"] = " and ".join(map(repr, roles["text"]))
    names.setdefault("id", "position")
    described = ", ".join(f"{role} from {name}" for role, name in names.items())
    found = " and ".join(repr(path) for _, path in choice.found)
    return described + f"; chose {found} by the values" * bool(found)
