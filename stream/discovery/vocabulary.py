"""From messages to the arrays that the screen reads, and from its word numbers back to words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from wordtide.models.arrays import Flags, Ints
from wordtide.models.discovery.corpus import BREAK, Corpus
from wordtide.models.discovery.templates import outside_templates
from wordtide.models.discovery.traces import NEAR, around
from wordtide.stream.discovery.phrases import Spot, Token
from wordtide.stream.matching.languages import dictionary_code
from wordtide.stream.matching.tokens import token_table

PIECE_BYTES = 4 << 20
MOST_WORDS = 200_000
RARE_NUMBERS = 20_000  # shared by all rarer words, which still tell one message from another
SEPARATORS = ":;|[]\u2013\u2014\uff1a\uff5c\u3010\u3011"
CAPITALISED = 0.9  # of a name's uses, at least
SELDOM = 0.05  # of a word's uses
_NOUNS_IN_CAPITALS = ("de", "lb")
_NOT_CONTENT = " "  # starts the key of any token without a lemma

_LOWER = pl.col("word").str.to_lowercase()
_KEY = pl.coalesce("lemma", _NOT_CONTENT + _LOWER.str.replace(r"^\d.*", "0"))


@dataclass(frozen=True, slots=True)
class Piece:
    """Some texts, tokenised. `tokens` are rows of `forms`, which has `key`, `word` and `uses`."""

    tokens: Ints
    lengths: Ints
    forms: pl.DataFrame


def pieces(texts: pl.Series, language: str) -> Iterator[Piece]:
    """Tokenising takes many times a text's size, so it is done a little at a time."""
    numbers = texts.str.len_bytes().cast(pl.Int64).cum_sum() // PIECE_BYTES
    first, on = 0, ["word", "lemma"]
    for count in numbers.rle().struct.field("len"):
        table, first = token_table(texts.slice(first, count), language), first + count
        forms = table.group_by(on, maintain_order=True).len("uses").with_row_index()
        rows = table.join(forms[*on, "index"], on, nulls_equal=True, maintain_order="left")
        lengths = np.bincount(table["row"].to_numpy(), minlength=count)
        yield Piece(rows["index"].to_numpy(), lengths, forms.select("word", "uses", key=_KEY))


class Vocabulary:
    """Words by number, the commonest first. A content word goes by its lemma."""

    def __init__(self, some: Sequence[Piece], language: str) -> None:
        uses, capital = pl.col("uses"), pl.col("word").str.contains(r"^\p{Lu}")
        forms = pl.concat(piece.forms for piece in some).with_columns(capitals=uses * capital)
        spellings = forms.group_by("key", form=_LOWER).agg(pl.sum("uses", "capitals"))
        # A lemma that the text hardly has is the lemmatiser's mistake, as "mar" for "Mars".
        is_lemma = (pl.col("form") == pl.col("key")) & (uses >= SELDOM * uses.sum().over("key"))
        best = spellings.sort(is_lemma, "uses", "form", descending=True)
        table = best.group_by("key").agg(pl.first("form"), pl.sum("uses", "capitals"))
        self._table = table.sort("uses", "key", descending=True).with_row_index("number", BREAK + 1)
        self._words = ["", *self._table["form"].head(MOST_WORDS)]
        self._language, self._written = language, forms["word"]
        firsts = np.cumsum([0, *(len(piece.forms) for piece in some)]).tolist()
        self._forms = np.concatenate([p.tokens + n for p, n in zip(some, firsts, strict=False)])
        self._numbers = self._numbers_of(forms)
        self._breaks = np.concatenate([[0], *(piece.lengths + 1 for piece in some)]).cumsum()

    def corpus(self, periods: Ints) -> Corpus:
        """`periods` has each message's."""
        before = self._breaks - np.arange(len(self._breaks))
        tokens = np.insert(self._numbers[self._forms], before, BREAK)
        each = np.append(0, periods).astype(np.int16).repeat(np.diff(self._breaks, prepend=-1))
        content = self._flags(~pl.col("key").str.starts_with(_NOT_CONTENT))
        separators = self._flags(pl.col("form").is_in(list(SEPARATORS)))
        return Corpus(tokens, each, outside_templates(tokens, separators), content)

    def word(self, number: int) -> str:
        return self._words[number] if number <= MOST_WORDS else ""

    def spots(self, corpus: Corpus, places: Ints) -> list[Spot]:
        """The tokens around each of these places, as they are written."""
        rows, inside = around(corpus, places)
        at = rows[inside]
        written = self._written.gather(self._forms[at - np.searchsorted(self._breaks, at)])
        numbers = corpus.tokens[at]
        tokens = map(Token, numbers.tolist(), written, corpus.content[numbers].tolist())
        return [
            Spot([*islice(tokens, left)][::-1], next(tokens), [*islice(tokens, right)])
            for left, right in zip(inside[:, :NEAR].sum(1), inside[:, -NEAR:].sum(1), strict=True)
        ]

    @cached_property
    def has_title_case(self) -> bool:
        """Whether most content words have a capital, so that a phrase's says nothing."""
        content = self._table.filter(~pl.col("key").str.starts_with(_NOT_CONTENT))
        is_usual = 2 * content["capitals"].sum() > content["uses"].sum()
        return is_usual or dictionary_code(self._language) in _NOUNS_IN_CAPITALS

    def is_name(self, number: int) -> bool:
        """Nearly always capitalised, and no ordinary word. Headlines capitalise those too."""
        import simplemma

        row = self._table.row(number - 1, named=True)
        if row["capitals"] < CAPITALISED * row["uses"]:
            return False
        code, word = dictionary_code(self._language), row["form"]
        if not code or not simplemma.is_known(word, code):
            return True
        return code not in _NOUNS_IN_CAPITALS and not simplemma.lemmatize(word, code).islower()

    def _numbers_of(self, forms: pl.DataFrame) -> Ints:
        known = forms.join(self._table["key", "number"], "key", maintain_order="left")
        numbers = known["number"].to_numpy().astype(np.int32)
        return np.where(numbers > MOST_WORDS, MOST_WORDS + 1 + numbers % RARE_NUMBERS, numbers)

    def _flags(self, test: pl.Expr) -> Flags:
        common = self._table.head(MOST_WORDS).select(test).to_series().to_numpy()
        return np.pad(common, (1, RARE_NUMBERS * (len(self._table) > MOST_WORDS)))
