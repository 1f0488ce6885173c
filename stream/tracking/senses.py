"""The senses of one watched word: from each slice's sample to shares, change and events."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from wordtide.models.arrays import Ints, State, nest, unnest
from wordtide.models.senses import DEFAULT_FALSE_ALERTS
from wordtide.models.senses.births import Birth
from wordtide.models.senses.change import sense_drift
from wordtide.models.senses.copies import first_copies, repeats
from wordtide.models.senses.labelling import looks_like_name, telling_substitutes
from wordtide.models.senses.model import Refit, SenseModel
from wordtide.models.senses.scan.posterior import Posterior
from wordtide.models.senses.seeding import add_seed
from wordtide.models.senses.upgrade import is_format_1, upgraded
from wordtide.models.senses.usage import Usage, unpack
from wordtide.stream.records import (
    EventType,
    FittedSense,
    Interval,
    NewEvent,
    SenseFit,
    SenseKind,
    Use,
    UseRef,
)
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.reading import Reading, UseReader

EXAMPLES, KEYWORDS, SUBSTITUTES = 6, 10, 5
CLASSIFIED_AT_ONCE = 1000


class SenseTracker:
    """`stored` gives the sampled uses whose text remains. Only state of format 1 reads it."""

    def __init__(
        self,
        word: str,
        resources: Resources,
        *,
        window: int,
        false_alerts: float = DEFAULT_FALSE_ALERTS,
        seed: int = 0,
        embeddings: bool = True,
        state: State | None = None,
        stored: Callable[[], Mapping[UseRef, Use]] = dict,
    ) -> None:
        self._word, self._window, self._seed = word, window, seed
        self._reader = UseReader(word, resources, embeddings)
        # Slice and place of each use that was left out of the fit, and the place that it repeats.
        # One that was not read, or whose text is gone, repeats itself and so has no sense.
        self._copies: Ints = (state or {}).get("copies", np.zeros((0, 3), np.int64))
        if is_format_1(model := unnest("model", state or {})):
            model = self._read_again(model, stored())
        self._model = SenseModel(window, false_alerts, embeddings, model)
        self._known = self._model.known

    def state(self) -> State:
        return {**nest("model", self._model.state()), "copies": self._copies}

    def close(self, number: int, sample: Sequence[Use], stream_size: float = 1.0) -> SenseFit:
        """Take in the next slice, which may be empty, and refit the window.

        `stream_size` is the number of messages that it took to give so many uses.
        """
        rng = np.random.default_rng([self._seed, zlib.crc32(self._word.encode()), number % 2**64])
        self._copies = self._copies[self._copies[:, 0] > number - self._window]
        places = self._model.effort.places(len(sample))
        if sample:
            reading = self._distinct(number, sample, places)
            stream_size *= len(places) / len(sample)
        else:
            reading = Reading(Usage.restore({}), [])
        refit = self._model.update(number, reading.usage, reading.contexts, rng, stream_size)
        if not refit:
            return SenseFit([], {}, None, [])
        events = [self._new_sense(refit.birth, refit.posterior)] if refit.birth else []
        if refit.arrival is not None:
            events.append(self._event("new_word", refit.arrival, refit.posterior))
        senses = [self._fitted(sense, refit) for sense in refit.posterior.senses]
        drift = sense_drift(refit.posterior) if sample else None
        return SenseFit(senses, self._assigned(), drift, events, refit.change)

    def classify(self, text: str, start: int, end: int) -> int | None:
        return self.classify_all([Use("", 0, text, start, end, None, 0.0)])[0]

    def classify_all(self, uses: Sequence[Use]) -> list[int | None]:
        senses: list[int | None] = []
        for first in range(0, len(uses), CLASSIFIED_AT_ONCE):
            reading = self._reader.read(0, uses[first : first + CLASSIFIED_AT_ONCE])
            found = self._model.classify(reading.usage, reading.contexts)
            senses += found or [None] * len(reading.usage)
        return senses

    def seed(self, spans: Sequence[tuple[str, int, int]]) -> int | None:
        """Make a sense from example sentences. None while the word has no senses."""
        examples = [Use("", 0, *span, None, 0.0) for span in spans]
        return add_seed(self._known, self._reader.read(0, examples).usage)

    def merge(self, keep: int, drop: int) -> None:
        self._known.merge(keep, drop)
        self.hold(keep)

    def hold(self, sense: int) -> None:
        """Keep a sense from being split or merged, because a person relies on it."""
        self._known[sense].held = True

    def _read_again(self, state: State, stored: Mapping[UseRef, Use]) -> State:
        """A use whose text is gone leaves the fit."""
        if not self._reader.gaps:  # the encoder is the one that read them
            return upgraded(state, None)
        refs = list(zip(*(state[f"usage.{n}"].tolist() for n in ("slices", "places")), strict=True))
        usage = Usage.restore({})
        for number, some in groupby((ref for ref in refs if ref in stored), key=lambda ref: ref[0]):
            places = [place for _, place in some]
            read = self._reader.read(number, [stored[number, place] for place in places]).usage
            usage = usage.join(replace(read, places=np.array(places, np.int32)))
        gone = np.array([(*ref, ref[1]) for ref in refs if ref not in stored], np.int64)
        self._copies = np.concatenate([self._copies, gone.reshape(-1, 3)])
        return upgraded(state, usage)

    def _distinct(self, number: int, sample: Sequence[Use], places: Ints) -> Reading:
        """Leave out near-copies within the slice, and mark those of earlier slices' uses."""
        reading = self._reader.read(number, [sample[place] for place in places])
        usage = replace(reading.usage, places=places.astype(np.int32))
        context = unpack(usage.context)
        if len(self._known.usage):
            repeated = repeats(context, unpack(self._known.usage.context))
            usage = replace(usage, original=usage.original & ~repeated)
        firsts = np.arange(len(sample))
        firsts[places] = places[first_copies(context)]
        kept = firsts[places] == places
        left_out = np.setdiff1d(np.arange(len(sample)), places[kept])
        copies = np.column_stack([np.full(len(left_out), number), left_out, firsts[left_out]])
        self._copies = np.concatenate([self._copies, copies])
        return Reading(usage.take(kept), [reading.contexts[use] for use in np.flatnonzero(kept)])

    def _assigned(self) -> dict[int, list[int | None]]:
        usage, labels, assigned = self._known.usage, self._known.scan.labels, {}
        for number in np.unique(usage.slices).tolist():
            own, copies = usage.slices == number, self._copies[self._copies[:, 0] == number]
            senses = np.zeros(own.sum() + len(copies), np.int64)
            senses[usage.places[own]] = labels[own]
            senses[copies[:, 1]] = senses[copies[:, 2]]
            assigned[number] = [sense or None for sense in senses.tolist()]
        return assigned

    def _fitted(self, sense: int, refit: Refit) -> FittedSense:
        posterior, rows = refit.posterior, refit.typical[sense]
        shares = {n: Interval(*posterior.share(sense, [n])) for n in posterior.slices}
        shown = self._keywords(sense), shares, self._refs(rows), self._substitutes(rows)
        return FittedSense(sense, refit.stages[sense], *shown)

    def _new_sense(self, birth: Birth, posterior: Posterior) -> NewEvent:
        event = self._event("new_sense", birth.members, posterior, birth.sense)
        assert event.first_use
        before = [number for number in posterior.slices if number < event.first_use[0]]
        return replace(
            event,
            old_examples=self._refs(birth.old),
            before=Interval(*posterior.share(birth.sense, before)),
            now=Interval(*posterior.share(birth.sense, posterior.slices[-1:])),
        )

    def _event(
        self, type: EventType, rows: Ints, posterior: Posterior, sense: int | None = None
    ) -> NewEvent:
        # The least typical uses may be strays from an old sense.
        first = rows[: len(rows) * 3 // 4 + 1].min(keepdims=True)
        kind: SenseKind = "name" if looks_like_name(self._known.usage, rows) else "meaning"
        return NewEvent(
            type,
            sense,
            examples=self._refs(rows),
            first_use=self._refs(first)[0],
            keywords=self._keywords(sense or int(posterior.labels[rows[0]])),
            substitutes=self._substitutes(rows),
            kind=kind,
        )

    def _keywords(self, sense: int) -> list[str]:
        return self._reader.distinct(self._known.scan.keywords(sense, 2 * KEYWORDS), KEYWORDS)

    def _substitutes(self, rows: Ints) -> list[str]:
        codes = telling_substitutes(self._known.usage, rows)[: 6 * SUBSTITUTES].tolist()
        return self._reader.distinct(self._reader.spell(codes), SUBSTITUTES)

    def _refs(self, rows: Ints) -> list[UseRef]:
        usage, rows = self._known.usage, rows[:EXAMPLES]
        return list(zip(usage.slices[rows].tolist(), usage.places[rows].tolist(), strict=True))
