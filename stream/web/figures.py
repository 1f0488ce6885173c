"""Arrange what the store knows into what the pages draw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from wordtide.stream.records import Interval
from wordtide.stream.store.views import Share, Views, WordHistory, WordSummary
from wordtide.stream.web.charts import Curve, Layer, Timeline

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class OverviewRow:
    summary: WordSummary
    drift: float | None  # the larger of the two drifts
    drifting: str
    layers: list[Layer]


@dataclass(frozen=True, slots=True)
class WordCharts:
    timeline: Timeline
    layers: list[Layer]
    shares: dict[int, Curve]  # by sense
    polarity: Curve
    sense_polarities: dict[int, Curve]
    probes: dict[str, Curve]  # by group
    uses: str


def overview_rows(views: Views) -> tuple[Timeline, list[OverviewRow]]:
    """The words, most drift first, and the timeline that their small charts share."""
    recent = views.shares(10**6)
    numbers = {number for shares in recent.values() for number in shares} or {0}
    timeline = Timeline(min(numbers), max(numbers))
    rows = []
    for word in views.overview():
        drifts = {"senses": word.sense_drift, "polarity": word.polarity_drift}
        known = {kind: abs(drift) for kind, drift in drifts.items() if drift is not None}
        kind = max(known, key=known.__getitem__, default="")
        layers = timeline.stack(_share_values(recent.get(word.word, {})))
        rows.append(OverviewRow(word, known.get(kind) if word.enough_data else None, kind, layers))
    rows.sort(key=lambda row: (row.drift is None, -(row.drift or 0), not row.summary.enough_data))
    return timeline, rows


def word_charts(history: WordHistory) -> WordCharts | None:
    """None for a word that has never been used."""
    slices = history.slices
    if not any(one.uses for one in slices):
        return None
    timeline = Timeline(slices[0].number, slices[-1].number)
    shares = [(one.number, share) for one in slices for share in one.shares]
    probes = [(group, one.number, score) for one in slices for group, score in one.probes.items()]
    return WordCharts(
        timeline=timeline,
        layers=timeline.stack(_share_values({one.number: one.shares for one in slices})),
        shares=_curves(timeline, ((s.sense, number, s.share) for number, s in shares)),
        polarity=timeline.curve({one.number: one.polarity for one in slices if one.polarity}),
        sense_polarities=_curves(timeline, ((s.sense, number, s.polarity) for number, s in shares)),
        probes={
            group: Curve(timeline.line(scores), "", max(map(abs, scores.values())))
            for group, scores in _series(probes).items()
        },
        uses=timeline.bars({one.number: one.uses for one in slices}),
    )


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
