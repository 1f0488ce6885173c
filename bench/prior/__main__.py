"""Distil a sentiment model and the labels in leanings.txt into one weight for each word.

    python -m bench.prior --wordnet /usr/share/wordnet --semcor semcor3.0.tar.xz --cache rated.jsonl

The first run needs torch and transformers. Later ones read the teacher's ratings from the cache.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from bench.prior import teacher, texts
from wordtide.models.arrays import Floats, unit
from wordtide.models.polarity import lexicons, space, vader
from wordtide.models.polarity.tokens import Tokeniser
from wordtide.stream.resources import Resources

SURE = 4.0  # the teacher's usual log odds
# What each source adds to a word's weight, on VADER's scale.
TAUGHT, LABELLED, LIKE_LABELLED = 0.26, 0.34, 0.45


def ridge(features: Floats, targets: Floats) -> Floats:
    return np.linalg.solve(features.T @ features + np.eye(features.shape[1]), features.T @ targets)


def bags(sentences: list[str], words: list[str]) -> tuple[list[str], sparse.csr_array]:
    """The sentences that are the sum of their words, and their counts over the root of length."""
    turns = [*vader.NEGATIONS, "but"]
    tokeniser, nowhere = Tokeniser(["", *words, *turns]), np.zeros(len(sentences), np.int32)
    tokens = tokeniser.split(sentences, nowhere, nowhere, nowhere[:0])
    lengths = np.diff(tokens.bounds)
    counts = sparse.csr_array(
        (np.repeat(1 / np.sqrt(lengths + 2), lengths), tokens.ids, tokens.bounds),
        (len(sentences), 1 + len(words) + len(turns)),
    )
    plain = np.flatnonzero(counts[:, 1 + len(words) :].sum(axis=1) == 0)
    return [sentences[i] for i in plain], counts[plain][:, 1 : 1 + len(words)]


def taught(words: list[str], vectors: Floats, sentences: list[str], cache: Path) -> Floats:
    """Regress the teacher's ratings on what is known of each word, and the rest on the words."""
    framed = np.reshape(teacher.log_odds(texts.framed(words), cache), (len(words), -1)).mean(axis=1)
    alone = (framed - np.median(framed)) / SURE * space.rarity(len(words))
    valences = vader.analyser("en", {}).lexicon
    known = np.column_stack([alone, [valences.get(word, 0) for word in words], vectors])
    sentences, counts = bags(sentences, words)
    odds = np.array(teacher.log_odds(sentences, cache)) / SURE
    features = np.column_stack([counts @ known, np.ones(len(odds))])
    weights = ridge(features, odds)
    return known @ weights[:-1] + lsqr(counts, odds - features @ weights, damp=1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("wordnet", "semcor", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    args = parser.parse_args()
    table = Resources().vectors
    words = [word for word in table.words if word.isascii() and word.isalpha() and len(word) > 1]
    vectors = unit(table.matrix[[table.index[word] for word in words]])
    damped = vectors * space.rarity(len(words))[:, None]

    listed = lexicons.read(Path(__file__).with_name("leanings.txt")).valences
    labels = np.array([listed.get(word, np.nan) for word in words])
    has_label = ~np.isnan(labels)
    weights = (
        TAUGHT * taught(words, damped, texts.sentences(args.wordnet, args.semcor), args.cache)
        + LABELLED * np.nan_to_num(labels)
        + LIKE_LABELLED * damped @ ridge(vectors[has_label], labels[has_label])
    )
    lexicons.save_prior(words, weights)


if __name__ == "__main__":
    main()
