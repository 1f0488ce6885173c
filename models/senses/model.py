"""One word's senses over a rolling window: Infinite SCAN, with moves proposed from vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wordtide.models.arrays import Ints, State, commonest, nest, unnest
from wordtide.models.senses import DEFAULT_FALSE_ALERTS, Stage
from wordtide.models.senses.arrival import Arrival, only_grew
from wordtide.models.senses.births import CERTAINTY, Birth, chance_of_birth, find_birth
from wordtide.models.senses.change import change
from wordtide.models.senses.effort import Effort
from wordtide.models.senses.fitting import Fitter
from wordtide.models.senses.known import NEVER, KnownSenses
from wordtide.models.senses.novelty import OLD_SLICES, find_clusters, is_stirring, passing
from wordtide.models.senses.regrouping import regroup
from wordtide.models.senses.scan.posterior import Posterior
from wordtide.models.senses.seeding import awaits_seed, fill_seeded, seeded_birth
from wordtide.models.senses.space import Space, nearest_neighbours
from wordtide.models.senses.usage import FEWEST_USES, Usage

FADED_SHARE = 0.02
BUDGET_SLICES = 100  # a word's events in so many share its budget, so a restless one cannot flood


@dataclass(frozen=True, slots=True)
class Refit:
    posterior: Posterior
    stages: dict[int, Stage]
    typical: dict[int, Ints]  # each sense's rows of the window, the most typical first
    change: float | None
    birth: Birth | None
    arrival: Ints | None  # if the word itself is new, its rows since then, in the same order


class SenseModel:
    """With `embeddings` off, the sampler sees only words and makes its own splits and merges."""

    def __init__(
        self,
        window: int,
        false_alerts: float = DEFAULT_FALSE_ALERTS,
        embeddings: bool = True,
        state: State | None = None,
    ) -> None:
        self.known = KnownSenses(window, state or {})
        self._arrival = Arrival(unnest("arrival", state or {}))
        self.effort = Effort.restore(unnest("effort", state or {}))
        self._false_alerts, self._embeddings = false_alerts, embeddings

    def state(self) -> State:
        own = nest("arrival", self._arrival.state()) | nest("effort", self.effort.state())
        return self.known.state() | own

    def update(
        self,
        number: int,
        usage: Usage,
        lemmas: Sequence[Sequence[str]],
        rng: Generator,
        stream_size: float = 1.0,
    ) -> Refit | None:
        """Add the next slice, which may be empty, and refit. None if there are too few uses.

        `stream_size` is the number of messages that the slice's sampled uses came from.
        """
        known = self.known
        known.advance(number, usage, lemmas, rng)
        self.effort.uses += len(usage)
        self._arrival.add(number, int(usage.original.sum()), stream_size)
        if not self._has_senses:
            self.effort.stirring = True
            return None
        space = Space.of(known.memory.usage, known.usage)
        fitter, evidence = Fitter(known, space, self._embeddings), space.take(space.usage.original)
        arrival = self._new_word(evidence)
        birth = None
        if len(usage):
            self._place_newcomers(fitter, rng)
            fill_seeded(known, space)
            birth = self._revise(evidence, fitter, arrival is None, rng)
        posterior = fitter.fit(known.scan, known.pinned(), rng)
        typical = self._typical(space.take(~space.remembered))
        if arrival is not None:
            known.announce(commonest(posterior.labels[arrival]))
        birth = birth or seeded_birth(known, typical)
        moved = change(evidence) if len(usage) else None
        return Refit(posterior, self._stages(posterior), typical, moved, birth, arrival)

    def classify(self, usage: Usage, lemmas: Sequence[Sequence[str]]) -> list[int] | None:
        """The most probable sense of each use, from which nothing is learned."""
        known = self.known
        if not (known.scan.senses and self._has_senses):
            return None
        space = Space.of(known.memory.usage, known.usage.join(usage))
        return Fitter(known, space, self._embeddings).classify(lemmas)

    @property
    def _has_senses(self) -> bool:
        return bool(self.known.usage.original.sum() >= FEWEST_USES)

    def _revise(self, space: Space, fitter: Fitter, test: bool, rng: Generator) -> Birth | None:
        """Split and merge the senses, then look for a new one."""
        known, nearest = self.known, nearest_neighbours(space.points)
        if self._embeddings:
            regroup(known, space, nearest)
        if not test:
            return None
        labels = known.labels(space.rows)
        untold = [sense for sense in known.scan.senses if known[sense].announced == NEVER]
        senses = [np.flatnonzero(labels == sense) for sense in untold]
        since = known.usage.slices[-1] - BUDGET_SLICES
        events = sum(record.announced > since for record in known.records.values())
        budget = self._false_alerts / (1 + events)
        novelties = find_clusters(space, nearest, senses, known.window)
        self.effort.stirring = is_stirring(novelties, self._false_alerts) or awaits_seed(known)
        return find_birth(known, passing(novelties, budget), fitter, rng)

    def _place_newcomers(self, fitter: Fitter, rng: Generator) -> None:
        scan = self.known.scan
        newcomers = scan.labels == 0
        if not self._embeddings:
            scan.fit(rng, pinned=self.known.pinned())
        elif not scan.senses:
            scan.relabel(newcomers)
        else:
            nearest = fitter.nearest_senses()
            for sense in np.unique(nearest[newcomers]).tolist():
                scan.relabel(newcomers & (nearest == sense), sense)

    def _new_word(self, space: Space) -> Ints | None:
        onset = self._arrival.onset(space.usage.authors)
        if onset is None or only_grew(space, onset):
            return None
        # Not `most_typical`: these are nearly all the uses, so their centred mean is noise.
        since = (space.usage.slices >= onset) & ~space.remembered
        order = np.argsort(-space.likeness(since)[since], kind="stable")
        return space.rows[since][order]

    def _typical(self, window: Space) -> dict[int, Ints]:
        """It also moves each sense's centre, unless that was fixed by an announcement."""
        known, labels, typical = self.known, self.known.scan.labels, {}
        for sense in known.scan.senses:
            rows = window.most_typical(np.flatnonzero(labels == sense))
            typical[sense] = rows[np.argsort(~window.usage.original[rows], kind="stable")]
            record = known[sense]
            if not record.centres or (record.announced == NEVER and len(rows) >= FEWEST_USES):
                record.centres = window.centres(rows)
        return typical

    def _stages(self, posterior: Posterior) -> dict[int, Stage]:
        """A candidate is new by its shares, and has not passed the other tests."""
        known, slices = self.known, posterior.slices
        stages: dict[int, Stage] = dict.fromkeys(known.dormant(), "faded")
        for sense, shares in zip(posterior.senses, posterior.shares.T, strict=True):
            record = known[sense]
            record.peak = max(record.peak, float(shares[-2:].min()))
            stages[sense] = "faded" if shares[-OLD_SLICES:].max() < FADED_SHARE else "confirmed"
            if len(slices) >= 2 * OLD_SLICES and not (record.protected or record.earlier_peak):
                is_new = chance_of_birth(posterior, sense, slices[-OLD_SLICES]) >= CERTAINTY
                stages[sense] = (
                    "candidate" if is_new and stages[sense] != "faded" else stages[sense]
                )
        for sense, stage in stages.items():
            if stage == "faded":
                known[sense].earlier_peak = max(known[sense].earlier_peak, known[sense].peak)
        return stages
