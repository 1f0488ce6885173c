"""The words to compare, and a bounded sample of each one's uses on each side."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from wordtide.stream.discovery.candidates import Candidate, Screening
from wordtide.stream.discovery.vocabulary import pieces
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import USES
from wordtide.stream.settings import Settings
from wordtide.stream.slices import DAY
from wordtide.stream.tracking.sampling import background_ranks, clipped, detached

DISCOVERED_USES = 100  # of each side
BATCH = 100_000


class Collector:
    """Counts every use, and keeps the `size` lowest-ranked distinct ones of each word and side."""

    def __init__(self, words: Sequence[str], size: int, settings: Settings) -> None:
        self._matcher, self._size = Matcher(words, settings.language), size
        self._seed = settings.seed
        self._kept = USES.to_frame().with_columns(rank=pl.lit(0, pl.Int64))
        self.counts = Counter[tuple[str, int]]()

    def add(self, messages: pl.DataFrame) -> None:
        for some in messages.iter_slices(BATCH):
            uses = clipped(self._matcher.find(some))[USES.names()]
            for word, time, count in uses.group_by("word", "time").len().iter_rows():
                self.counts[word, time // DAY] += count
            ranked = uses.with_columns(rank=background_ranks(uses["text"], self._seed))
            both = pl.concat([self._kept, ranked]).sort("rank", "id")
            both = both.unique(["word", "time", "rank"], keep="first", maintain_order=True)
            self._kept = detached(
                both.filter(pl.int_range(pl.len()).over("word", "time") < self._size)
            )

    def uses(self) -> pl.DataFrame:
        return self._kept.drop("rank")


def screen_sides(sides: Sequence[pl.DataFrame], settings: Settings) -> list[list[Candidate]]:
    """For each side, the words that it uses in a way that the other does not, beyond chance."""
    language = settings.language or "en"
    tokenised = [list(pieces(messages["text"], language)) for messages in sides]

    def own(side: int) -> list[Candidate]:
        order = 1 - side, side
        frames = [sides[one].with_columns(slice=pl.lit(turn)) for turn, one in enumerate(order)]
        screening = Screening(
            pl.concat(frames), [p for one in order for p in tokenised[one]], language
        )
        # A word that one side lacks has no senses there to compare.
        found = screening.candidates(
            settings.candidates, settings.watch, lambda move: move.signal != "newcomer"
        )
        return [candidate for candidate in found if candidate.is_sure]

    found = [own(0), own(1)]
    in_turn = sorted(found[0] + found[1], key=lambda candidate: candidate.turn)
    words = set(list(dict.fromkeys(one.word for one in in_turn))[: settings.candidates])
    return [[candidate for candidate in some if candidate.word in words] for some in found]
