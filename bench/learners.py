"""Compare online learners on the same vectors and the same weak labels, then the parts of a score.

    python bench/learners.py posts.jsonl.gz --watch game,night [--vectors FILE]

The corpus is JSON Lines with `text` and, optionally, a `label` given by people ("positive" or
"negative"), which only the last row learns from. Each use is predicted before it is learned from.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from wordtide.models.arrays import Floats
from wordtide.models.polarity.classifier import MultikernelClassifier
from wordtide.models.polarity.model import PolarityModel, weak_labels
from wordtide.models.polarity.paper import PaperClassifier
from wordtide.models.polarity.reader import LEANING, Reader, Readings
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.resources import Resources

Learner = Callable[[Floats, Floats], Floats]  # vectors and labels (NaN for none) -> predictions
Step = Callable[[Floats, Floats, Floats, float], None]  # changes the weights and their covariance


def perceptron(weights: Floats, covariance: Floats, x: Floats, y: float) -> None:
    if y * (weights @ x) <= 0:
        weights += y * x


def passive_aggressive(c: float, weights: Floats, covariance: Floats, x: Floats, y: float) -> None:
    """PA-I (Crammer and others, 2006); with an infinite `c` it is the plain algorithm."""
    weights += min(c, max(1 - y * (weights @ x), 0) / (x @ x)) * y * x


def confidence_weighted(
    phi: float, weights: Floats, covariance: Floats, x: Floats, y: float
) -> None:
    """With a full covariance and the variance constraint (Dredze, Crammer and Pereira, 2008)."""
    gain = covariance @ x
    margin, variance = y * (weights @ x), x @ gain
    if margin < phi * variance:
        b = 1 + 2 * phi * margin
        alpha = (np.sqrt(b * b - 8 * phi * (margin - phi * variance)) - b) / (4 * phi * variance)
        weights += alpha * y * gain
        covariance -= np.outer(gain, gain) / (1 / (2 * alpha * phi) + variance)


def linear(step: Step, vectors: Floats, labels: Floats) -> Floats:
    rows = np.column_stack([vectors, np.ones(len(vectors))])
    weights, covariance = np.zeros(rows.shape[1]), np.eye(rows.shape[1])
    predictions = np.empty(len(rows))
    for i, (x, y) in enumerate(zip(rows, labels, strict=True)):
        predictions[i] = weights @ x
        if not np.isnan(y):
            step(weights, covariance, x, y)
    return predictions


def default(vectors: Floats, labels: Floats) -> Floats:
    return MultikernelClassifier(vectors.shape[1]).learn(vectors, labels)


def paper(variances: tuple[float, float], vectors: Floats, labels: Floats) -> Floats:
    return PaperClassifier(vectors.shape[1], variances).learn(vectors, labels)


# Each rival is shown at the best of its settings for this corpus; the default has only one.
LEARNERS: dict[str, list[Learner]] = {
    "Default": [default],
    "The paper's update": [partial(paper, pair) for pair in ((0.8, 0.3), (2, 0.5), (4, 0.36))],
    "Passive-Aggressive": [
        partial(linear, partial(passive_aggressive, c)) for c in (0.03, 0.1, 0.3, 1, np.inf)
    ],
    "Perceptron": [partial(linear, perceptron)],
    "Confidence-weighted": [
        partial(linear, partial(confidence_weighted, phi)) for phi in (0.1, 0.5, 1, 2)
    ],
}


def balanced_accuracy(predictions: Floats, labels: Floats) -> float:
    sides = labels == -1, labels == 1
    return float(np.mean([accuracy(predictions[side], labels[side]) for side in sides]))


def accuracy(predictions: Floats, labels: Floats) -> float:
    return float(np.nanmean((np.sign(predictions) * labels + 1) / 2))


def read_uses(corpus: Path, words: list[str]) -> list[pl.DataFrame]:
    """Each word's uses in one fixed random order, with people's labels as -1, 1 or null."""
    posts = pl.read_ndjson(corpus, schema={"text": pl.String, "label": pl.String})
    messages = (
        posts.drop_nulls("text")
        .sample(fraction=1, shuffle=True, seed=0)
        .select(
            id=pl.lit(""),
            time=pl.lit(0, pl.Int64),
            text="text",
            author=pl.lit(None, pl.String),
            label=pl.col("label").replace_strict({"negative": -1.0, "positive": 1.0}, default=None),
        )
    )
    return Matcher(words).find(messages).partition_by("word")


def print_row(name: str, predictions: Floats, weak: Floats, human: Floats) -> None:
    figures = [balanced_accuracy(predictions, weak)]
    if not np.isnan(human).all():
        figures.append(balanced_accuracy(predictions, human))
    print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True)


def print_parts(by_word: list[pl.DataFrame], reader: Reader, human: Floats) -> None:
    """Each row adds one part of the score to the row before it."""
    parts = defaultdict(list)
    for uses in by_word:
        readings, word = read(uses, reader), [uses["word"][0]]
        parts["Valences"].append(readings.valences)
        parts["The opinion, with the prior"].append(readings.opinions)
        parts["The score, with learning"].append(PolarityModel(word, reader).learn(readings))
        rated = PolarityModel(word, reader).learn(readings, uses["label"].to_numpy())
        parts["The same, taught by people's earlier labels"].append(rated)
    for name, scores in parts.items():
        print(f"| {name} | {balanced_accuracy(np.concatenate(scores), human):.3f} |")


def read(uses: pl.DataFrame, reader: Reader) -> Readings:
    model = PolarityModel([uses["word"][0]], reader)
    return model.read(uses["text"].to_list(), uses["start"].to_numpy(), uses["end"].to_numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--watch", required=True, help="words, with commas between them")
    parser.add_argument("--vectors", type=Path, help="word vectors in place of the default")
    args = parser.parse_args()
    reader = Reader(Resources(vectors=args.vectors).vectors)
    by_word = read_uses(args.corpus, args.watch.split(","))
    if not by_word:
        parser.error(f"{args.corpus} has no use of {args.watch}")
    streams = [read(uses, reader) for uses in by_word]
    for stream in streams:
        stream.vectors[:, LEANING] = 0  # as in the product: it would give the label away
    weak = np.concatenate([weak_labels(stream) for stream in streams])
    human = pl.concat(by_word)["label"].to_numpy()
    by_opinion, by_people = np.isfinite([weak, human]).sum(axis=1)
    print(f"{len(weak)} uses: {by_opinion} with a weak label, {by_people} labelled by people")
    print("| Learner | Weak labels | People's labels |")
    for name, settings in LEARNERS.items():
        runs = [
            np.concatenate([learn(stream.vectors, weak_labels(stream)) for stream in streams])
            for learn in settings
        ]
        print_row(name, max(runs, key=partial(balanced_accuracy, labels=weak)), weak, human)
    if by_people:
        print_parts(by_word, reader, human)


if __name__ == "__main__":
    main()
