"""What pages, metrics and exports read. Safe from any thread, and beside a running daemon."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import Any, Self

import polars as pl
from sqlalchemy import ColumnElement, Connection, Row, Select, Table, func, null, select

from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.records import BACKGROUND, Interval
from wordtide.stream.slices import SliceWidth
from wordtide.stream.store import schema
from wordtide.stream.store.concordance import read_citations, read_sampled_uses, with_text
from wordtide.stream.store.events import Event, Example, read_events, read_examples
from wordtide.stream.store.facts import Counts, Share
from wordtide.stream.store.merging import Merges, merged_shares, merges_of
from wordtide.stream.store.overview import Overview
from wordtide.stream.store.period import ALWAYS, Period
from wordtide.stream.store.store import Store
from wordtide.stream.store.summaries import Sense, SliceSummary, WordHistory, WordSummary

__all__ = [
    "Counts",
    "Event",
    "Example",
    "Period",
    "Sense",
    "Share",
    "SliceSummary",
    "Views",
    "WordHistory",
    "WordSummary",
]

WORDS, SLICES, FITS, EVENTS = schema.words, schema.slices, schema.fits, schema.events


class Views:
    """All but `counts`, `words` and `mood` keep to the period."""

    def __init__(self, store: Store, period: Period = ALWAYS) -> None:
        fixed = store.meta("fixed")
        if fixed is None:
            raise StateError(f"the state in {store.database.name} is still empty")
        self.store, self.period = store, period
        self.width = SliceWidth.parse(fixed["slice"])
        self.window: int = fixed["window"]
        self.language: str | None = fixed.get("language")
        self._reading = store.database.reading

    def during(self, period: Period) -> Self:
        views = copy(self)
        views.period = period
        return views

    def counts(self) -> Counts:
        """The messages read, over all positions."""
        return sum((row.counts for row in self.store.rows(schema.positions)), Counts())

    def words(self) -> list[str]:
        return sorted(row.word for row in self.store.rows(WORDS, watched=True))

    def require(self, word: str) -> str:
        """The word, if it is watched."""
        if word not in (watched := self.words()):
            raise SettingsError(f"{word!r} is not watched; these are: {', '.join(watched[:30])}")
        return word

    def overview(self) -> list[WordSummary]:
        with self._reading() as connection:
            return self._summaries(Overview(connection, WORDS.c.watched, self.window))

    def shares(self, most: int) -> dict[str, dict[int, list[Share]]]:
        """For every watched word, the shares of up to `most` slices at even steps, by number."""
        with self._reading() as connection:
            overview = Overview(connection, WORDS.c.watched, self.window)
            return overview.shares(self._in_period(FITS), most)

    def history(self, word: str) -> WordHistory | None:
        """All that is stored about a word, or None if it is not watched."""
        with self._reading() as connection:
            overview = Overview(connection, WORDS.c.watched & (WORDS.c.word == word), self.window)
            if not (summaries := self._summaries(overview)):
                return None
            senses = overview.senses().get(word, [])
            rows = connection.execute(select(schema.senses).filter_by(word=word)).all()
            slices = self._slices(connection, word, merges_of(rows))
            refs = {row.sense: row.examples for row in rows}
            uses = read_examples(connection, word, (r for some in refs.values() for r in some))
        shown = {share.sense for one in slices for share in one.shares}
        kept = [sense for sense in senses if sense.tracked or sense.id in shown]
        examples = {s.id: [uses[ref] for ref in refs[s.id] if ref in uses] for s in kept}
        return WordHistory(summaries[0], kept, slices, examples)

    def stream(self) -> list[SliceSummary]:
        """The whole stream's slices: `uses` is its volume, and `polarity` its mood."""
        with self._reading() as connection:
            return self._slices(connection, BACKGROUND, {})

    def mood(self) -> tuple[Interval | None, int | None]:
        """The stream's latest polarity, and when its latest shift was detected."""
        known = select(SLICES.c.polarity).filter_by(word=BACKGROUND)
        known = known.where(SLICES.c.polarity.is_not(None)).order_by(SLICES.c.slice.desc())
        with self._reading() as connection:
            polarity = connection.scalar(known.limit(1))
        shifts = self.during(ALWAYS).events(BACKGROUND, limit=1)
        return polarity, next((shift.detected for shift in shifts if not shift.muted), None)

    def events(
        self, word: str | None = None, limit: int | None = None, offset: int = 0, **equal: Any
    ) -> list[Event]:
        """Newest first. `equal` chooses by `id`, `type` or `verdict`."""
        order = EVENTS.c.slice.desc(), *EVENTS.c["word", "type", "sense"]
        query = self._events(word, equal).order_by(*order).limit(limit).offset(offset)
        with self._reading() as connection:
            return read_events(connection, query)

    def latest_events(self) -> dict[str, list[Event]]:
        """For every watched word, the latest event of each type, without examples."""
        with self._reading() as connection:
            overview = Overview(connection, WORDS.c.watched, self.window)
            return overview.latest_events(self._in_period(EVENTS))

    def seeds(self, word: str) -> Sequence[Row[Any]]:
        return self.store.rows(schema.seeds, word=word)

    def verdicts(self, word: str | None = None, **equal: Any) -> dict[str | None, int]:
        """How many of those events have each verdict, or none."""
        query = self._events(word, equal).with_only_columns(EVENTS.c.verdict, func.count())
        with self._reading() as connection:
            return dict(connection.execute(query.group_by(EVENTS.c.verdict)).all())

    def concordance(
        self,
        word: str,
        sense: int | None = None,
        limit: int = 100,
        offset: int = 0,
        spread: bool = False,
    ) -> tuple[list[Example], int]:
        """Sampled uses, newest first, and how many there are in all.

        With `spread`, the `limit` uses are taken at even steps from all that match.
        """
        with self._reading() as connection:
            uses = read_sampled_uses(connection, word, self.period, sense).reverse()
            if spread and len(uses) > limit:
                chosen = uses[[step * len(uses) // limit for step in range(limit)]]
            else:
                chosen = uses[offset : offset + limit]
            return with_text(connection, word, chosen), len(uses)

    def sampled_uses(self, word: str) -> pl.DataFrame:
        """A word's stored sample, oldest first and without its text."""
        with self._reading() as connection:
            return read_sampled_uses(connection, word, self.period)

    def citations(self, word: str, sense: int | None = None) -> pl.DataFrame:
        """A word's stored sample, oldest first, with its text, sense names and kept columns."""
        with self._reading() as connection:
            return read_citations(connection, word, self.period, sense)

    def _in_period(self, table: Table) -> ColumnElement[bool]:
        return self.period.has_slice(table.c.slice, self.width)

    def _summaries(self, overview: Overview) -> list[WordSummary]:
        if self.period:
            return overview.summaries_of(self._in_period(SLICES))
        return overview.summaries()

    def _events(self, word: str | None, equal: dict[str, Any]) -> Select[Any]:
        watched = EVENTS.c.word.in_(select(WORDS.c.word).where(WORDS.c.watched))
        shown = watched | EVENTS.c.discovered | (EVENTS.c.word == BACKGROUND)
        query = select(EVENTS).where(shown, self._in_period(EVENTS))
        return query.filter_by(**equal if word is None else {"word": word, **equal})

    def _slices(self, connection: Connection, word: str, merges: Merges) -> list[SliceSummary]:
        def read(table: Table, *columns: Any) -> dict[int, Any]:
            query = select(*columns or table.c).where(table.c.word == word, self._in_period(table))
            return {row.slice: row for row in connection.execute(query)}

        own = connection.execute(select(WORDS).filter_by(word=word)).first()
        last = own.closed if own else None
        rows = read(SLICES)
        fits = read(FITS, FITS.c.slice, FITS.c.shares, FITS.c.assigned if merges else null())
        shares = {n: merged_shares(some, merges, senses) for n, some, senses in fits.values()}

        def summary(number: int) -> SliceSummary:
            time, closed = self.width.start(number), last is not None and number <= last
            if (row := rows.get(number)) is None:
                return SliceSummary(number, time, closed)
            polarity = own.open_polarity if own and number - 1 == last else row.polarity
            figures = row.sense_drift, row.polarity_drift, row.probes or {}, shares.get(number, [])
            return SliceSummary(number, time, closed, row.uses, polarity, *figures, row.change)

        return [summary(number) for number in _with_short_gaps(sorted(rows), self.window)]


def _with_short_gaps(numbers: list[int], longest: int) -> list[int]:
    """Empty slices are listed too, but one stray date must not add thousands."""
    gaps = (range(a + 1, b) for a, b in pairwise(numbers) if b - a - 1 <= longest)
    return sorted({*numbers, *(number for gap in gaps for number in gap)})
