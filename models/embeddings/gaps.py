"""Reads a use twice in one pass: the gap where the word stood, and the word itself.

The sentence holds a mask in the word's place. The word's own pieces ride along at the same
position. They see the sentence, but it does not see them, so what the model expects in the gap
owes nothing to the word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from wordtide.models.arrays import Floats, Ints, unit
from wordtide.models.embeddings.encoder import Encoder, batches
from wordtide.models.embeddings.pieces import Snippet

PIECES_EACH_SIDE = 12
GAP_WEIGHT = 0.5
SUBSTITUTES = 8
WIDEST_GAP = 3
PIECE_BITS = 20  # a substitute is its pieces' ids, packed into one integer
HIDDEN = -1e4


class Filled(NamedTuple):
    """One use, or with a leading axis, many."""

    vector: Floats  # the word as it reads here, plus the gap
    surprise: Floats  # -log P(word | context); NaN if the model cannot say the word
    substitutes: Ints  # what it expected instead, the likeliest first; 0 for none

    @classmethod
    def without_gaps(cls, vectors: Floats) -> "Filled":
        """From an encoder that has no masked-word head."""
        nothing = np.zeros((len(vectors), 0), np.int64)
        return cls(vectors, np.full(len(vectors), np.nan, np.float32), nothing)


@dataclass(frozen=True, slots=True)
class GapReader:
    """Where the script has no spaces, a piece is a character and each gets a gap of its own."""

    encoder: Encoder
    spellings: Sequence[str]  # the first stands in for all
    unspaced: bool = False

    def read(self, sides: Sequence[tuple[str, str]]) -> Filled:
        snippets = self.encoder.pieces.snippets(self.spellings[0], sides, PIECES_EACH_SIDE)
        vectors, surprise, substitutes = map(np.array, zip(*self.fill(snippets), strict=True))
        # Adding the halves keeps angles nearly as they are, in half the room.
        return Filled(np.add(*np.hsplit(vectors, 2)), surprise, substitutes)

    def fill(self, snippets: Sequence[Snippet]) -> list[Filled]:
        pieces, own = self.encoder.pieces, snippets[0].word
        width = len(own) if self.unspaced and len(own) <= WIDEST_GAP else 1
        forms = {pieces.word(spelling) for spelling in self.spellings}
        sayable = sorted(ids for ids in forms if len(ids) == width and pieces.unknown not in ids)
        answers = np.array(sayable if own in sayable else [], np.int64).reshape(-1, width)
        found: dict[int, Filled] = {}
        for batch in batches([len(left) + len(right) for left, _, right in snippets]):
            some = [snippets[place] for place in batch]
            states, logits = self._run(some, width)
            gaps, words = states[:, :width].mean(axis=1), states[:, width:].mean(axis=1)
            vectors, chances = unit(words) + GAP_WEIGHT * unit(gaps), log_softmax(logits, axis=-1)
            for place, snippet, vector, expected in zip(batch, some, vectors, chances, strict=True):
                substitutes = _substitutes(expected, snippet, answers)
                found[place] = Filled(vector, _surprise(expected, answers), substitutes)
        return [found[place] for place in range(len(snippets))]

    def spell(self, substitute: int) -> str:
        ids = [substitute >> PIECE_BITS * place & 2**PIECE_BITS - 1 for place in range(WIDEST_GAP)]
        text = self.encoder.pieces.decode([id for id in ids if id])
        return "" if text.startswith("##") else text  # the end of a word

    def _run(self, snippets: Sequence[Snippet], width: int) -> list[Floats]:
        """The gaps come first, then the word, then the rest; `positions` keeps the true order."""
        masks, own = [self.encoder.pieces.mask] * width, len(snippets[0].word)
        ids = np.array([[*masks, *word, *left, *right] for left, word, right in snippets])
        length = ids.shape[1]
        positions = [
            np.r_[at : at + width, at : at + own, :at, at + width : length - own]
            for at in (len(snippet.left) for snippet in snippets)
        ]
        word, hidden_from = slice(width, width + own), np.zeros((length, length), np.float32)
        hidden_from[:, word] = hidden_from[word, :width] = HIDDEN
        hidden_from[word, word] = 0
        return self.encoder.run(
            ids,
            positions=np.array(positions),
            hidden_from=hidden_from[None, None],
            asked=np.array([width + own]),
            gaps=np.array([width]),
        )


def _surprise(chances: Floats, answers: Ints) -> Floats:
    """Any spelling will do, so a plural's context is no surprise."""
    if not len(answers):
        return np.array(np.nan, np.float32)
    return np.array(-logsumexp(chances[np.arange(len(chances)), answers].sum(axis=1)), np.float32)


def _substitutes(chances: Floats, snippet: Snippet, answers: Ints) -> Ints:
    """Not the word itself, nor a copy of its context, which may be somebody's name."""
    packed, scores = np.zeros(1, np.int64), np.zeros(1)
    for place, gap in enumerate(chances):
        best = np.argpartition(gap, -2 * SUBSTITUTES)[-2 * SUBSTITUTES :]
        best = best[~np.isin(best, snippet.left + snippet.right)]
        packed = np.add.outer(packed, best << PIECE_BITS * place).ravel()
        scores = np.add.outer(scores, gap[best]).ravel()
    own = (answers << PIECE_BITS * np.arange(len(chances))).sum(axis=1)
    ranked = packed[np.lexsort((packed, -scores))]
    ranked = ranked[~np.isin(ranked, own)][:SUBSTITUTES]
    return np.pad(ranked, (0, SUBSTITUTES - len(ranked)))
