"""A watched word while it is read: its counts, its polarity and its sample."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl

from wordtide.models.arrays import Floats
from wordtide.stream.errors import DamagedModelError, StateError
from wordtide.stream.records import Use
from wordtide.stream.store import schema
from wordtide.stream.tracking.groups import GroupCounter
from wordtide.stream.tracking.polarity import Mood, PolarityTracker, Scored
from wordtide.stream.tracking.results import Results
from wordtide.stream.tracking.sampling import use_ranks
from wordtide.stream.tracking.track import Track
from wordtide.stream.tracking.workspace import Workspace

NO_POLARITY = "the polarity of its latest slice could not be worked out: see the log"


class WordTrack(Track):
    """A damaged polarity model sets the word aside, and each seal tries it again."""

    caps_authors = True

    def __init__(self, word: str, workspace: Workspace) -> None:
        super().__init__(word, workspace, workspace.settings.sample)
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

    def ranks(self, texts: pl.Series) -> pl.Series:
        return pl.Series("rank", use_ranks(texts))

    def observe(self, uses: pl.DataFrame, closed: int | None) -> Floats:
        scores = super().observe(uses, closed)
        numbers, counts = np.unique(uses["slice"].to_numpy(), return_counts=True)
        self.count(dict(zip(numbers.tolist(), counts.tolist(), strict=True)), closed)
        return scores

    def seal(self, mood: Mood | None, messages: float) -> None:
        """Settle the open slice's polarity, and leave its senses to the backlog.

        `messages` is about how many the whole stream had in it.
        """
        sample = [use for _, use in self.sample.in_order()]
        set_aside = self._close_polarity(sample, mood)
        if self._groups:
            self._groups.place(self._open, sample)
        stream_size = messages * self.sample.share
        self._workspace.queue(
            self.key, self._open, self._urgency(), stream_size=stream_size, set_aside=set_aside
        )
        self._seal_sample()

    def save(self) -> None:
        super().save()
        if self._polarity_changed:
            changes = self._workspace.changes
            changes.put_state(self.key, "polarity", self.polarity.state())
            changes.put(schema.words, self.key, open_polarity=self.polarity.peek())
            self._polarity_changed = False

    def _close_polarity(self, sample: Sequence[Use], mood: Mood | None) -> str | None:
        """Returns why it could not be done."""
        try:
            closed = self.polarity.close(self._open, sample, mood)
        except DamagedModelError as error:
            return str(error)
        except Exception as error:
            if isinstance(error, StateError) or not self._workspace.live:
                raise
            self._workspace.log.exception("a slice's polarity failed", word=self.key)
            return NO_POLARITY
        Results(self.key, self._open, self._workspace).record_polarity(closed)
        self._polarity_changed, self._polarity_damaged = True, False
        return None

    def _urgency(self) -> float:
        """Its uses, times how far it is known to move: in senses, in polarity and in uses."""
        figures = self._workspace.row(schema.words, self.key)
        now, before = (self._uses_in(number) for number in (self._open, self._open - 1))
        drifts = (abs(figures.get(name) or 0.0) for name in ("sense_drift", "polarity_drift"))
        return now * (sum(drifts) + abs(now - before) / max(now + before, 1))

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
            self._workspace.log.error("a word is set aside", word=self.key, reason=str(error))
            self._workspace.changes.put(schema.words, self.key, set_aside=str(error))
            return False
