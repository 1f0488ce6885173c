"""The sample of the whole stream: the mood that words are judged against, and its own turns."""

from dataclasses import replace
from functools import partial
from math import inf

import polars as pl
from sqlalchemy import func, select

from wordtide.stream.errors import DamagedModelError
from wordtide.stream.records import BACKGROUND, NewEvent
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Row
from wordtide.stream.tracking.mood import MoodTracker, first_compared, with_movers
from wordtide.stream.tracking.polarity import Mood, Scored
from wordtide.stream.tracking.refitting import sealed_sample
from wordtide.stream.tracking.results import Results
from wordtide.stream.tracking.sampling import Sample, background_ranks
from wordtide.stream.tracking.track import Track, stored_use
from wordtide.stream.tracking.workspace import Workspace


class BackgroundTrack(Track):
    """Every shard samples the stream alike, and only the first records what it shows."""

    def __init__(self, shard: int, workspace: Workspace) -> None:
        key = f" {shard}" if shard else BACKGROUND  # a watched word never starts with a space
        super().__init__(key, workspace, workspace.settings.background)
        self._tracker = _mood_tracker(workspace)()
        if self.sample.uses and not any(use.polarity for use in self.sample.uses.values()):
            self._score_sample()

    def ranks(self, texts: pl.Series) -> pl.Series:
        return pl.Series("rank", background_ranks(texts, self._workspace.settings.seed))

    def stream_in(self, number: int) -> tuple[Mood | None, float]:
        """The mood of the open slice, or of a closed one, and its number of distinct messages.

        That is estimated from the sample, so that every shard gets the same figure.
        """
        sample = self.sample
        if number != self._open:
            rows = self._workspace.rows(schema.samples, self.key, number)
            sample = Sample(self._size, {row["rank"]: stored_use(row) for row in rows})
        uses = [use for _, use in sample.in_order()]
        return self._tracker.mood(uses) if uses else None, len(uses) / sample.share

    def seal(self) -> None:
        if self.key == BACKGROUND:
            self._workspace.queue(self.key, self._open, urgency=inf)
        self._seal_sample()

    def _score(self, uses: pl.DataFrame, late: bool) -> Scored:
        return self._tracker.score(uses)

    def _score_sample(self) -> None:
        """Format 1 stored zeros, which would pass for a neutral mood beside real scores."""
        uses = self.sample.uses
        scores = self._tracker.score(pl.DataFrame({"text": [use.text for use in uses.values()]}))
        for (rank, use), score in zip(list(uses.items()), scores.scores.tolist(), strict=True):
            uses[rank] = replace(use, polarity=score)
            self._put_use(rank, uses[rank], stored=self._saved[rank])


def close_stream(close: Row, workspace: Workspace) -> None:
    """The words were sealed first, so an event can name those that moved."""
    number, make = close["slice"], _mood_tracker(workspace)
    try:
        tracker = workspace.load(BACKGROUND, "polarity", lambda state: make(state=state or None))
    except DamagedModelError:
        workspace.log.error("the stream's stored mood is damaged, and is learned afresh")
        tracker = make()
    closed = tracker.close(number, sealed_sample(BACKGROUND, number, workspace))
    events = [with_movers(f, number, _figures(f, number, workspace)) for f in closed.events]
    Results(BACKGROUND, number, workspace).record_polarity(replace(closed, events=events))
    workspace.changes.put_state(BACKGROUND, "polarity", tracker.state())


def _mood_tracker(workspace: Workspace) -> partial[MoodTracker]:
    window, lexicon = workspace.settings.window, workspace.polarity_inputs.lexicon
    return partial(MoodTracker, workspace.resources, window=window, lexicon=lexicon)


def _figures(shift: NewEvent, last: int, workspace: Workspace) -> list[tuple[str, int, int, float]]:
    slices, watched = schema.slices.c, select(schema.words.c.word).filter_by(watched=True)
    uses = func.coalesce(slices.timely_uses, slices.uses)
    query = select(slices.word, slices.slice, uses, slices.polarity).where(
        slices.word.in_(watched),
        slices.slice.between(first_compared(shift, last), last),
        slices.polarity.is_not(None),
    )
    with workspace.store.database.reading() as connection:
        rows = connection.execute(query).all()
    return [(word, number, count, polarity.value) for word, number, count, polarity in rows]
