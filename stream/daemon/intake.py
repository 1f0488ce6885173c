"""From raw records to a batch: their times, their uses, and why any were rejected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import structlog

from wordtide.models.arrays import Flags, Ints
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.daemon.skipping import FUTURE, Skipping
from wordtide.stream.daemon.status import Problems
from wordtide.stream.matching.identification import LanguageCheck
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import BACKGROUND, MEMORY, Rejected
from wordtide.stream.sources.decoder import RecordDecoder
from wordtide.stream.sources.framing import Framing
from wordtide.stream.sources.polls import UNDATED, Poll
from wordtide.stream.tracking.sampling import BackgroundPicker, clipped

# No time zone, however mistaken, dates a message this far ahead of the wall clock.
FURTHEST_AHEAD = 86_400 * 10**6

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Batch:
    """A poll without the text that nobody needs. The arrays have a row for each record."""

    partitions: Sequence[str]
    runs: list[tuple[str, int]]
    read_until: Mapping[str, int]
    at: int
    offsets: Ints
    stamps: Ints  # the records' own times, or UNDATED
    times: Ints  # UNDATED where the record was rejected
    matched: Flags
    uses: pl.DataFrame  # with background candidates, in order of `row`
    rejected: dict[int, Rejected]
    problems: Sequence[str] = ()  # those of the router that sent it

    def __len__(self) -> int:
        return len(self.offsets)

    def only(self, keep: Flags) -> "Batch":
        new_rows = np.cumsum(keep) - 1
        uses = self.uses.filter(keep[self.uses["row"].to_numpy()])
        stops = np.cumsum([length for _, length in self.runs], dtype=int)
        lengths = [int(part.sum()) for part in np.split(keep, stops)]
        return replace(
            self,
            runs=[
                (name, kept) for (name, _), kept in zip(self.runs, lengths, strict=False) if kept
            ],
            offsets=self.offsets[keep],
            stamps=self.stamps[keep],
            times=self.times[keep],
            matched=self.matched[keep],
            uses=uses.with_columns(row=new_rows[uses["row"].to_numpy()]),
            rejected={int(new_rows[row]): r for row, r in self.rejected.items() if keep[row]},
        )


class Intake:
    """`framing` is for a Kafka topic, whose records need not be JSON."""

    def __init__(self, settings: RunSettings, framing: Framing | None = None) -> None:
        self._decoder = RecordDecoder(settings.field_choice(), framing)
        self._language = settings.language
        sizes = {BACKGROUND: settings.background}
        sizes |= {MEMORY: settings.discover_memory} if settings.discover else {}
        self._pickers = {
            key: BackgroundPicker(settings.width, size, settings.seed)
            for key, size in sizes.items()
        }
        self._skipping, self._language_check = Skipping(), LanguageCheck(settings.language)
        self._matcher = Matcher(settings.watch, self._language)

    @property
    def problems(self) -> Problems:
        return {"messages": self._skipping.problem, "language": self._language_check.problem}

    def watch(self, words: Sequence[str]) -> None:
        self._matcher = Matcher(words, self._language)

    def digest(self, poll: Poll) -> Batch:
        decoded = self._decoder.decode(poll.values, poll.stamps)
        messages, rows = decoded.messages, np.asarray(decoded.rows, np.int64)
        if decoded.unrated:
            log.warning("ratings could not be read", messages=decoded.unrated)
        reasons = dict(decoded.rejected)
        if (future := messages["time"].to_numpy() > poll.at + FURTHEST_AHEAD).any():
            reasons |= dict.fromkeys(rows[future].tolist(), FUTURE)
            messages, rows = messages.filter(~future), rows[~future]
        self._skipping.observe(len(messages), reasons)
        self._language_check.observe(messages["text"])
        found = self._matcher.find(messages)
        times, matched = np.full(len(poll.values), UNDATED), np.zeros(len(poll.values), bool)
        times[rows] = messages["time"].to_numpy()
        matched[rows[found["row"].to_numpy()]] = True
        picked = (
            picker.pick(messages).with_columns(word=pl.lit(key))
            for key, picker in self._pickers.items()
        )
        uses = pl.concat([found, *picked], how="diagonal")
        uses = uses.with_columns(row=rows[uses["row"].to_numpy()]).sort("row", maintain_order=True)
        return Batch(
            poll.partitions,
            poll.runs,
            poll.read_until,
            poll.at,
            poll.offsets,
            np.full(len(times), UNDATED) if poll.stamps is None else poll.stamps,
            times,
            matched,
            clipped(uses.with_columns(pl.col("id").fill_null(_places(poll, uses["row"])))),
            _rejected(poll, reasons),
        )


def _places(poll: Poll, rows: pl.Series) -> pl.Series:
    """Names such as posts/3:1041, the partition and the offset."""
    stops = np.cumsum([length for _, length in poll.runs])
    names = pl.Series([name for name, _ in poll.runs], dtype=pl.String)
    runs = np.searchsorted(stops, rows.to_numpy(), side="right")
    return names.gather(runs) + ":" + pl.Series(poll.offsets[rows.to_numpy()]).cast(pl.String)


def _rejected(poll: Poll, reasons: Mapping[int, str]) -> dict[int, Rejected]:
    rows = sorted(reasons)
    places = _places(poll, pl.Series(rows, dtype=pl.Int64))
    return {
        row: Rejected(reasons[row], place, poll.values[row] or b"")
        for row, place in zip(rows, places, strict=True)
    }
