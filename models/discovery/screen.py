"""All four signals over the whole vocabulary."""

from wordtide.models.arrays import Ints
from wordtide.models.discovery import neighbours, substitutes
from wordtide.models.discovery.contexts import new_contexts
from wordtide.models.discovery.corpus import Corpus, Move, commonest, uses_of
from wordtide.models.discovery.newcomers import newcomers

# How many words each signal reads, and how many uses of each.
NEIGHBOUR_WORDS, NEIGHBOUR_USES = 50_000, 20_000
SUBSTITUTE_WORDS, SUBSTITUTE_USES = 5000, 4000
# Evidence that hardly a word reaches when the dates of a corpus are shuffled.
BEYOND_CHANCE = {"neighbour": 14.0, "context": 4.5, "substitute": 7.0, "newcomer": 14.0}


def screen(corpus: Corpus, onsets: Ints) -> list[Move]:
    """Each word's strongest move by each signal, whether or not it is beyond chance."""
    return _by_substitutes(corpus, onsets) + _by_messages(corpus.first_uses(), onsets)


def _by_substitutes(corpus: Corpus, onsets: Ints) -> list[Move]:
    totals, fewest = corpus.totals(), substitutes.FEWEST_OLD + substitutes.FEWEST_NEW
    words = commonest(totals[-1], fewest, SUBSTITUTE_WORDS)
    uses = uses_of(corpus, words, totals[-1], SUBSTITUTE_USES)
    return substitutes.new_substitutes(corpus, uses, totals, onsets)


def _by_messages(corpus: Corpus, onsets: Ints) -> list[Move]:
    """These signals count, and a text that repeats itself is still one witness."""
    totals, fewest = corpus.totals(), neighbours.FEWEST_OLD + neighbours.FEWEST_TOGETHER
    words = commonest(totals[-1], fewest, NEIGHBOUR_WORDS)
    uses = uses_of(corpus, words, totals[-1], NEIGHBOUR_USES)
    moves = neighbours.new_neighbours(corpus, uses, totals, onsets)
    return moves + new_contexts(corpus, uses, onsets) + newcomers(totals, onsets)


def is_beyond_chance(move: Move) -> bool:
    return move.evidence >= BEYOND_CHANCE[move.signal]
