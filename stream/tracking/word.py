"""A watched word, and the two trackers that read its uses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np
import polars as pl

from wordtide.models.arrays import Floats, State, nest, unnest
from wordtide.stream.errors import DamagedModelError, StateError
from wordtide.stream.records import Use, UseRef
from wordtide.stream.store import schema
from wordtide.stream.tracking.groups import GroupCounter
from wordtide.stream.tracking.polarity import Mood, PolarityTracker, Scored
from wordtide.stream.tracking.results import Results, WindowScores
from wordtide.stream.tracking.sampling import use_ranks
from wordtide.stream.tracking.senses import SenseTracker
from wordtide.stream.tracking.track import Track, stored_use
from wordtide.stream.tracking.workspace import Workspace

CLOSE_ATTEMPTS = 3
SCORES = "ledger"  # what stored arrays call the window's scores


class PostponedError(Exception):
    """A word's slice could not close, and will be tried again with the next one."""


class WordTrack(Track):
    """Sense state is large and changes only at a close, so it is in memory only then.

    A damaged model sets the word aside: its uses are counted and sampled, its slices close without
    that model, and each close tries it again.
    """

    caps_authors = True

    def __init__(self, word: str, workspace: Workspace) -> None:
        super().__init__(word, workspace, workspace.settings.sample)
        self.failed_closes: int = self._row.get("failed_closes", 0)
        self._set_aside: str | None = self._row.get("set_aside")
        self._polarity_changed = self._polarity_damaged = False
        self._groups = GroupCounter(word, workspace) if workspace.settings.group_field else None

    @cached_property
    def polarity(self) -> PolarityTracker:
        workspace = self._workspace
        tracker = partial(
            PolarityTracker,
            self.key,
            workspace.resources,
            window=workspace.settings.window,
            probes=workspace.polarity_inputs.probes.get(self.key, {}),
            lexicon=workspace.polarity_inputs.lexicon,
            spellings=workspace.polarity_inputs.spellings(self.key),
        )
        return workspace.load(self.key, "polarity", lambda state: tracker(state=state or None))

    def senses(self) -> tuple[SenseTracker, WindowScores]:
        """The sense tracker as the last close left it, with the user's curation applied."""
        tracker, scores = self._workspace.load(self.key, "senses", self._sense_tracker)
        rows = self._workspace.rows(schema.senses, self.key)
        tracked = {row["sense"]: row for row in rows if row["tracked"]}
        for sense, row in tracked.items():
            if row.get("merged_into") in tracked:
                tracker.merge(row["merged_into"], sense)
            elif row.get("name") or row.get("muted"):
                tracker.hold(sense)
        return tracker, scores

    def senses_of(self, number: int, uses: Mapping[int, Use]) -> dict[int, int | None]:
        """By rank, the senses that the last refit gives uses of a closed slice."""
        assigned = self._workspace.row(schema.fits, self.key, number).get("assigned", [])
        sampled = self._workspace.rows(schema.samples, self.key, number) if assigned else []
        senses = {row["rank"]: assigned[row["place"]] for row in sampled if row["rank"] in uses}
        if rest := {rank: use for rank, use in uses.items() if senses.get(rank) is None}:
            found = self.senses()[0].classify_all(list(rest.values()))
            senses.update(zip(rest, found, strict=True))
        return senses

    def ranks(self, texts: pl.Series) -> pl.Series:
        return pl.Series("rank", use_ranks(texts, self._workspace.settings.seed))

    def observe(self, uses: pl.DataFrame) -> Floats:
        scores = super().observe(uses)
        numbers, counts = np.unique(uses["slice"].to_numpy(), return_counts=True)
        self.count(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
        return scores

    def close(self, mood: Mood | None, messages: float) -> None:
        """Close the open slice. If a tracker raises, the slice stays open with all its uses.

        `messages` is about how many the whole stream had in it.
        After `CLOSE_ATTEMPTS` failures in a row, slices close without the tracker that fails.
        """
        sample = [use for _, use in self.sample.in_order()]
        results, failures = Results(self.key, self._open, self._workspace), self.failed_closes
        damage: list[DamagedModelError] = []
        with self._attempt(damage):
            self._refit(sample, messages, results)
        with self._attempt(damage):
            results.record_polarity(self.polarity.close(self._open, sample, mood))
            self._polarity_changed, self._polarity_damaged = True, False
        if self._groups:
            self._groups.place(self._open, sample)
        self.seal()
        self._note_damage(next(iter(damage), None))
        if self.failed_closes == failures:
            self._set_failed_closes(0)

    def save(self) -> None:
        super().save()
        if self._polarity_changed:
            changes = self._workspace.changes
            changes.put_state(self.key, "polarity", self.polarity.state())
            changes.put(schema.words, self.key, open_polarity=self.polarity.peek())
            self._polarity_changed = False

    def _sense_tracker(self, state: State) -> tuple[SenseTracker, WindowScores]:
        settings = self._workspace.settings
        tracker = SenseTracker(
            self.key,
            self._workspace.resources,
            window=settings.window,
            false_alerts=settings.false_alert_rate,
            seed=settings.seed,
            embeddings=settings.embeddings,
            state=unnest("tracker", state) or None,
            stored=self._stored_uses,
        )
        return tracker, WindowScores(settings.window, unnest(SCORES, state))

    def _stored_uses(self) -> dict[UseRef, Use]:
        rows = self._workspace.rows(schema.samples, self.key)
        return {(row["slice"], row.get("place", -1)): stored_use(row) for row in rows}

    def _refit(self, sample: Sequence[Use], messages: float, results: Results) -> None:
        tracker, scores = self.senses()
        if scores.closed == self._open:  # as it is when only the polarity failed last time
            return
        seeds = self._workspace.rows(schema.seeds, self.key)
        seeded = {s["name"]: tracker.seed(s["examples"]) for s in seeds if s["sense"] is None}
        fit = tracker.close(self._open, sample, messages * self.sample.share)
        scores.add(self._open, sample, fit)
        state = nest("tracker", tracker.state()) | nest(SCORES, scores.state())
        for name, sense in seeded.items():
            if sense is not None:
                results.record_seed(name, sense)
        results.record_senses(fit, scores)
        self._workspace.changes.put_state(self.key, "senses", state)

    @contextmanager
    def _attempt(self, damage: list[DamagedModelError]) -> Iterator[None]:
        try:
            yield
        except DamagedModelError as error:
            damage.append(error)
        except Exception as error:
            if isinstance(error, StateError) or not self._workspace.live:
                raise
            self._workspace.log.exception("a slice failed to close", word=self.key)
            self._set_failed_closes(self.failed_closes + 1)
            if self.failed_closes <= CLOSE_ATTEMPTS:
                raise PostponedError from error

    def _set_failed_closes(self, count: int) -> None:
        self.failed_closes = count
        self._workspace.changes.put(schema.words, self.key, failed_closes=count)

    def _note_damage(self, error: DamagedModelError | None) -> None:
        reason = str(error) if error else None
        if reason:
            self._workspace.log.error("a word is set aside", word=self.key, reason=reason)
        if reason != self._set_aside:
            self._set_aside = reason
            self._workspace.changes.put(schema.words, self.key, set_aside=reason)

    def _score(self, uses: pl.DataFrame, late: bool) -> Scored:
        if self._has_polarity():
            self._polarity_changed = True
            scored = self.polarity.learn(uses, late)
        else:
            scored = Scored(np.full(len(uses), np.nan), np.ones(len(uses), bool))
        if self._groups:
            self._groups.add(uses, np.where(scored.originals, scored.scores, np.nan))
        return scored

    def _has_polarity(self) -> bool:
        try:
            return not self._polarity_damaged and bool(self.polarity)
        except DamagedModelError as error:
            self._polarity_damaged = True
            self._note_damage(error)
            return False
