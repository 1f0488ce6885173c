"""How a word is written where it moved: alone, in a set phrase, or as a piece of something else."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

MOSTLY = 2 / 3
LONGEST_PIECE = 3  # letters
JOINS_NEXT, JOINS_LAST = frozenset("-./&+("), frozenset("-./&+)")


class Token(NamedTuple):
    number: int
    written: str
    is_content: bool


class Spot(NamedTuple):
    """One use. Both sides run outwards from the word."""

    left: list[Token]
    word: Token
    right: list[Token]


def is_piece(spots: Sequence[Spot]) -> bool:
    """A few letters that are mostly joined to others, as in "G.O.P.", "pre-war" or "(en)"."""
    word = spots[0].word.written
    joined = sum(
        any(token.written in JOINS_NEXT for token in left[:1])
        or any(token.written in JOINS_LAST for token in right[:1])
        for left, _, right in spots
    )
    return len(word) <= LONGEST_PIECE and word.isascii() and 2 * joined > len(spots)


def set_phrase(spots: Sequence[Spot]) -> list[list[Token]]:
    """The longest run of words that most of the uses stand in, as each of those writes it.

    It begins and ends with a content word, and a hyphen counts as a space.
    """
    holding = [Spot(_words(left), word, _words(right)) for left, word, right in spots]
    fewest, reach = MOSTLY * len(spots), [0, 0]
    while True:
        longer = [_agreeing(holding, side, reach[side]) for side in (0, 1)]
        side = int(len(longer[1]) >= len(longer[0]))
        if len(longer[side]) < fewest:
            break
        holding = longer[side]
        reach[side] += 1
    return [
        [*_trimmed(left[: reach[0]])[::-1], word, *_trimmed(right[: reach[1]])]
        for left, word, right in holding
    ]


def _agreeing(spots: list[Spot], side: int, step: int) -> list[Spot]:
    """Those that have the commonest word at this step to the left (0) or the right."""
    sides = [spot.right if side else spot.left for spot in spots]
    numbers = [tokens[step].number if step < len(tokens) else 0 for tokens in sides]
    usual = [number for number, _ in Counter(filter(None, numbers)).most_common(1)]
    return [spot for spot, number in zip(spots, numbers, strict=True) if number in usual]


def _words(tokens: list[Token]) -> list[Token]:
    """As far as the first punctuation or number."""
    tokens = [token for token in tokens if token.written != "-"]
    ends = (n for n, token in enumerate(tokens) if not token.written[0].isalpha())
    return tokens[: next(ends, len(tokens))]


def _trimmed(tokens: list[Token]) -> list[Token]:
    while tokens and not tokens[-1].is_content:
        tokens = tokens[:-1]
    return tokens
