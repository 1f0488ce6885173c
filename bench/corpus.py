"""Messages to time: the user's own text, or generated text with the statistics of real posts."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from vaderSentiment import vaderSentiment

from wordtide.models.arrays import Ints, unit
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.matching.tokens import content_lemma
from wordtide.stream.resources import Resources
from wordtide.stream.sources.fields.choice import FieldChoice
from wordtide.stream.sources.files import read_files

HEADLINE, POST = 8, 16  # mean words
START, DAY = 1_600_041_600, 86_400
TOPICS = 40
# Shares of all words. The last two bring VADER's words to about their rate in English tweets.
TOPICAL, RATED, RULE = 0.25, 0.03, 0.01
DRESSES = {"{}": 0.88, "{},": 0.04, "{}.": 0.04, "{}!": 0.01, "#{}": 0.01, "@{}_1": 0.01}
DRESSES |= {"{} \N{FIRE}": 0.005, "https://example.com/{}": 0.005}
CASES = {str.lower: 0.83, str.title: 0.15, str.upper: 0.02}


class Corpus:
    """A corpus that is too short is repeated."""

    def __init__(self, path: Path | None) -> None:
        self._own = None
        if path:
            self._own = pl.concat(batch["text"] for batch in read_files([path], FieldChoice()))

    def texts(self, count: int, length: int = POST, seed: int = 0) -> pl.Series:
        rng = np.random.default_rng(seed)
        if self._own is None:
            return generate(rng, count, length)
        return self._own.gather(np.resize(rng.permutation(len(self._own)), count))


def generate(rng: Generator, count: int, length: int) -> pl.Series:
    """Zipfian words, some from each message's topic, in varied case and punctuation."""
    words, pools = _vocabulary()
    lengths = 2 + rng.negative_binomial(6, 6 / (4 + length), count)
    shares = [1 - TOPICAL - RATED - RULE, RATED, RULE, TOPICAL]
    pool = rng.choice(4, lengths.sum(), p=shares).astype(np.int8)
    pool += (pool == 3) * np.repeat(rng.integers(TOPICS, size=count, dtype=np.int8), lengths)
    drawn = np.empty(len(pool), np.int64)
    for number, members in enumerate(pools):
        places = np.flatnonzero(pool == number)
        drawn[places] = members[_zipf(rng, len(members), len(places))]
    forms = [dress.format(case(word)) for dress in DRESSES for case in CASES for word in words]
    odds = np.outer([*DRESSES.values()], [*CASES.values()]).ravel()
    tokens = pl.Series(forms).gather(drawn + len(words) * rng.choice(len(odds), len(drawn), p=odds))
    table = pl.DataFrame({"text": tokens, "message": np.repeat(np.arange(count), lengths)})
    return (
        table.set_sorted("message")
        .group_by("message", maintain_order=True)
        .all()["text"]
        .list.join(" ")
    )


def _vocabulary() -> tuple[list[str], list[Ints]]:
    """The encoder's words, which come commonest first: all, VADER's two kinds, and each topic's."""
    vectors = Resources().topics
    ranked = sorted(vectors.index, key=vectors.index.get)
    words = [word for word in ranked if word.isascii() and len(word) > 1]
    matrix = unit(vectors.matrix[[vectors.index[word] for word in words]])
    topics = (matrix @ matrix[1000 : 1000 + 50 * TOPICS : 50].T).argmax(axis=1)
    rated = np.isin(words, [*vaderSentiment.SentimentIntensityAnalyzer().lexicon])
    rules = np.isin(words, [*vaderSentiment.NEGATE, *vaderSentiment.BOOSTER_DICT])
    pools = [topics >= 0, rated, rules, *(topics == topic for topic in range(TOPICS))]
    return words, [np.flatnonzero(pool) for pool in pools]


def _zipf(rng: Generator, size: int, count: int) -> Ints:
    weights = 1 / (np.arange(size) + 2.7)
    return rng.choice(size, count, p=weights / weights.sum())


def words_matching(texts: pl.Series, count: int, share: float) -> list[str]:
    """Content words of these texts that together occur in about this share of them."""
    some = texts.head(200_000).rename("text")
    found = some.str.to_lowercase().str.extract_all("[a-z]{4,}").explode().drop_nulls().unique()
    lemmas = sorted(word for word in found if content_lemma(word, "en") == word)
    uses = Matcher(lemmas).find(some.to_frame().with_columns(id=None, time=None, author=None))
    distance = (pl.col("len") / len(some) * count / share).log().abs()
    return uses.group_by("word").len().sort(distance, "word")["word"].head(count).to_list()


def planted(texts: pl.Series, words: list[str]) -> pl.Series:
    """Put the words in turn into the texts, each at a random place."""
    places = np.random.default_rng(0).random(len(texts))
    table = pl.DataFrame({"words": texts.str.split(" "), "new": np.resize(words, len(texts))})
    old = pl.col("words").list
    place = ((old.len() + 1) * pl.Series(places)).cast(pl.Int64)
    joined = pl.concat_list(old.head(place), "new", old.slice(place)).list.join(" ")
    return table.select(joined).to_series()


def dated(texts: pl.Series, days: int, first: int = 0) -> pl.DataFrame:
    """Messages spread evenly over whole days."""
    seconds = START + first * DAY + np.arange(len(texts)) * days * DAY // len(texts)
    time = pl.from_epoch(pl.Series(seconds)).dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    return pl.DataFrame({"time": time, "text": texts})
