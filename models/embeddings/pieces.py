"""An encoder's tokenizer: text to the ids of its pieces, and back."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

LONGEST_TEXT = 128  # pieces
MASKS = ("[MASK]", "<mask>")
UNKNOWNS = ("[UNK]", "<unk>")


class Snippet(NamedTuple):
    """The ids of a use, with the marks that open and close a text."""

    left: tuple[int, ...]
    word: tuple[int, ...]
    right: tuple[int, ...]


class Pieces:
    def __init__(self, file: Path) -> None:
        loaded = Tokenizer.from_file(str(file))
        loaded.padding = loaded.truncation = None
        self._tokenizer = loaded.compile()
        marks = self._tokenizer.encode("").ids
        self._opening, self._closing = marks[:1], marks[1:]
        self.mask, self.unknown = self._first_of(MASKS), self._first_of(UNKNOWNS)

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Text stays text: "[MASK]" in a message is not a mask."""
        encodings = self._tokenizer.encode_batch(
            list(texts), add_special_tokens=False, encode_special_tokens=True
        )
        return [encoding.ids for encoding in encodings]

    def texts(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._opening + ids[:LONGEST_TEXT] + self._closing for ids in self.ids(texts)]

    def word(self, word: str) -> tuple[int, ...]:
        """As in mid-sentence. Byte-level tokenizers join a space to the word after it."""
        [ids] = self.ids([f" {word}"])
        return tuple(id for id in ids if len(ids) == 1 or self.decode([id]) or id == self.unknown)

    def snippets(self, word: str, sides: Sequence[tuple[str, str]], reach: int) -> list[Snippet]:
        """`word` between each pair of sides, with at most `reach` pieces of each."""
        own = self.word(word)[:reach] or (self.unknown or 0,)
        lefts = self.ids([left.rstrip() for left, _ in sides])
        rights = self.ids([right for _, right in sides])
        return [
            Snippet((*self._opening, *left[-reach:]), own, (*right[:reach], *self._closing))
            for left, right in zip(lefts, rights, strict=True)
        ]

    def decode(self, ids: Sequence[int]) -> str:
        return "".join(self._tokenizer.decode(list(ids)).split())

    def whole_word(self, id: int, unspaced: bool) -> str:
        """A piece's text, or nothing if it can only end a word."""
        text = self.decode([id])
        return text if unspaced or self.word(text) == (id,) else ""

    def vocabulary(self) -> list[str]:
        """The whole words that the tokenizer knows, in its own order."""
        ids = self._tokenizer.get_vocab(with_added_tokens=False)
        # SentencePiece and byte-level vocabularies mark a word's start; WordPiece marks the rest.
        starts = [token for token in ids if token[0] in "\u2581\u0120"]
        tokens = sorted(starts if 4 * len(starts) > len(ids) else ids, key=ids.__getitem__)
        words = (self._tokenizer.decode([ids[token]]).strip() for token in tokens)
        return list(dict.fromkeys(filter(str.isalpha, words)))

    def _first_of(self, tokens: Sequence[str]) -> int | None:
        ids = map(self._tokenizer.token_to_id, tokens)
        return next((id for id in ids if id is not None), None)
