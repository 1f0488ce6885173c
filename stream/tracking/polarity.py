"""Follows one watched word's polarity, use by use and slice by slice."""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wordtide.models.arrays import Flags, Floats, Ints, State, nest, unnest
from wordtide.models.embeddings.vectors import WordVectors
from wordtide.models.polarity import lexicons, moments
from wordtide.models.polarity.copies import Copies
from wordtide.models.polarity.history import History, Turn
from wordtide.models.polarity.model import PolarityModel, rating_or_opinion
from wordtide.models.polarity.moments import WEIGHT
from wordtide.models.polarity.reader import Reader, Readings
from wordtide.models.polarity.shifts import voice_weights
from wordtide.models.polarity.tally import SCORES, Tally
from wordtide.stream.records import EventType, Interval, NewEvent, Use
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.polarity_inputs import Span

BLOCK = 1024  # uses read at once, so that their arrays stay in the processor's cache
BLOCKS_FOR_THREADS = 8
READING_THREADS = 2  # reading takes about twice as long as learning


@dataclass(frozen=True, slots=True)
class SlicePolarity:
    polarity: Interval | None
    drift: float | None
    probes: dict[str, float]
    events: list[NewEvent]


class Scored(NamedTuple):
    scores: Floats  # NaN where polarity has no basis
    originals: Flags  # False for a near-copy of an earlier use


@dataclass(frozen=True, slots=True)
class Mood:
    """One slice's sample of the whole stream. It is never stored."""

    texts: list[str]
    scores: Floats
    weights: Floats

    def without(self, spellings: Iterable[str]) -> Floats:
        """The moments of the other messages; a word that fills the stream is not its own mood."""
        found = np.zeros(len(self.texts), bool)
        for spelling in spellings:
            found |= np.array([_holds(text, spelling) for text in self.texts], bool)
        return moments.of(self.scores, self.weights * ~found)


def _holds(text: str, spelling: str) -> bool:
    return spelling in text and bool(re.search(rf"(?<![a-z]){re.escape(spelling)}", text))


def why_no_polarity(language: str, lexicon: bool, ratings: bool) -> str | None:
    """What to tell the user if polarity will be blank."""
    if language in lexicons.LANGUAGES or lexicon or ratings:
        return None
    return (
        f"Polarity is blank, because there is no lexicon for the language {language!r}. "
        "Give one with --lexicon, or name the messages' ratings with --rating-field."
    )


def ratings_of(uses: pl.DataFrame) -> Floats:
    """From -1 to 1, or NaN."""
    if (labels := uses.get_column("label", default=None)) is None:
        return np.full(len(uses), np.nan)
    ratings: Floats = labels.cast(pl.Float64).to_numpy().clip(-1, 1)
    return ratings


def sense_polarity(scores: Sequence[float] | Floats) -> Interval | None:
    """The mean of the scores of a sense's sampled uses, if any has one."""
    sums = moments.of(np.asarray(scores, float))
    return _interval(sums) if sums[WEIGHT] else None


