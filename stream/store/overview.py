"""Sums up many words at once, in a number of queries that does not grow with them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import filterfalse
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, Table, func, select, true, tuple_

from wordtide.stream.store import schema
from wordtide.stream.store.curation import IN_A_MERGE
from wordtide.stream.store.events import IS_ANNOUNCED, Event, read_events
from wordtide.stream.store.facts import Share
from wordtide.stream.store.merging import merged_shares, merges_of
from wordtide.stream.store.muting import Muting
from wordtide.stream.store.summaries import Sense, WordSummary, merged_senses

WORDS, SLICES, FITS = schema.words, schema.slices, schema.fits
SENSES, EVENTS = schema.senses, schema.events
MERGED = SENSES.c.merged_into.is_not(None)


class Overview:
    """Reads the words whose rows meet the condition `which`."""

    def __init__(self, connection: Connection, which: ColumnElement[bool], window: int) -> None:
        self._connection, self._which, self._window = connection, which, window

    def summaries(self) -> list[WordSummary]:
        latest = (SLICES.c.word == WORDS.c.word) & (SLICES.c.slice == WORDS.c.closed)
        words = select(WORDS, SLICES.c.uses.label("latest_uses")).outerjoin(SLICES, latest)
        rows = self._connection.execute(words.where(self._which)).all()
        current = SENSES.c.tracked | (SENSES.c.slice > WORDS.c.closed - self._window) | IN_A_MERGE
        senses, detected = self.senses(current), self.detected()
        return [
            WordSummary(
                word=row.word,
                uses=row.uses,
                closed=row.closed,
                latest_uses=row.latest_uses or 0,
                enough_data=row.enough_data,
                sense_drift=row.sense_drift,
                polarity=row.polarity or row.open_polarity,
                polarity_drift=row.polarity_drift,
                probes=row.probes or {},
                failed_closes=row.failed_closes,
                senses=[s for s in senses.get(row.word, []) if s.tracked or s.detected],
                detected=detected[row.word],
                change=row.change,
                set_aside=row.set_aside,
                muted_until=row.muted_until,
            )
            for row in sorted(rows, key=lambda row: row.word)
        ]

    def summaries_of(self, slices: ColumnElement[bool]) -> list[WordSummary]:
        """With the figures of these slices alone."""
        uses, change = func.sum(SLICES.c.uses), func.max(SLICES.c.change)
        sums = self._of(SLICES, slices).with_only_columns(SLICES.c.word, uses, change)
        totals = {w: (int(n), c) for w, n, c in self._rows(sums.group_by(SLICES.c.word))}
        known = slices & SLICES.c.polarity.is_not(None)
        latest = {row.word: row for row in self._rows(self._newest(SLICES, known, "word"))}

        def narrowed(summary: WordSummary) -> WordSummary:
            uses, change = totals.get(summary.word, (0, None))
            names = "polarity", "sense_drift", "polarity_drift", "probes"
            last: dict[str, Any] = {
                name: getattr(latest.get(summary.word), name, None) for name in names
            }
            last["probes"] = last["probes"] or {}
            return replace(summary, uses=uses, change=change, **last)

        return list(map(narrowed, self.summaries()))

    def senses(self, *wanted: ColumnElement[bool]) -> dict[str, list[Sense]]:
        figures: list[Any] = [column for column in SENSES.c if column is not SENSES.c.examples]
        figures.append(IS_ANNOUNCED.label("announced"))
        rows = _by_word(self._rows(self._of(SENSES, *wanted).with_only_columns(*figures)))
        pending = FITS.c.word.in_(select(SENSES.c.word).where(MERGED & SENSES.c.tracked))
        recent = self._of(FITS, pending, FITS.c.slice > WORDS.c.closed - self._window)
        fits = _by_word(self._rows(recent.with_only_columns(*FITS.c["word", "assigned"])))
        return {
            word: merged_senses(some, (sense for fit in fits[word] for sense in fit.assigned))
            for word, some in rows.items()
        }

    def shares(self, slices: ColumnElement[bool], most: int) -> dict[str, dict[int, list[Share]]]:
        """By word and slice number, for up to `most` of these slices at even steps."""
        fits, number = self._of(FITS, slices), FITS.c.slice
        numbers = sorted(self._connection.scalars(fits.with_only_columns(number).distinct()))
        steps = np.linspace(0, len(numbers) - 1, min(most, len(numbers))).round().astype(int)
        chosen = fits.where(number.in_([numbers[step] for step in steps]))
        rows = self._rows(chosen.with_only_columns(*FITS.c["word", "slice", "shares"]))
        merged = _by_word(self._rows(self._of(SENSES, MERGED)))
        return {
            word: {
                row.slice: merged_shares(row.shares, merges_of(merged[word]))
                for row in sorted(some, key=lambda row: row.slice)
            }
            for word, some in _by_word(rows).items()
        }

    def detected(self) -> defaultdict[str, dict[str, int]]:
        """By word and type, when the latest event was detected, unless it is muted."""
        events = self._rows(self._newest(EVENTS, true(), "word", "type"))
        detected: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for event in filterfalse(Muting(self._connection).covers, events) if events else ():
            detected[event.word][event.type] = event.detected
        return detected

    def latest_events(self, slices: ColumnElement[bool]) -> dict[str, list[Event]]:
        """By word, the latest event of each type that was not marked wrong, without its text."""
        stands = slices & EVENTS.c.verdict.is_distinct_from("wrong")
        newest = self._newest(EVENTS, stands, "word", "type").order_by(EVENTS.c.sense)
        return _by_word(read_events(self._connection, newest, with_text=False))

    def _newest(self, table: Table, wanted: ColumnElement[bool], *keys: str) -> Select[Any]:
        """For each value of the keys, the rows of the latest slice."""
        last = self._of(table, wanted).with_only_columns(*table.c[keys], func.max(table.c.slice))
        newest = last.group_by(*table.c[keys]).correlate(None)
        return select(table).where(wanted, tuple_(*table.c[*keys, "slice"]).in_(newest))

    def _of(self, table: Table, *wanted: ColumnElement[bool]) -> Select[Any]:
        return select(table).join(WORDS, WORDS.c.word == table.c.word).where(self._which, *wanted)

    def _rows(self, query: Select[Any]) -> list[Any]:
        return list(self._connection.execute(query))


def _by_word(rows: Iterable[Any]) -> defaultdict[str, list[Any]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.word].append(row)
    return grouped
