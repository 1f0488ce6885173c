"""The sample of the whole stream: the mood that words are judged against, and its own turns."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property, partial

import polars as pl

from wordtide.stream.errors import DamagedModelError
from wordtide.stream.records import BACKGROUND, Finding
from wordtide.stream.store import schema
from wordtide.stream.tracking.mood import MoodTracker, first_compared, with_movers
from wordtide.stream.tracking.polarity import Mood, Scored
from wordtide.stream.tracking.results import Results
from wordtide.stream.tracking.sampling import background_ranks, sampled_share
from wordtide.stream.tracking.track import Track, stored_use
from wordtide.stream.tracking.workspace import Workspace


class BackgroundTrack(Track):
    """Every shard samples the stream alike, and only the first records what it shows."""

    def __init__(self, shard: int, workspace: Workspace) -> None:
        key = f" {shard}" if shard else BACKGROUND  # a watched word never starts with a space
        super().__init__(key, workspace, workspace.settings.background)
        if self.sample.uses and not any(use.polarity for use in self.sample.uses.values()):
            self._score_sample()

    def ranks(self, texts: pl.Series) -> pl.Series:
        return pl.Series("rank", background_ranks(texts, self._workspace.settings.seed))

    def mood(self, number: int) -> Mood | None:
        """Of the open slice, or of a closed one for a word that is catching up."""
        if self.closed is None or number > self.closed:
            self.skip_to(number - 1)
            sample = [use for _, use in self.sample.in_order()]
        else:
            rows = self._workspace.rows(schema.samples, self.key, number)
            sample = [stored_use(row) for row in sorted(rows, key=lambda row: row["time"])]
        return self._tracker.mood(sample) if sample else None

    def messages(self, number: int) -> float:
        """Distinct ones, estimated from the sample so that every shard gets the same figure."""
        ranks: Collection[int] = self.sample.uses
        if number != self._open:
            ranks = [row["rank"] for row in self._workspace.rows(schema.samples, self.key, number)]
        return len(ranks) / sampled_share(ranks, self._workspace.settings.background)

    def close(self) -> None:
        """After the words, since an event names those that moved."""
        if self.key == BACKGROUND:
            closed = self._tracker.close(self._open, [use for _, use in self.sample.in_order()])
            findings = [with_movers(one, self._open, self._figures(one)) for one in closed.findings]
            results = Results(self.key, self._open, self._workspace)
            results.record_polarity(replace(closed, findings=findings))
            self._workspace.changes.put_state(self.key, "polarity", self._tracker.state())
        self.seal()

    @cached_property
    def _tracker(self) -> MoodTracker:
        workspace = self._workspace
        window, lexicon = workspace.settings.window, workspace.polarity_inputs.lexicon
        tracker = partial(MoodTracker, workspace.resources, window=window, lexicon=lexicon)
        try:
            return workspace.load(self.key, "polarity", lambda state: tracker(state=state or None))
        except DamagedModelError:
            workspace.log.error("the stream's stored mood is damaged, and is learned afresh")
            return tracker()

    def _score(self, uses: pl.DataFrame, late: bool) -> Scored:
        return self._tracker.score(uses)

    def _score_sample(self) -> None:
        """Format 1 stored zeros, which would pass for a neutral mood beside real scores."""
        uses = self.sample.uses
        scores = self._tracker.score(pl.DataFrame({"text": [use.text for use in uses.values()]}))
        for (rank, use), score in zip(list(uses.items()), scores.scores.tolist(), strict=True):
            uses[rank] = replace(use, polarity=score)
            self._put_use(rank, uses[rank], stored=self._saved[rank])

    def _figures(self, finding: Finding) -> Iterator[tuple[str, int, int, float]]:
        workspace, first = self._workspace, first_compared(finding, self._open)
        for watched in workspace.store.rows(schema.words, watched=True):
            for row in workspace.rows(schema.slices, watched.word):
                if row["slice"] >= first and row.get("polarity"):
                    yield row["word"], row["slice"], row.get("uses", 0), row["polarity"].value
