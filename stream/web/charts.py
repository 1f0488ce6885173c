"""The geometry of charts, as SVG path data.

A slice is two units wide, with its point in the middle, and y is in thousandths. The browser
stretches that to any screen, and the page's script reads figures back from the same points.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

from wordtide.stream.records import Interval

MOST_TICKS = 6

Point = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Curve:
    """An estimate over time, and the band of its interval."""

    line: str
    band: str
    reach: float  # the estimate's greatest distance from zero


@dataclass(frozen=True, slots=True)
class Layer:
    """One sense in a stack of shares."""

    sense: int
    area: str
    label_at: tuple[float, float] | None  # in percent from the top left, if a label fits


class Timeline:
    """The slices from `first` to `last`. Whatever is drawn breaks at slices with no value."""

    def __init__(self, first: int, last: int) -> None:
        self.first, self.last, self.count = first, last, last - first + 1
        self.span = 2 * self.count

    def x(self, number: int) -> int:
        return 2 * (number - self.first) + 1

    def percent(self, number: int) -> float:
        return round(100 * self.x(number) / self.span, 2)

    def ticks(self) -> range:
        step = -(-self.count // MOST_TICKS)
        return range(self.first + step // 2, self.last + 1 - (step - 1) // 2, step)

    def line(self, values: Mapping[int, float]) -> str:
        return "".join(map(_path, self._runs(values)))

    def area(self, low: Mapping[int, float], high: Mapping[int, float]) -> str:
        edges = zip(self._runs(high), self._runs(low), strict=True)
        return "".join(f"{_path(top + bottom[::-1])}Z" for top, bottom in edges)

    def curve(self, intervals: Mapping[int, Interval]) -> Curve:
        values = {number: interval.value for number, interval in intervals.items()}
        low = {number: interval.low for number, interval in intervals.items()}
        high = {number: interval.high for number, interval in intervals.items()}
        reach = max(map(abs, values.values()), default=0)
        return Curve(self.line(values), self.area(low, high), reach)

    def bars(self, counts: Mapping[int, int]) -> str:
        """Scaled so that the tallest reaches 1000."""
        most = max(counts.values(), default=0)
        return "".join(
            f"M{self.x(number) - 0.85:.2f} 0v{-(-1000 * count // most)}h1.7V0"
            for number, count in counts.items()
            if count
        )

    def stack(self, shares: Mapping[int, Mapping[int, float]]) -> list[Layer]:
        """Pile up each sense's share by slice, the oldest sense lowest."""
        floor: dict[int, float] = {}
        layers = []
        for sense in sorted(shares):
            low = {number: floor.get(number, 0.0) for number in shares[sense]}
            high = {number: low[number] + share for number, share in shares[sense].items()}
            layers.append(Layer(sense, self.area(low, high), self._label_at(low, high)))
            floor |= high
        return layers

    def _label_at(
        self, low: Mapping[int, float], high: Mapping[int, float]
    ) -> tuple[float, float] | None:
        """The middle of the layer's thickest stretch, leaning towards the layer's centre."""
        margin = self.count // 40
        near = range(-margin, margin + 1, max(margin // 2, 1))

        def room(number: int) -> float:
            ceiling = min(high.get(number + step, 0) for step in near)
            return ceiling - max(low.get(number + step, 1) for step in near)

        numbers = list(low)[:: margin + 1]
        centre = numbers[len(numbers) // 2]
        best = max(numbers, key=lambda number: room(number) - abs(number - centre) / self.span)
        middle = round(100 - 50 * (low[best] + high[best]), 1)
        return (self.percent(best), middle) if room(best) > 0.1 else None

    def _runs(self, values: Mapping[int, float]) -> Iterable[list[Point]]:
        """Unbroken stretches, each drawn out to its slices' edges so that a lone slice shows."""
        for _, run in groupby(enumerate(values.items()), lambda item: item[1][0] - item[0]):
            points = [(self.x(number), round(1000 * value)) for _, (number, value) in run]
            (left, first), (right, last) = points[0], points[-1]
            yield [(left - 1, first), *points, (right + 1, last)]


def axis_limit(curves: Iterable[Curve]) -> int:
    """The round end of an axis, in hundredths, that leaves room above the values."""
    most = max((curve.reach for curve in curves), default=1)
    return next((limit for limit in (20, 50) if 125 * most <= limit), 100)


def meter(interval: Interval, is_share: bool) -> list[str]:
    """Where an interval's low end, estimate and high end lie along the whole scale."""
    ends = interval.low, interval.value, interval.high
    return [f"{end if is_share else (end + 1) / 2:.1%}" for end in ends]


def _path(points: list[Point]) -> str:
    return "M" + " ".join([f"{x} {y}" for x, y in points])
