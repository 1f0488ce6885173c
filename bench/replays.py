"""Commands on files, timed as whole processes."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.corpus import DAY, HEADLINE, START, dated, planted, words_matching
from bench.timing import Bench, Row, Seconds, replay, timed, wordtide
from wordtide.stream.slices import SECOND, iso

USES = 1000  # of each word, in the case `senses`


def headlines(bench: Bench) -> Iterator[Row]:
    texts = bench.corpus.texts(bench.sized(4_000_000), HEADLINE)
    path = bench.file("headlines.jsonl", dated(texts, days=3))
    for count in (3, 10):
        words = words_matching(texts, count, 0.018)
        ours, share = _replay(bench, path, words)
        work = f"`replay`, {len(texts):,} headlines, {count} words in {share:.1%} of them"
        yield Row(work, ours, bench.peer("loop", path, ",".join(words)), "2x a plain loop")


def posts(bench: Bench) -> Iterator[Row]:
    texts = planted(bench.corpus.texts(bench.sized(700_000)), ["sick"])
    path = bench.file("posts.jsonl", dated(texts, days=3))
    ours, share = _replay(bench, path, ["sick"])
    work = f"`replay`, {len(texts):,} posts, one word in {share:.0%} of them"
    yield Row(work, ours, bench.peer("river", path), "8x VADER with River")


def senses(bench: Bench) -> Iterator[Row]:
    """Run once. BERTopic encodes every use; wordtide scores every use and encodes a sample."""
    words = words_matching(bench.corpus.texts(200_000), bench.sized(20), bench.sized(20) / 50_000)
    texts = planted(bench.corpus.texts(USES * len(words), seed=1), words)
    path = bench.file("senses.jsonl", dated(texts, days=3))
    ours = timed(lambda: replay(path, words, bench.new_folder()))
    work = f"Text to senses: `replay`, {len(words)} words with {USES:,} uses each"
    yield Row(work, ours, bench.peer("topics", path, ",".join(words)), "3x BERTopic")


def compare(bench: Bench) -> Iterator[Row]:
    """The first half of the posts against the second. Run once."""
    texts = bench.corpus.texts(bench.sized(200_000))
    path, words = bench.file("sides.jsonl", dated(texts, days=2)), words_matching(texts, 3, 0.02)
    command = partial(wordtide, "compare", path, "--split", iso((START + DAY) * SECOND))
    ways = {"3 words": ["--watch", ",".join(words)], "all words, 10 tested": ["--candidates", 10]}
    for work, options in ways.items():
        seconds = timed(partial(command, *options, "--out", bench.new_folder()))
        yield Row(f"`compare`, {len(texts):,} posts, {work}", seconds)


def start(bench: Bench) -> Iterator[Row]:
    yield Row("`--help`", bench.time(lambda: wordtide("--help")), target="0.3 s")
    path = bench.file("few.jsonl", dated(planted(bench.corpus.texts(90), ["sick"]), days=3))
    yield Row("`replay`, 90 posts", _replay(bench, path, ["sick"])[0])


def _replay(bench: Bench, path: Path, words: list[str]) -> tuple[Seconds, float]:
    """The time, and the share of messages that matched."""
    outs = [bench.new_folder() for _ in range(bench.repeats)]
    summary = outs[0] / "summary.json"
    seconds = bench.time(lambda: replay(path, words, outs.pop()))
    counts = json.loads(summary.read_text())["messages"]
    return seconds, counts["used"] / counts["read"]
