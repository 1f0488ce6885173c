"""The screen's moves as candidates for the test, in the order in which they deserve it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from wordtide.models.arrays import Ints
from wordtide.models.discovery.corpus import Move, onsets
from wordtide.models.discovery.screen import BEYOND_CHANCE, Trace, is_beyond_chance, screen, traces
from wordtide.stream.discovery.vocabulary import Piece, Vocabulary
from wordtide.stream.matching.spellings import spellings
from wordtide.stream.matching.tokens import joined

MOST_PERIODS = 48  # with more slices than this, the screen reads several as one
# Strengths of different signals cannot be compared, so each has its part of the list.
PARTS = {"neighbour": 0.6, "context": 0.15, "substitute": 0.15, "newcomer": 0.05, "name": 0.05}
MOST_TELLING = "neighbour", "substitute", "context", "newcomer"
SAME_ONSET = 2  # periods apart
SPELLINGS_READ = 15
MANY_AUTHORS = 20
FEWEST_AUTHORS = 5  # in effect, as the inverse of the chance that two uses have one author


@dataclass(frozen=True, slots=True)
class Candidate:
    word: str
    other: str  # its new neighbour, or the word whose place it took; empty if the word is new
    phrase: str  # the two as they mostly stand together, or empty
    is_name: bool
    near_name: bool  # its neighbour is one
    slice: int  # the first that showed the move
    turn: float  # about its place among all the moves
    move: Move
    trace: Trace

    @property
    def is_sure(self) -> bool:
        return is_beyond_chance(self.move)

    @property
    def is_code_word(self) -> bool:
        """So plainly that it is listed even if the test, with its thin sample, misses it."""
        signal = self.move.signal
        return signal == "substitute" and self.move.evidence >= 2 * BEYOND_CHANCE[signal]


class Screening:
    """`messages` are in order of their `slice`, and `pieces` hold their texts."""

    def __init__(self, messages: pl.DataFrame, pieces: Sequence[Piece], language: str) -> None:
        self.messages, self.language = messages, language
        distinct, places = np.unique(messages["slice"].to_numpy(), return_inverse=True)
        periods = places // -(-len(distinct) // MOST_PERIODS)
        self.periods = int(periods[-1]) + 1
        self._vocabulary = Vocabulary(pieces, language)
        self._corpus = self._vocabulary.corpus(periods)
        self._moves = screen(self._corpus, onsets(self.periods))
        self._has_authors = messages["author"].n_unique() > MANY_AUTHORS

    def words(self, wanted: Callable[[Move], bool]) -> set[str]:
        return {self._vocabulary.word(move.word) for move in self._moves if wanted(move)}

    def candidates(
        self, count: int, known: Collection[str], wanted: Callable[[Move], bool] = lambda move: True
    ) -> list[Candidate]:
        """The first `count`, less `known` entries, column titles and the work of a few authors."""
        word = self._vocabulary.word
        forms = {form for own in spellings(list(known), self.language) for form in own}
        moves = [move for move in self._moves if wanted(move) and word(move.word) not in forms]
        turns = _without_repeats(self._turns(moves, most := 2 * count + 20))
        first = sorted(turns, key=lambda m: (not is_beyond_chance(m), turns[m], m))[:most]
        found = [
            self._candidate(move, trace, turns[move])
            for move, trace in zip(first, traces(self._corpus, first), strict=True)
            if len(trace.marked) and not trace.is_title and not self._by_few_authors(trace.marked)
        ]
        return [candidate for candidate in found if candidate.phrase not in forms][:count]

    def _turns(self, moves: list[Move], most: int) -> dict[Move, float]:
        queues: defaultdict[str, list[Move]] = defaultdict(list)
        for move in sorted(moves, key=lambda move: (-move.strength, move)):
            if len(queues[move.signal]) < most:
                queues["name" if self._vocabulary.is_name(move.word) else move.signal].append(move)
        queues["name"].sort(key=lambda move: (-move.evidence, move))
        return {
            move: (place + 0.5) / PARTS[name]
            for name, queue in queues.items()
            for place, move in enumerate(queue)
        }

    def _candidate(self, move: Move, trace: Trace, turn: float) -> Candidate:
        word, is_name = self._vocabulary.word, self._vocabulary.is_name
        words = word(move.word), word(move.other), self._phrase(trace.phrases)
        names = is_name(move.word), move.signal == "neighbour" and is_name(move.other)
        first = self.messages["slice"][int(trace.marked[0])]
        return Candidate(*words, *names, first, turn, move, trace)

    def _phrase(self, phrases: Ints) -> str:
        """As it is most often written."""
        some = phrases[:: len(phrases) // SPELLINGS_READ + 1]
        written = Counter(tuple(self._vocabulary.written(places)) for places in some)
        parts = [part for part in max(written, key=written.__getitem__, default=()) if part != "-"]
        return joined(parts, self.language) if all(map(str.isalnum, parts)) else ""

    def _by_few_authors(self, rows: Ints) -> bool:
        if not self._has_authors:
            return False
        counts = self.messages["author"].gather(rows).drop_nulls().unique_counts().to_numpy()
        return bool(FEWEST_AUTHORS * (counts * (counts - 1.0)).sum() > len(rows) * (len(rows) - 1))


def _without_repeats(turns: dict[Move, float]) -> dict[Move, float]:
    """Of a word's moves at one time, the one that tells most stays, and has the earliest turn.

    New contexts come with any change, so at another time they count only if they come first.
    """
    kept: dict[Move, float] = {}
    by_word: defaultdict[int, list[Move]] = defaultdict(list)
    for move in sorted(
        turns, key=lambda m: (not is_beyond_chance(m), MOST_TELLING.index(m.signal))
    ):
        own, is_sure = by_word[move.word], is_beyond_chance(move)
        same = next((one for one in own if abs(one.start - move.start) <= SAME_ONSET), None)
        if same and is_sure:
            kept[same] = min(kept[same], turns[move])
        elif not own or (is_sure and (move.signal != "context" or turns[move] < kept[own[0]])):
            own.append(move)
            kept[move] = turns[move]
    return kept
