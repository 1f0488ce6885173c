"""Turns sampled uses into what the sense model reads: vectors, numbers, words and hashes."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from wordtide.models.arrays import Floats, unit
from wordtide.models.embeddings.gaps import Filled, GapReader
from wordtide.models.senses.copies import boilerplate
from wordtide.models.senses.usage import UNKNOWN, Usage, pack
from wordtide.stream.matching.lemmas import ContextWord, context_words, sentence_around
from wordtide.stream.matching.spellings import main_spelling, spellings
from wordtide.stream.matching.tokens import content_lemma, is_unspaced, words
from wordtide.stream.records import Use
from wordtide.stream.resources import Resources

WORDS_EACH_SIDE = 16
LEMMAS_EACH_SIDE = 8
SAMPLER_WORDS = 5  # each side, as in the paper
FALL_OFF = 0.85  # of a lemma's weight, for each step away from the word
FRAME_TOKENS = 2
FRAME_REACH = 200  # characters
_NUMBER = re.compile(r"\d+")

Sides = tuple[list[ContextWord], list[ContextWord]]


@dataclass(frozen=True, slots=True)
class Reading:
    usage: Usage
    contexts: list[list[str]]  # as they are written, so that keywords are


class UseReader:
    """The entry's first spelling stands in for all, so that no inflection looks like a sense."""

    def __init__(self, entry: str, resources: Resources, embeddings: bool) -> None:
        self._entry, self._word = entry, main_spelling(entry)
        self._resources, self._language = resources, resources.language
        self._embeddings = embeddings

    @cached_property
    def gaps(self) -> GapReader | None:
        """None if the encoder has no masked-word head."""
        if not (self._embeddings and (encoder := self._resources.word_encoder).has_head):
            return None
        return GapReader(encoder, _forms(self._entry, self._language), is_unspaced(self._word))

    def read(self, number: int, sample: Sequence[Use]) -> Reading:
        sides = [
            context_words(use.text, use.start, use.end, self._language, LEMMAS_EACH_SIDE)
            for use in sample
        ]
        filled, context = self._vectors([_snippet(use) for use in sample], sides)
        nearest = [[side[0].lemma if side else "" for side in pair] for pair in sides]
        usage = Usage(
            slices=np.full(len(sample), number),
            places=np.arange(len(sample), dtype=np.int32),
            word=pack(filled.vector),
            context=pack(context),
            surprise=filled.surprise,
            substitutes=filled.substitutes,
            neighbours=np.array([list(map(_hash, pair)) for pair in nearest], np.uint32),
            # Short enough that a hash cannot single out a person.
            authors=np.array([_hash(use.author or "") & 0xFFFF for use in sample], np.uint16),
            capital=np.array([use.text[use.start : use.start + 1].isupper() for use in sample]),
            original=~boilerplate([_frames(use, self._language) for use in sample]),
        )
        near = (left[:SAMPLER_WORDS] + right[:SAMPLER_WORDS] for left, right in sides)
        return Reading(usage, [[w.form for w in own if w.lemma != self._word] for own in near])

    def distinct(self, candidates: Sequence[str], most: int) -> list[str]:
        """The first of them that are content words, one form of each, and not the watched word."""
        found: dict[str | None, str] = {None: "", content_lemma(self._word, self._language): ""}
        for word in candidates:
            found.setdefault(content_lemma(word, self._language), word)
        return list(filter(None, found.values()))[:most]

    def spell(self, substitutes: Sequence[int]) -> list[str]:
        spelt = [self.gaps.spell(code).lower() for code in substitutes] if self.gaps else []
        return [word for word in spelt if words(word, self._language) == [word]]

    def _vectors(
        self, snippets: list[tuple[str, str]], sides: list[Sides]
    ) -> tuple[Filled, Floats]:
        resources = self._resources
        if not self._embeddings:  # a constant stands in for what an encoder's vectors all share
            topics = self._topics(sides)
            constant = unit(np.ones(topics.shape[1], np.float32))
            return Filled.without_gaps(topics + constant), topics + constant / 3
        own, wholes = resources.topic_encoder.embed_word(self._word, snippets)
        context = unit(wholes) + (self._topics(sides) if resources.topics_match else 0)
        if self.gaps:
            return self.gaps.read(snippets, resources.projection), context
        if resources.word_encoder is not resources.topic_encoder:
            own = resources.word_encoder.embed_word(self._word, snippets)[0]
        return Filled.without_gaps(own), context

    def _topics(self, sides: list[Sides]) -> Floats:
        """The mean word vector of each use's lemmas, the nearest counting most."""
        vectors = self._resources.topics
        rows = np.zeros((len(sides), 2 * LEMMAS_EACH_SIDE), np.int64)
        weights = np.zeros(rows.shape, np.float32)
        for use, pair in enumerate(sides):
            known = [
                (vectors.index[word.lemma], FALL_OFF**step)
                for side in pair
                for step, word in enumerate(side)
                if word.lemma in vectors.index
            ]
            if known:
                rows[use, : len(known)], weights[use, : len(known)] = zip(*known, strict=True)
        return unit((weights[:, None] @ unit(vectors.matrix[rows]))[:, 0])


@lru_cache(maxsize=1 << 14)
def _forms(entry: str, language: str) -> tuple[str, ...]:
    """A tracker is made anew at each close, and the dictionary is slow to ask."""
    forms = [main_spelling(entry), *spellings([entry], language)[0]]
    return (*forms, *map(str.title, forms))


def _snippet(use: Use) -> tuple[str, str]:
    text, start, end = sentence_around(use.text, use.start, use.end, WORDS_EACH_SIDE)
    return text[:start], text[end:]


def _frames(use: Use, language: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The message from its start to the word, and from the word to its end, less any numbers.

    A word at the very edge takes tokens from its other side, or all such uses would match.
    """
    sides = use.text[max(use.start - FRAME_REACH, 0) : use.start], use.text[use.end :][:FRAME_REACH]
    before, after = (words(_NUMBER.sub("0", side.lower()), language) for side in sides)
    fewest = FRAME_TOKENS + is_unspaced(use.text[use.start : use.end])  # a segmenter cuts names up
    opening = (*before, "<word>", *after[: max(fewest - len(before), 0)])
    closing = (*before[::-1][: max(fewest - len(after), 0)], "<word>", *after, "<end>")
    return opening, closing


def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) if text else UNKNOWN