class PolarityTracker:
    """`lexicon` extends VADER's, on its scale of -4 to 4. All `spellings` are hidden from it."""

    def __init__(
        self,
        word: str,
        resources: Resources,
        *,
        window: int,
        probes: Mapping[str, Sequence[Span]] = {},
        lexicon: Mapping[str, float] = {},
        spellings: Sequence[str] = (),
        state: State | None = None,
    ) -> None:
        reader = shared_reader(resources, lexicon)
        self._model = PolarityModel([word, *spellings], reader, unnest("model", state or {}))
        self._history = History(window, unnest("history", state or {}))
        self._copies = Copies(unnest("copies", state or {}))
        self._probes = {group: self._read(spans) for group, spans in probes.items() if spans}
        self._open = Tally(state["open"] if state else None)

    def learn(self, uses: pl.DataFrame, late: bool = False) -> Scored:
        """Score each use, then learn from it unless it is a near-copy.

        Neither near-copies nor late uses count towards the open slice.
        """
        ratings = ratings_of(uses)
        scores, originals = np.empty(len(uses)), np.empty(len(uses), bool)
        for block, readings in self._read_blocks(uses):
            leanings = rating_or_opinion(ratings[block], readings.valences)
            originals[block] = kept = self._copies.originals(readings.prints, leanings)
            scores[block], corrections = self._model.lesson(readings, ratings[block], kept)
            if not late:
                self._open.add(scores[block], ratings[block], corrections, kept)
        return Scored(scores, originals)

    def close(self, number: int, sample: Sequence[Use], mood: Mood | None) -> SlicePolarity:
        polarity = self.peek()
        means = {group: float(self._model.score(r).mean()) for group, r in self._probes.items()}
        probes = {group: mean for group, mean in means.items() if not np.isnan(mean)}
        self._copies = Copies()
        if polarity is None:
            return SlicePolarity(None, None, probes, [])
        self._remember(number, sample, mood)
        self._open = Tally()
        events = []
        if turn := self._history.turn():
            mood_change = round(turn.shift.mood_change, 3)
            events = [shift_event("polarity_shift", turn, number, mood_change=mood_change)]
        return SlicePolarity(polarity, self._history.drift(), probes, events)

    def peek(self) -> Interval | None:
        """The open slice's polarity so far."""
        ends = self._open.interval()
        return Interval(*ends) if ends else None

    def score(self, spans: Sequence[Span]) -> Floats:
        """Score uses without learning from them."""
        return self._model.score(self._read(spans))

    def state(self) -> State:
        parts = nest("model", self._model.state()) | nest("history", self._history.state())
        return {"open": self._open.sums.copy(), **parts, **nest("copies", self._copies.state())}

    def _read(self, spans: Sequence[Span]) -> Readings:
        places: Ints = np.array([span[1:] for span in spans], np.int32).reshape(-1, 2)
        return self._model.read([span[0] for span in spans], places[:, 0], places[:, 1])

    def _read_blocks(self, uses: pl.DataFrame) -> Iterator[tuple[slice, Readings]]:
        """Reading depends on nothing that is learned, so other threads can do it ahead."""
        texts, starts, ends = uses["text"], uses["start"].to_numpy(), uses["end"].to_numpy()

        def read(first: int) -> tuple[slice, Readings]:
            block, some = slice(first, first + BLOCK), texts.slice(first, BLOCK).to_list()
            return block, self._model.read(some, starts[block], ends[block])

        firsts = range(0, len(uses), BLOCK)
        if len(firsts) < BLOCKS_FOR_THREADS:
            yield from map(read, firsts)
        else:
            with ThreadPoolExecutor(READING_THREADS) as pool:
                yield from pool.map(read, firsts)

    def _remember(self, number: int, sample: Sequence[Use], mood: Mood | None) -> None:
        """Shifts are judged on ratings or the reader's opinions, which learning cannot move."""
        readings = self._read([(use.text, use.start, use.end) for use in sample])
        weights = voice_weights(readings.vectors, [use.author for use in sample])
        opinions = self._open.ratings_or(readings.opinions, weights)
        spellings = {use.text[use.start : use.end].lower() for use in sample}
        others = mood.without(spellings) if mood else np.zeros(3)
        sampled = weights * [use.polarity for use in sample]
        self._history.add(number, self._open.sums[SCORES], opinions, others, sampled)


def shift_event(type: EventType, turn: Turn, number: int, **details: Any) -> NewEvent:
    direction = "positive" if turn.shift.change > 0 else "negative"
    return NewEvent(
        type,
        sense=None,
        examples=turn.examples,
        old_examples=turn.old_examples,
        before=_interval(turn.before),
        now=_interval(turn.now),
        details={"direction": direction, "slices": number - turn.since + 1, **details},
    )


def _interval(sums: Floats) -> Interval:
    return Interval(*moments.interval(sums))


_building = threading.Lock()


def load_reader(resources: Resources, lexicon: Mapping[str, float]) -> None:
    """Do now what the first use would otherwise wait for."""
    shared_reader(resources, lexicon).read_whole(["good"])


def shared_reader(resources: Resources, lexicon: Mapping[str, float]) -> Reader:
    """The default vectors are English, and would misread any other language."""
    language = resources.language
    vectors = resources.vectors if language == "en" or resources.has_own_vectors else None
    with _building:
        return _reader(vectors, tuple(sorted(lexicon.items())), language)


@lru_cache(maxsize=4)
def _reader(
    vectors: WordVectors | None, lexicon: tuple[tuple[str, float], ...], language: str
) -> Reader:
    return Reader(vectors, dict(lexicon), language)
