"""Events and sampled uses as readers see them: with their text, and after merges."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection, Row, Select, exists, select, tuple_

from wordtide.stream.records import BACKGROUND, EventType, Interval, SenseKind, UseRef
from wordtide.stream.slices import SliceWidth, iso
from wordtide.stream.store import schema
from wordtide.stream.store.muting import Muting

MOST_EXAMPLES = 10

# Whether a row of `senses` has its event.
IS_ANNOUNCED = exists().where(
    schema.events.c.word == schema.senses.c.word,
    schema.events.c.sense == schema.senses.c.sense,
    schema.events.c.type == "new_sense",
)

Verdict = Literal["right", "wrong"]

_FROM_ROW = "id", "type", "slice", "detected", "sense", "backlog", "discovered", "verdict"
_FROM_EVIDENCE = "keywords", "substitutes", "kind", "before", "now", "details"


@dataclass(frozen=True, slots=True)
class Example:
    """A sampled use. The watched word is `text[start:end]`."""

    id: str
    time: int
    text: str
    start: int
    end: int
    polarity: float | None
    sense: int | None = None  # given in a concordance
    link: str | None = None  # to the message at its source


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    type: EventType
    word: str | None  # None if it is about the whole stream
    slice: int
    time: int  # the start of the slice whose close raised it
    detected: int
    sense: int | None  # the one announced, even if it was merged since
    sense_name: str | None
    muted: bool
    keywords: list[str]
    before: Interval | None  # the sense's share, or the word's polarity
    now: Interval | None
    examples: list[Example]
    old_examples: list[Example]
    first_use: Example | None
    details: dict[str, Any]
    substitutes: list[str] = field(default_factory=list)  # words that the sense is used like
    kind: SenseKind | None = None
    merged_into: int | None = None
    old_keywords: list[str] = field(default_factory=list)  # of the sense that led before
    old_substitutes: list[str] = field(default_factory=list)
    missing: str | None = None  # why there are no old examples
    backlog: bool = False
    discovered: bool = False
    verdict: Verdict | None = None

    def as_json(self) -> dict[str, Any]:
        """The form that events.jsonl and webhooks share."""
        record: dict[str, Any] = _rounded(asdict(self))
        record.update(time=iso(self.time), detected=iso(self.detected))
        del record["slice"]
        first = [record["first_use"]] if self.first_use else []
        for use in record["examples"] + record["old_examples"] + first:
            use["time"] = iso(use["time"])
            del use["sense"]
        return record


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_rounded(inner) for inner in value]
    return round(value, 6) if isinstance(value, float) else value


def source_link(fields: Mapping[str, str | None] | None) -> str | None:
    """The first of a message's kept columns that holds a web address."""
    values = filter(None, (fields or {}).values())
    return next((value for value in values if re.fullmatch(r"https?://\S+", value)), None)


def _example(row: Row[Any]) -> Example:
    link = source_link(row.fields)
    return Example(row.id, row.time, row.text, row.start, row.end, row.polarity, link=link)


def read_examples(
    connection: Connection, word: str, refs: Iterable[UseRef]
) -> dict[UseRef, Example]:
    """Those of the uses whose text is still stored."""
    table, wanted = schema.samples, sorted(set(refs))
    query = select(table).where(
        table.c.word == word,
        table.c.slice.in_({number for number, _ in wanted}),
        tuple_(table.c.slice, table.c.place).in_(wanted),
    )
    return {(row.slice, row.place): _example(row) for row in connection.execute(query)}


def stored_width(connection: Connection) -> SliceWidth:
    fixed = connection.execute(select(schema.meta.c.value).filter_by(key="fixed")).scalar_one()
    return SliceWidth.parse(fixed["slice"])


def read_events(connection: Connection, query: Select[Any], with_text: bool = True) -> list[Event]:
    if not (rows := connection.execute(query).all()):
        return []
    reader = _EventReader(connection, rows)
    return [reader.event(row, with_text) for row in rows]


class _EventReader:
    """Holds what the events of one query share."""

    def __init__(self, connection: Connection, rows: Sequence[Row[Any]]) -> None:
        words, self._connection = {row.word for row in rows}, connection
        meta = select(schema.meta).where(schema.meta.c.key.in_(["settings", "live"]))
        self._meta = {row.key: row.value for row in connection.execute(meta)}
        self._width = stored_width(connection)
        self._muting = Muting(connection)
        senses = connection.execute(select(schema.senses).where(schema.senses.c.word.in_(words)))
        self._senses = {(sense.word, sense.sense): sense for sense in senses}

    def event(self, row: Row[Any], with_text: bool) -> Event:
        sense, shown = self._senses.get((row.word, row.sense)), row.evidence
        refs = filter(None, [*shown.examples, *shown.old_examples, shown.first_use])
        uses = read_examples(self._connection, row.word, refs) if with_text else {}
        old_examples = [uses[ref] for ref in shown.old_examples if ref in uses]
        is_compared = with_text and (shown.old_examples or row.type == "new_sense")
        return Event(
            **{name: getattr(row, name) for name in _FROM_ROW},
            **{name: getattr(shown, name) for name in _FROM_EVIDENCE},
            **(self._old_sense(row) if row.type == "new_sense" else {}),
            word=None if row.word == BACKGROUND else row.word,
            time=self._width.start(row.slice),
            sense_name=sense.name if sense else None,
            merged_into=sense.merged_into if sense else None,
            muted=self._muting.covers(row),
            examples=[uses[ref] for ref in shown.examples if ref in uses],
            old_examples=old_examples,
            first_use=uses.get(shown.first_use),
            missing=self._why_missing() if is_compared and not old_examples else None,
        )

    def _old_sense(self, row: Row[Any]) -> dict[str, Any]:
        """The largest other sense, where the old examples come from or else just before."""
        fits, refs = schema.fits.c, row.evidence.old_examples
        before = fits.slice <= (refs[0][0] if refs else row.slice - 1)
        query = select(fits.shares).filter_by(word=row.word).where(before)
        shares = self._connection.scalar(query.order_by(fits.slice.desc()).limit(1)) or []
        if not (others := [share for share in shares if share.sense != row.sense]):
            return {}
        old = max(others, key=lambda share: share.share.value)
        sense = self._senses.get((row.word, old.sense))
        return {"old_keywords": old.keywords, "old_substitutes": sense.substitutes if sense else []}

    def _why_missing(self) -> str:
        if not self._meta.get("live"):
            return "The earlier uses' text was erased."
        retention = self._meta["settings"]["retention"]
        return f"The earlier uses' text was erased, on request or by --retention {retention}."
