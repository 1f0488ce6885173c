"""Finds the uses of watched words in messages."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from wordtide.models.arrays import Ints
from wordtide.stream.matching.characters import CLOSE_RUN, OPEN_RUN
from wordtide.stream.matching.patterns import UNBROKEN, UNSPACED
from wordtide.stream.matching.scan import build_index, scan
from wordtide.stream.matching.segmenters import Segmenter, segmenter
from wordtide.stream.matching.spellings import spellings
from wordtide.stream.records import EVERY_USE, USES

_UNSPACED_WORD = re.compile(f"[{UNSPACED}]{{2,}}")
_MARK_RUNS = (
    pl.first()
    .str.replace_all(f"[{OPEN_RUN}{CLOSE_RUN}]", " ")
    .str.replace_all(UNBROKEN, f"{OPEN_RUN}${{0}}{CLOSE_RUN}")
)


class Matcher:
    """Matches whole words in any case and inflection, outside links and others' @handles.

    An entry is a word, phrase, hashtag or emoji, or several of them between bars: `colour|color`.
    A leading `=` turns inflection off for that spelling.
    """

    def __init__(self, entries: Sequence[str], language: str | None = None) -> None:
        self._segmenter = segmenter(language)
        self.entries = list(dict.fromkeys(entries))
        self.spellings = dict(zip(self.entries, spellings(self.entries, language), strict=True))
        self._words = pl.Series("word", self.entries, pl.String)
        groups = self.spellings.values()
        flat = pl.Series([spelling for group in groups for spelling in group], dtype=pl.String)
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self._index = build_index(flat, owners) if self.entries else None

    def find(self, messages: pl.DataFrame) -> pl.DataFrame:
        """USES, by message and then by place in it. Further columns are carried along."""
        matches = self._matches(messages["text"])
        if EVERY_USE in messages.columns:
            matches = self._with_repeats(messages["text"], matches)
            messages = messages.drop(EVERY_USE)
        rows, entries, starts, ends = matches.T.astype(np.uint32, "C")
        uses: pl.DataFrame = messages[rows].hstack(
            [
                pl.Series("row", rows),
                self._words.gather(entries),
                pl.Series("start", starts.astype(np.int32)),
                pl.Series("end", ends.astype(np.int32)),
            ]
        )
        return uses[[*USES, *(name for name in messages.columns if name not in USES)]]

    def locate(self, word: str, text: str) -> tuple[int, int] | None:
        """Where the entry `word` first occurs in the text."""
        # Replacing a lone surrogate keeps every offset.
        texts = pl.Series([text.encode(errors="replace").decode()])
        for _, entry, start, end in self._matches(texts).tolist():
            if self.entries[entry] == word:
                return start, end
        return None

    def _with_repeats(self, texts: pl.Series, matches: Ints) -> Ints:
        """Look again in what follows each match, until nothing more is found."""
        found = [matches]
        while len(last := found[-1]):
            rests = texts.gather(last[:, 0]).str.slice(pl.Series(last[:, 3]))
            again = self._matches(rests)
            again = again[again[:, 1] == last[again[:, 0], 1]]
            again[:, 2:] += last[again[:, 0], 3:]
            again[:, 0] = last[again[:, 0], 0]
            found.append(again)
        every = np.concatenate(found)
        return every[np.lexsort((every[:, 2], every[:, 0]))]

    def _matches(self, texts: pl.Series) -> Ints:
        """Scan everything once, then look closely where a match may be part of a link or word."""
        if self._index is None or texts.is_empty():
            return np.empty((0, 4), np.int64)
        matches = scan(texts, self._index)
        doubtful = np.zeros(len(texts), np.bool_)
        doubtful[matches[matches[:, -1] == 0, 0]] = True
        if len(rows := np.flatnonzero(doubtful)):
            marked = texts.gather(rows).to_frame().select(_MARK_RUNS).to_series()
            if split := self._segmenter:
                marked = pl.Series([_mark_words(text, split) for text in marked])
            checked = scan(marked, self._index, marked=True)
            checked[:, 0] = rows[checked[:, 0]]
            matches = np.concatenate([matches.compress(~doubtful[matches[:, 0]], axis=0), checked])
            matches = matches.take(np.argsort(matches[:, 0], kind="stable"), axis=0)
        return matches[:, :-1]


def _mark_words(text: str, split: Segmenter) -> str:
    """Make a run of each word in an unspaced script, so that no match splits one."""
    parts, done = [], 0
    for start, end, _ in split(text):
        if _UNSPACED_WORD.fullmatch(text, start, end):
            parts += [text[done:start], OPEN_RUN, text[start:end], CLOSE_RUN]
            done = end
    return "".join([*parts, text[done:]])
