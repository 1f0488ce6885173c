"""Arrange what the store knows into what the pages draw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from wordtide.stream.outputs.wording import Calendar
from wordtide.stream.records import Interval
from wordtide.stream.slices import iso
from wordtide.stream.store.groups import Group
from wordtide.stream.store.views import Share, SliceSummary, Views, WordSummary
from wordtide.stream.web.charts import Curve, Layer, Timeline
from wordtide.stream.web.sentences import about_word

Key = TypeVar("Key")
Value = TypeVar("Value")

SPARK_SLICES = 40


@dataclass(frozen=True, slots=True)
class WordRow:
    summary: WordSummary
    has_alert: bool
    sentence: str
    layers: list[Layer]


@dataclass(frozen=True, slots=True)
class WordList:
    rows: list[WordRow]
    numbers: list[int]  # of the slices that the rows' small charts set side by side

    @property
    def summaries(self) -> list[WordSummary]:
        return [row.summary for row in self.rows]


@dataclass(frozen=True, slots=True)
class SliceCharts:
    timeline: Timeline
    slices: dict[int, tuple[str, str, int, bool]]  # by x: name, start, uses, and whether closed
    layers: list[Layer]
    shares: dict[int, Curve]  # by sense
    polarity: Curve
    sense_polarities: dict[int, Curve]
    probes: dict[str, Curve]  # by group
    uses: str
    most_uses: int


def word_list(views: Views, calendar: Calendar) -> WordList:
    """Words with an alert come first, and then those that changed most."""
    all_shares, all_events = views.shares(SPARK_SLICES), views.latest_events()
    numbers = sorted({number for shares in all_shares.values() for number in shares})
    places, timeline = {n: place for place, n in enumerate(numbers)}, Timeline(0, len(numbers) - 1)
    rows = []
    for word in views.overview():
        shares, events = all_shares.get(word.word, {}), all_events.get(word.word, [])
        layers = timeline.stack(_share_values({places[n]: some for n, some in shares.items()}))
        has_alert = any(not event.muted for event in events)
        rows.append(WordRow(word, has_alert, about_word(word, events, shares, calendar), layers))
    rows.sort(key=lambda row: (not row.has_alert, -(row.summary.change or 0), not row.layers))
    return WordList(rows, numbers)


def slice_charts(slices: Sequence[SliceSummary], calendar: Calendar) -> SliceCharts | None:
    """For a word or the whole stream. None if there is nothing to draw."""
    if not any(one.uses for one in slices):
        return None
    timeline = Timeline(slices[0].number, slices[-1].number)
    shares = [(one.number, share) for one in slices for share in one.shares]
    probes = [(group, one.number, score) for one in slices for group, score in one.probes.items()]
    return SliceCharts(
        timeline=timeline,
        slices={
            timeline.x(s.number): (calendar.slice(s.number), iso(s.time), s.uses, s.closed)
            for s in slices
        },
        layers=timeline.stack(_share_values({one.number: one.shares for one in slices})),
        shares=_curves(timeline, ((s.sense, number, s.share) for number, s in shares)),
        polarity=timeline.curve({one.number: one.polarity for one in slices if one.polarity}),
        sense_polarities=_curves(timeline, ((s.sense, number, s.polarity) for number, s in shares)),
        probes={
            group: Curve(timeline.line(scores), "", max(map(abs, scores.values())))
            for group, scores in _series(probes).items()
        },
        uses=timeline.bars({one.number: one.uses for one in slices}),
        most_uses=max(one.uses for one in slices),
    )


def group_curves(groups: Iterable[Group], timeline: Timeline) -> list[tuple[Group, Curve]]:
    """Each group with its polarity over time."""
    return [
        (group, timeline.curve({one.number: one.polarity for one in group.slices if one.polarity}))
        for group in groups
    ]


def _series(points: Iterable[tuple[Key, int, Value | None]]) -> dict[Key, dict[int, Value]]:
    """Group values by their series, then by slice."""
    series: dict[Key, dict[int, Value]] = defaultdict(dict)
    for key, number, value in points:
        if value is not None:
            series[key][number] = value
    return dict(series)


def _curves(
    timeline: Timeline, points: Iterable[tuple[int, int, Interval | None]]
) -> dict[int, Curve]:
    return {sense: timeline.curve(series) for sense, series in sorted(_series(points).items())}


def _share_values(slices: Mapping[int, Sequence[Share]]) -> dict[int, dict[int, float]]:
    """A sense is at zero in the fitted slices on either side of its own, so layers meet."""
    series = _series((s.sense, n, s.share.value) for n, shares in slices.items() for s in shares)
    for sense, values in series.items():
        sides = {n + step: 0.0 for n in values for step in (-1, 1) if slices.get(n + step)}
        series[sense] = dict(sorted((sides | values).items()))
    return series
