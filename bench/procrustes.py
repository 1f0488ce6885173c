"""The usual method: word2vec for each period, aligned by Procrustes (Hamilton et al., 2016).

    python bench/procrustes.py MESSAGES.jsonl OUT.txt

It runs in a process of its own, which never imports wordtide, and writes the words that moved
furthest between any two of its periods, one on each line.
"""

import json
import os
import re
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from scipy.linalg import orthogonal_procrustes

PERIODS = 4  # with as many messages in each
FEWEST_USES = 30  # in both periods; rarer words' vectors are mostly noise


def periods(path: Path) -> list[list[list[str]]]:
    words = re.compile(r"\w+").findall
    with path.open(encoding="utf-8") as lines:
        rows = [
            (row["time"], list(map(sys.intern, words(row["text"].lower()))))
            for row in map(json.loads, lines)
        ]
    texts = [text for _, text in sorted(rows, key=lambda row: row[0])]
    size = -(-len(texts) // PERIODS)
    return [texts[first : first + size] for first in range(0, len(texts), size)]


def distances(earlier: KeyedVectors, later: KeyedVectors) -> Counter[str]:
    shared = [
        word
        for word in earlier.index_to_key
        if word in later
        and min(vectors.get_vecattr(word, "count") for vectors in (earlier, later)) >= FEWEST_USES
    ]
    old, new = (
        np.array([one.get_vector(w, norm=True) for w in shared]) for one in (earlier, later)
    )
    rotation, _ = orthogonal_procrustes(old, new)
    return Counter(dict(zip(shared, 1 - (old @ rotation * new).sum(axis=1), strict=True)))


def main(path: Path, out: Path) -> None:
    models = [Word2Vec(texts, sg=1, workers=os.cpu_count()).wv for texts in periods(path)]
    furthest = Counter[str]()
    for pair in combinations(models, 2):
        furthest |= distances(*pair)
    out.write_text("".join(f"{word}\n" for word, _ in furthest.most_common()), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
