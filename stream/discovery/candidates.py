"""The screen's moves as candidates for the test, in the order in which they deserve it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from wordtide.models.arrays import Ints
from wordtide.models.discovery.corpus import Move, onsets
from wordtide.models.discovery.screen import BEYOND_CHANCE, is_beyond_chance, screen
from wordtide.models.discovery.traces import Trace, traces
from wordtide.stream.discovery.phrases import Spot, Token, is_piece, set_phrase
from wordtide.stream.discovery.vocabulary import CAPITALISED, Piece, Vocabulary
from wordtide.stream.matching.spellings import spellings
from wordtide.stream.matching.tokens import joined

MOST_PERIODS = 48  # with more slices than this, the screen reads several as one
# Strengths of different signals cannot be compared, so each has its part of the list.
PARTS = {"neighbour": 0.6, "context": 0.1, "substitute": 0.15, "newcomer": 0.1, "name": 0.05}
MOST_TELLING = "neighbour", "substitute", "context", "newcomer"
SAME_ONSET = 2  # periods apart
STORY_PERIODS = 2
USES_READ = 40  # to see how a word is written
MANY_AUTHORS = 20
FEWEST_AUTHORS = 5  # in effect, as the inverse of the chance that two uses have one author


@dataclass(frozen=True, slots=True)
class Candidate:
    word: str
    other: str  # its new neighbour, or the word whose place it took; empty if the word is new
    phrase: str  # that most of its new uses stand in, or empty
    parts: tuple[str, ...]  # the phrase's content words
    is_name: bool
    in_name: bool  # the phrase is one
    slice: int  # the first that showed the move
    lasting: float  # from 0 to 1: a move that was soon over is more often a story
    turn: float  # about its place among all the moves
    move: Move
    trace: Trace

    @property
    def is_sure(self) -> bool:
        return is_beyond_chance(self.move)

    @property
    def share(self) -> float:
        """Of its new uses that show the move."""
        return len(self.trace.marked) / len(self.trace.new)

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
        """The first `count` that are worth a look, less the `known` entries."""
        word = self._vocabulary.word
        forms = {form for own in spellings(list(known), self.language) for form in own}
        moves = [move for move in self._moves if wanted(move) and word(move.word) not in forms]
        turns = _without_repeats(self._turns(moves, most := 2 * count + 20))
        first = sorted(turns, key=lambda m: (not is_beyond_chance(m), turns[m], m))[:most]
        shown = zip(first, traces(self._corpus, first), strict=True)
        found = (self._candidate(move, trace, turns[move]) for move, trace in shown)
        return list(islice((one for one in found if one and one.phrase not in forms), count))

    def _turns(self, moves: list[Move], most: int) -> dict[Move, float]:
        queues: defaultdict[str, list[Move]] = defaultdict(list)
        for move in sorted(moves, key=lambda move: (-move.strength * self._lasting(move), move)):
            if len(queues[move.signal]) < most:
                queues["name" if self._vocabulary.is_name(move.word) else move.signal].append(move)
        queues["name"].sort(key=lambda move: (-move.evidence, move))
        return {
            move: (place + 0.5) / PARTS[name]
            for name, queue in queues.items()
            for place, move in enumerate(queue)
        }

    def _candidate(self, move: Move, trace: Trace, turn: float) -> Candidate | None:
        """None for a column title, the work of a few authors, or a piece of a word."""
        if not len(trace.marked) or trace.is_title or self._by_few_authors(trace.marked):
            return None
        vocabulary = self._vocabulary
        spots = vocabulary.spots(self._corpus, trace.places[:: len(trace.places) // USES_READ + 1])
        runs = _phrase_runs(move, spots)
        if not runs and is_piece(spots):
            return None
        parts = [token.number for token in runs[0] if token.is_content] if runs else []
        is_named = any(map(vocabulary.is_name, parts)) or self._is_capitalised(runs)
        first = (trace.marked if move.signal == "neighbour" else trace.new)[0]
        return Candidate(
            word=vocabulary.word(move.word),
            other=vocabulary.word(move.other),
            phrase=self._spelling(runs),
            parts=tuple(filter(None, map(vocabulary.word, parts))),
            is_name=vocabulary.is_name(move.word),
            in_name=is_named,
            slice=self.messages["slice"][int(first)],
            lasting=self._lasting(move),
            turn=turn,
            move=move,
            trace=trace,
        )

    def _lasting(self, move: Move) -> float:
        """One that is not over is taken to be half way through."""
        periods = (move.stop - move.start) * (2 if move.stop == self.periods else 1)
        return periods / (periods + STORY_PERIODS)

    def _spelling(self, runs: list[list[Token]]) -> str:
        written = Counter(tuple(token.written.lower() for token in run) for run in runs)
        return joined(max(written, key=written.__getitem__, default=()), self.language)

    def _is_capitalised(self, runs: list[list[Token]]) -> bool:
        count = sum(run[0].written[0].isupper() and run[-1].written[0].isupper() for run in runs)
        return count > CAPITALISED * len(runs) and not self._vocabulary.has_title_case

    def _by_few_authors(self, rows: Ints) -> bool:
        if not self._has_authors:
            return False
        counts = self.messages["author"].gather(rows).drop_nulls().unique_counts().to_numpy()
        return bool(FEWEST_AUTHORS * (counts * (counts - 1.0)).sum() > len(rows) * (len(rows) - 1))


def _phrase_runs(move: Move, spots: list[Spot]) -> list[list[Token]]:
    """Empty unless the move is that of a phrase: a new word's own, or one with the neighbour."""
    runs = set_phrase(spots)
    numbers = {token.number for token in runs[0]}
    has_other = move.signal == "neighbour" and move.other in numbers
    return runs if has_other or (move.signal == "newcomer" and len(numbers) > 1) else []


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
