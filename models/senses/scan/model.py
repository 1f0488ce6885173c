"""The model of one word: a rolling window of uses, refitted from its last state."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from wordtide.models.arrays import Flags, Floats, Ints, State
from wordtide.models.senses.scan.chain import Chain, Draw, Evidence
from wordtide.models.senses.scan.corpus import Corpus
from wordtide.models.senses.scan.emission import Emission, GaussianEmission
from wordtide.models.senses.scan.keywords import top_words
from wordtide.models.senses.scan.labels import Urns, log_predictive
from wordtide.models.senses.scan.moves import SLOTS, make_room, restructure
from wordtide.models.senses.scan.posterior import Posterior, summarise
from wordtide.models.senses.scan.shares import KAPPA_START
from wordtide.models.senses.scan.window import UNASSIGNED, Window

COLD_BURN_IN, COLD_KEPT = 21, 9  # the burn-in ends early once the senses are found
WARM_SWEEPS = 6
SWEEPS_PER_MOVE = 3
SHARE_DRAWS = 120


class InfiniteScan:
    """Senses, their number and their shares over the last `window` slices.

    >>> scan = InfiniteScan(window=24)
    >>> scan.advance(0, [["river", "mud", "reed"], ["loan", "cash", "rate"]] * 30)
    >>> scan.fit(np.random.default_rng(0)).senses
    [1, 2]
    """

    def __init__(self, window: int, state: State | None = None) -> None:
        if window < 1:
            raise ValueError(f"the window must hold at least one slice, not {window}")
        self._length = window
        self._window = Window()
        self._next_id = 1
        self._kappa: dict[int, float] = {}
        if state is not None:
            self._window = Window.restore(state)
            self._next_id = int(state["next_id"])
            self._kappa = dict(zip(self.senses, state["kappa"].tolist(), strict=True))

    def state(self) -> State:
        kappa = self._kappa_of(self._window.senses)
        return {**self._window.state(), "next_id": np.array(self._next_id), "kappa": kappa}

    @property
    def slice_of(self) -> Ints:
        """Each use's slice number, in order of arrival."""
        return self._window.slice_of[self._window.carried :].copy()

    @property
    def labels(self) -> Ints:
        """Each use's sense id, or `UNASSIGNED` (0) until a fit or `relabel` gives it one."""
        return self._window.labels[self._window.carried :].copy()

    @property
    def senses(self) -> list[int]:
        """The ids, ascending, that have a use in the window."""
        return [int(sense) for sense in self._window.senses]

    @property
    def free_slots(self) -> int:
        return SLOTS - len(self.senses)

    def advance(self, number: int, contexts: Sequence[Sequence[str]]) -> None:
        """Add a slice's uses, each a list of lemmas, and move the window to end at that slice."""
        self._window.append(number, contexts)
        self._window.start_at(number - self._length + 1)
        self._forget_empty_senses()

    def fit(
        self,
        rng: Generator,
        sweeps: int | None = None,
        vectors: Floats | None = None,
        moves: bool = True,
        *,
        emission: Emission | None = None,
        word_weight: float = 1.0,
        pinned: Flags | None = None,
    ) -> Posterior:
        """Sample from the current labels on, and leave each use with its most probable sense.

        `vectors` [uses, d] add a Gaussian emission, unless another `emission` is given. Without
        `moves` no sense is made, except a first one. `pinned` uses keep their labels.
        """
        window = self._window
        if len(window.labels) == window.carried:
            return Posterior.empty()
        evidence = self._evidence(vectors, emission, word_weight, pinned)
        burn_in, kept = _plan(sweeps, cold=moves and not self.senses)
        if len(window.candidates) == 0:
            window.labels[window.carried :] = self.new_id()
        rounds = burn_in // SWEEPS_PER_MOVE if moves else 0
        self._find_senses(rng, evidence, rounds)
        senses, draws = self._run(rng, evidence, burn_in - rounds * SWEEPS_PER_MOVE, kept)
        posterior = summarise(draws, senses, evidence, window.vocabulary)
        window.labels[window.carried :] = posterior.labels
        self._forget_empty_senses()
        return posterior

    def relabel(self, uses: Ints | Flags | Sequence[int], sense_id: int | None = None) -> int:
        """Give uses, by index or by flag, to a new sense or to one that exists or once did.

        If that makes nine senses, the one least used of late joins the one most like it.
        """
        window = self._window
        chosen = np.arange(window.carried, len(window.labels))[uses]
        if sense_id is None:
            sense_id = self.new_id()
        self._check_known(sense_id)
        window.labels[chosen] = sense_id
        if self.free_slots < 0:
            make_room(window, Corpus.of(window), sense_id)
        self._forget_empty_senses()
        return sense_id

    def merge(self, keep: int, drop: int) -> None:
        """Give every use of `drop` to `keep`."""
        self._check_known(keep)
        self._check_known(drop)
        self._window.labels[self._window.labels == drop] = keep
        self._forget_empty_senses()

    def keywords(self, sense_id: int, n: int = 10) -> list[str]:
        """The words with the highest NPMI; none for a sense that is not in the window."""
        if sense_id not in self.senses:
            return []
        words = top_words(self._window.word_counts(), self.senses.index(sense_id), n)
        return [self._window.vocabulary[word] for word in words]

    def log_probabilities(self, context: Sequence[str], word_weight: float = 1.0) -> Floats:
        """log p(sense | context) for each of `senses`, given the whole window's labels."""
        if not self.senses:
            return np.zeros(0)
        counts = self._window.word_counts()
        frequencies = counts.sum(axis=1)
        index = {word: place for place, word in enumerate(self._window.vocabulary)}
        words = np.array([index[word] for word in context if word in index], np.int64)
        words = words[frequencies[words] > 1]
        weights, totals = Urns.of(counts, frequencies)
        fits = [log_predictive(weights[:, slot], total, words) for slot, total in enumerate(totals)]
        scores = np.log(np.bincount(self.labels)[self.senses]) + word_weight * np.array(fits)
        normalised: Floats = scores - np.logaddexp.reduce(scores)
        return normalised

    def _evidence(
        self,
        vectors: Floats | None,
        emission: Emission | None,
        word_weight: float,
        pinned: Flags | None,
    ) -> Evidence:
        window = self._window
        uses = len(window.labels) - window.carried
        for name, rows in (("vectors", vectors), ("pinned", pinned)):
            if rows is not None and len(rows) != uses:
                raise ValueError(f"{name} has {len(rows)} rows, but the window has {uses} uses")
        if emission is None and vectors is not None:
            emission = GaussianEmission(vectors)
        held = np.zeros(len(window.labels), np.bool_)
        if pinned is not None:
            held[window.carried :] = pinned & (self.labels != UNASSIGNED)
        return Evidence(Corpus.of(window), window.carried, held, emission, float(word_weight))

    def _find_senses(self, rng: Generator, evidence: Evidence, rounds: int) -> None:
        """Alternate sweeps and moves until none is made. Only senses that last use up an id."""
        window = self._window
        for attempt in range(rounds):
            self._run(rng, evidence, SWEEPS_PER_MOVE, 0)
            trial_id, before = self._next_id + attempt * SLOTS, window.labels.copy()
            restructure(rng, window, evidence.corpus, evidence.pinned, trial_id)
            if np.array_equal(window.labels, before):
                break
        for trial_id in window.senses[window.senses >= self._next_id]:
            window.labels[window.labels == trial_id] = self.new_id()

    def _run(
        self, rng: Generator, evidence: Evidence, burn_in: int, kept: int
    ) -> tuple[Ints, list[Draw]]:
        self._forget_empty_senses()
        senses = self._window.candidates
        chain = Chain(rng, evidence, self._window.slots(senses), self._kappa_of(senses))
        for _ in range(burn_in):
            chain.sweep(rng)
        draws = [chain.sweep(rng, -(-SHARE_DRAWS // kept)) for _ in range(kept)]
        self._window.labels = senses[chain.slots]
        self._kappa = dict(zip(senses.tolist(), chain.kappa.tolist(), strict=True))
        return senses, draws

    def _forget_empty_senses(self) -> None:
        window = self._window
        self._kappa = {sense: self._kappa.get(sense, KAPPA_START) for sense in self.senses}
        window.labels[window.slots(window.candidates) < 0] = UNASSIGNED

    def _kappa_of(self, senses: Ints) -> Floats:
        return np.array([self._kappa.get(int(sense), KAPPA_START) for sense in senses])

    def new_id(self) -> int:
        """Reserve an id, for a sense that has no use yet."""
        self._next_id += 1
        return self._next_id - 1

    def _check_known(self, sense_id: int) -> None:
        if not UNASSIGNED < sense_id < self._next_id:
            raise ValueError(f"there has never been a sense {sense_id}")


def _plan(sweeps: int | None, cold: bool) -> tuple[int, int]:
    """How many sweeps are burn-in, and how many are kept."""
    if sweeps is None:
        return (COLD_BURN_IN, COLD_KEPT) if cold else _plan(WARM_SWEEPS, cold)
    if sweeps < 1:
        raise ValueError(f"a fit needs at least one sweep, not {sweeps}")
    return sweeps // 2, sweeps - sweeps // 2
