"""What wordtide knows of words before it has read any: the files in `data/`.

A line of a text file is a key, a colon, and entries with commas between them. The key is a valence,
or it names a part of the language's grammar.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from vaderSentiment.vaderSentiment import N_SCALAR

from wordtide.models.arrays import Floats

DATA = Path(__file__).with_name("data")
PRIOR = DATA / "prior.npz"
LANGUAGES = ("de", "en", "es", "ja", "zh")
RULES = ("not", "but", "very")  # VADER's rules apply to the words that are listed under these


class Lexicon(NamedTuple):
    valences: Mapping[str, float] = {}
    translations: Mapping[str, str] = {}  # a word, and which of RULES it means


def of(language: str) -> Lexicon:
    """For English, only what VADER lacks or gets wrong. Empty for a language with no file."""
    return read(DATA / f"{language}.txt") if language in LANGUAGES else Lexicon()


def people() -> list[str]:
    return list(read(DATA / "people.txt").valences)


def read(path: Path) -> Lexicon:
    listed: defaultdict[str, list[str]] = defaultdict(list)
    for line in path.read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            key, entries = line.split(": ")
            listed[key] += entries.split(", ")
    translations = {word: rule for rule in RULES for word in listed.pop(rule, [])}
    endings, negations = ["", *listed.pop("endings", [])], listed.pop("not after", [])
    given = {entry: float(key) for key, entries in listed.items() for entry in entries}
    whole = {entry: value for entry, value in given.items() if not entry.endswith("-")}
    stems = {entry[:-1]: value for entry, value in given.items() if entry not in whole}
    inflected = {stem + ending: value for stem, value in stems.items() for ending in endings}
    negated = {entry + no: N_SCALAR * value for entry, value in whole.items() for no in negations}
    return Lexicon(inflected | negated | whole, translations)


def prior() -> dict[str, float]:
    """What each English word adds to an opinion. `python -m bench.prior` makes the file."""
    with np.load(PRIOR) as saved:
        words = saved["words"].tobytes().decode().split("\n")
        return dict(zip(words, saved["weights"].tolist(), strict=True))


def save_prior(words: Sequence[str], weights: Floats) -> None:
    spelt = np.frombuffer("\n".join(words).encode(), np.uint8)
    np.savez_compressed(PRIOR, words=spelt, weights=weights.round(2).astype(np.float16))
