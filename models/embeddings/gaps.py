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
from wordtide.models.embeddings.projection import Projection

PIECES_EACH_SIDE = 12
GAP_WEIGHT = 0.6
SUBSTITUTES = 8
HIDDEN = -1e4


class Filled(NamedTuple):
    """One use, or with a leading axis, many."""

    vector: Floats  # the word as it reads here, and the gap
    surprise: Floats  # -log P(word | context); NaN if the model cannot say the word
    substitutes: Ints  # the pieces that it expected instead, the likeliest first; 0 for none

    @classmethod
    def without_gaps(cls, vectors: Floats) -> "Filled":
        """From an encoder that has no masked-word head."""
        nothing = np.zeros((len(vectors), 0), np.int32)
        return cls(vectors, np.full(len(vectors), np.nan, np.float32), nothing)


@dataclass(frozen=True, slots=True)
class GapReader:
    """Where the script has no spaces, a word's first piece has meaning and may stand for it."""

    encoder: Encoder
    spellings: Sequence[str]  # the first stands in for all
    unspaced: bool = False

    def read(self, sides: Sequence[tuple[str, str]], projection: Projection) -> Filled:
        filled = self.fill(sides)
        return filled._replace(vector=projection(filled.vector))

    def fill(self, sides: Sequence[tuple[str, str]]) -> Filled:
        """With the word's vector and the gap's side by side."""
        snippets = self.encoder.pieces.snippets(self.spellings[0], sides, PIECES_EACH_SIDE)
        return Filled(*map(np.array, zip(*self._fill(snippets, self._answers()), strict=True)))

    def spell(self, substitute: int) -> str:
        return self.encoder.pieces.whole_word(substitute, self.unspaced)

    def _answers(self) -> list[int]:
        """The pieces that say the word. Any spelling will do, so that a plural is no surprise."""
        pieces = self.encoder.pieces
        forms = [pieces.word(word)[: 1 if self.unspaced else None] for word in self.spellings]
        sayable = {ids for ids in forms if len(ids) == 1 and pieces.unknown not in ids}
        return sorted(ids[0] for ids in sayable) if forms[0] in sayable else []

    def _fill(self, snippets: Sequence[Snippet], answers: list[int]) -> list[Filled]:
        found: dict[int, Filled] = {}
        for batch in batches([len(left) + len(right) for left, _, right in snippets]):
            some = [snippets[place] for place in batch]
            states, logits = self._run(some)
            vectors = np.hstack([unit(states[:, 1:].mean(axis=1)), GAP_WEIGHT * unit(states[:, 0])])
            chances = log_softmax(logits[:, 0], axis=-1)
            for place, snippet, vector, expected in zip(batch, some, vectors, chances, strict=True):
                surprise = np.array(-logsumexp(expected[answers]) if answers else np.nan, "f4")
                found[place] = Filled(vector, surprise, _substitutes(expected, snippet, answers))
        return [found[place] for place in range(len(snippets))]

    def _run(self, snippets: Sequence[Snippet]) -> list[Floats]:
        """The gap comes first, then the word, then the rest; `positions` keeps the true order."""
        mask, own = self.encoder.pieces.mask, len(snippets[0].word)
        ids = np.array([[mask, *word, *left, *right] for left, word, right in snippets])
        length = ids.shape[1]
        positions = [
            np.r_[at, at : at + own, :at, at + 1 : length - own]
            for at in (len(snippet.left) for snippet in snippets)
        ]
        word, hidden_from = slice(1, 1 + own), np.zeros((length, length), np.float32)
        hidden_from[:, word] = hidden_from[word, 0] = HIDDEN
        hidden_from[word, word] = 0
        return self.encoder.run(
            ids,
            positions=np.array(positions),
            hidden_from=hidden_from[None, None],
            asked=np.array([1 + own]),
            gaps=np.array([1]),
        )


def plain_projection(encoder: Encoder) -> Projection:
    """For an encoder that has no fitted one, from uses made up of its own vocabulary."""
    words = np.random.default_rng(0).choice(encoder.pieces.vocabulary()[:5000], (64, 9)).tolist()
    sides = [(" ".join([*row[:4], ""]), " ".join(["", *row[5:]])) for row in words]
    uses = (GapReader(encoder, [row[4]]).fill([own]) for row, own in zip(words, sides, strict=True))
    return Projection.folding(np.vstack([use.vector for use in uses]))


def _substitutes(chances: Floats, snippet: Snippet, answers: list[int]) -> Ints:
    """Not the word itself, nor a copy of its context, which may be somebody's name."""
    best = np.argpartition(chances, -2 * SUBSTITUTES)[-2 * SUBSTITUTES :]
    best = best[np.lexsort((best, -chances[best]))]
    best = best[~np.isin(best, [*snippet.left, *snippet.right, *answers])][:SUBSTITUTES]
    return np.pad(best, (0, SUBSTITUTES - len(best))).astype(np.int32)
