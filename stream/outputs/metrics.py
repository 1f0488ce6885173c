"""Prometheus metrics, built at each scrape so that retired words and senses vanish."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from prometheus_client import Counter, Histogram, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from wordtide.stream.errors import StateError
from wordtide.stream.records import BACKGROUND, Interval, wall_clock
from wordtide.stream.store import schema
from wordtide.stream.store.discoveries import count_discoveries
from wordtide.stream.store.views import Counts, Sense, Views, WordSummary

MOST_SENSES = 8  # of one word; this bounds the number of series
STAGES = ("confirmed", "candidate", "faded")

# Each gauge's help, and its labels after `word`.
WORD_GAUGES = {
    "senses": ("Confirmed senses.",),
    "change": ("The largest lasting difference in the word's meaning, 0 to 1.",),
    "sense_drift": ("The latest slice's senses against the window's older part, 0 to 1.",),
    "sense_share": ("A sense's share of the latest slice with uses.", "sense"),
    "sense_polarity": ("A sense's polarity, -1 to 1.", "sense"),
    "sense_detected_timestamp_seconds": ("When a sense was confirmed.", "sense"),
    "sense_info": (
        "What a sense is.",
        "sense",
        "name",
        "keywords",
        "stage",
        "muted",
        "emerged",
        "substitutes",
        "kind",
    ),
    "polarity": ("Mean polarity in the latest slice with uses, -1 to 1.",),
    "polarity_drift": ("How far polarity has moved from the window's older part.",),
    "probe_polarity": ("Mean polarity of a group of probe sentences, -1 to 1.", "group"),
    "polarity_shift_timestamp_seconds": ("When the latest polarity shift was detected.",),
    "new_word_timestamp_seconds": ("When the word was found to have come into use.",),
    "failed_refits": ("Refits that have failed in a row; absent while there are none.",),
    "set_aside": ("1 if the word's stored model cannot be used; otherwise absent.",),
}
STREAM_GAUGES = {
    "stream_polarity": "Mean polarity of all messages in the latest slice, -1 to 1.",
    "mood_shift_timestamp_seconds": "When the latest shift of the whole stream was detected.",
}

Reading = tuple[str, list[str], float | None]  # a gauge, its labels after `word`, and its value


def word_gauges(readings: Iterable[tuple[str, Reading, float | None]]) -> list[Metric]:
    """Gather readings, each between its word and its timestamp, into families."""
    gauges = {
        name: GaugeMetricFamily(f"wordtide_{name}", text, labels=["word", *labels])
        for name, (text, *labels) in WORD_GAUGES.items()
    }
    for word, (name, labels, value), timestamp in readings:
        if value is not None:
            gauges[name].add_metric([word, *labels], value, timestamp)
    return [gauge for gauge in gauges.values() if gauge.samples]


def estimate(interval: Interval | None) -> float | None:
    return interval.value if interval else None


class ServiceMetrics:
    """Figures about one process. The daemon assigns them; a scrape reads them on another thread."""

    def __init__(self, public_url: str | None = None) -> None:
        # Absent unless this process does the counting: a zero would look like a reset to rate().
        self.messages: Counts | None = None
        self.waiting_uses: int | None = None
        self.closes_pending: int | None = None
        self.close_load: float | None = None
        self.problems: Mapping[str, bool] = {}  # by part
        self.read_until = 0  # all that was written before this wall time is read and judged
        self.lag_messages: int | None = None  # unread in the source, if it can tell
        self.lag_seconds: float | None = None  # age of the newest message read
        self.checkpoint_at = time.time()  # the last commit, or poll that left nothing to commit
        self.source_up = True
        self.owns: Callable[[str], bool] = lambda word: True  # workers export only their own words
        self.deliveries_pending: Mapping[str, int] = {}  # by target
        self.delivery_failures = Counter(
            "wordtide_delivery_failures", "Failed webhook attempts.", ["target"], registry=None
        )
        self.refit_seconds = Histogram(
            "wordtide_refit_duration_seconds",
            "Time taken to close a slice.",
            buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000),
            registry=None,
        )
        self.pause_seconds = Histogram(
            "wordtide_read_pause_seconds",
            "Time from taking one batch of messages to being ready for the next.",
            buckets=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.5, 2, 3, 5, 10, 30, 100),
            registry=None,
        )
        self._build = {"version": version("wordtide"), "public_url": (public_url or "").rstrip("/")}

    def collect(self) -> Iterator[Metric]:
        if counts := self.messages:
            yield from _message_counters(counts)
        yield from self._progress()
        yield from self.refit_seconds.collect()
        yield from self.pause_seconds.collect()
        yield from self.delivery_failures.collect()
        text = "Alerts waiting for a webhook."
        yield _labelled("deliveries_pending", text, "target", self.deliveries_pending)
        text = "Whether a part has a problem, which the overview and the log describe."
        yield _labelled("problem", text, "part", self.problems)
        build = GaugeMetricFamily("wordtide_build_info", "This process.", labels=list(self._build))
        build.add_metric(list(self._build.values()), 1)
        yield build

    def _progress(self) -> Iterator[Metric]:
        age = time.time() - self.checkpoint_at
        for name, text, value in (
            ("lag_messages", "Messages not yet read from the source.", self.lag_messages),
            ("lag_seconds", "Age of the newest message read.", self.lag_seconds),
            ("checkpoint_age_seconds", "Time since all work was last known to be saved.", age),
            ("waiting_uses", "Uses that wait for their slice to open.", self.waiting_uses),
            ("closes_pending", "Closes of one word's slice that remain.", self.closes_pending),
            ("close_load", "The part of a slice's length that its closes take.", self.close_load),
            ("source_up", "Whether the source can be reached.", self.source_up),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"wordtide_{name}", text, value)


class WordCollector:
    """The stored figures of the words that this process owns."""

    def __init__(self, views: Views, owns: Callable[[str], bool]) -> None:
        self._views, self._owns = views, owns

    def collect(self) -> Iterator[Metric]:
        try:
            families = [*self._stream_gauges(), *word_gauges(self._readings())]
        except StateError:
            families = None  # the service's own figures matter most just now, so do not fail
        is_up = families is not None
        yield GaugeMetricFamily("wordtide_state_up", "Whether state can be read.", is_up)
        yield from families or ()

    def _stream_gauges(self) -> Iterator[Metric]:
        if not self._owns(BACKGROUND):
            return
        if counts := dict(count_discoveries(self._views.store)):
            yield _labelled("discovered_words", "Discovered words that are listed.", "kind", counts)
        polarity, shifted = self._views.mood()
        for name, value in zip(
            STREAM_GAUGES, (estimate(polarity), shifted and shifted / 1e6), strict=True
        ):
            if value is not None:
                yield GaugeMetricFamily(f"wordtide_{name}", STREAM_GAUGES[name], value)

    def _readings(self) -> Iterator[tuple[str, Reading, None]]:
        kinds: dict[str, dict[int, str]] = defaultdict(dict)
        for event in self._views.store.rows(schema.events, type="new_sense"):
            kinds[event.word][event.sense] = event.evidence.kind or ""
        for word in self._views.overview():
            if self._owns(word.word):
                yield from (
                    (word.word, one, None) for one in _word_readings(word, kinds[word.word])
                )


def _labelled(name: str, text: str, label: str, values: Mapping[Any, float]) -> Metric:
    gauge = GaugeMetricFamily(f"wordtide_{name}", text, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _message_counters(counts: Counts) -> Iterator[Metric]:
    for name, text, value in (
        ("messages", "Messages read: used, unmatched and skipped.", counts.read),
        ("messages_used", "Messages with a watched word.", counts.used),
        ("messages_unmatched", "Messages with no watched word.", counts.unmatched),
    ):
        yield CounterMetricFamily(f"wordtide_{name}", text, value)
    skipped = CounterMetricFamily(
        "wordtide_messages_skipped", "Messages not used.", labels=["reason"]
    )
    for reason, count in counts.skipped.items():
        skipped.add_metric([reason], count)
    yield skipped


def _word_readings(word: WordSummary, kinds: Mapping[int, str]) -> Iterator[Reading]:
    yield "senses", [], sum(sense.stage == "confirmed" for sense in word.senses)
    yield "change", [], word.change
    yield "set_aside", [], 1 if word.set_aside else None
    yield "sense_drift", [], word.sense_drift
    yield "polarity", [], estimate(word.polarity)
    yield "polarity_drift", [], word.polarity_drift
    yield "failed_refits", [], word.failed_closes or None
    for group, score in word.probes.items():
        yield "probe_polarity", [group], score
    for kind in ("polarity_shift", "new_word"):
        if kind in word.detected:
            yield f"{kind}_timestamp_seconds", [], word.detected[kind] / 1e6
    ranked = sorted(word.senses, key=lambda sense: (STAGES.index(sense.stage), -sense.id))
    is_muted = (word.muted_until or 0) > wall_clock()
    for sense in ranked[:MOST_SENSES]:
        yield from _sense_readings(sense, kinds.get(sense.id, ""), is_muted or sense.muted)


def _sense_readings(sense: Sense, kind: str, muted: bool) -> Iterator[Reading]:
    number, flags = str(sense.id), (str(flag).lower() for flag in (muted, sense.announced))
    keywords, like = (", ".join(words[:5]) for words in (sense.keywords, sense.substitutes))
    yield "sense_info", [number, sense.name or "", keywords, sense.stage, *flags, like, kind], 1
    if sense.tracked:
        yield "sense_share", [number], estimate(sense.share)
        yield "sense_polarity", [number], estimate(sense.polarity)
    if sense.detected is not None:
        yield "sense_detected_timestamp_seconds", [number], sense.detected / 1e6
