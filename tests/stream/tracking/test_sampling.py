import random
from collections import Counter

import numpy as np
import polars as pl
import pytest

from wordtide.stream.records import MESSAGES
from wordtide.stream.slices import DAY, SliceWidth
from wordtide.stream.tracking.sampling import (
    SPAN,
    BackgroundPicker,
    Sample,
    background_ranks,
    clipped,
    use_ranks,
)


def uses_of(texts, authors=None):
    authors = pl.Series(authors or [None] * len(texts), dtype=pl.String)
    uses = pl.DataFrame({"text": texts, "author": authors})
    constants = {"time": 0, "start": 0, "end": 1}
    position = pl.int_range(pl.len()).cast(pl.String)
    return uses.with_columns(id=position, rank=use_ranks(uses["text"]), **constants)


def sample_of(uses, batch, size=50):
    sample = Sample(size)
    for some in uses.iter_slices(batch):
        sample = Sample(size, sample.uses)
        sample.offer(some, some["rank"].to_numpy(), np.zeros(len(some)), np.ones(len(some), bool))
    return sample.uses


def test_the_rank_of_a_text_is_its_published_xxh3_hash():
    assert use_ranks(pl.Series([""])).tolist() == [0x2D06800538D394C2]


def test_without_authors_the_sample_is_the_lowest_ranked_distinct_texts():
    uses = uses_of([f"text {n % 700}" for n in range(2000)])
    assert sorted(sample_of(uses, 300)) == sorted(set(uses["rank"]))[:50]


def test_a_flooding_author_gets_a_fifth_of_the_sample():
    authors = ["flood"] * 3000 + [f"person {n}" for n in range(100)]
    sample = sample_of(uses_of([f"text {n}" for n in range(3100)], authors), 500)
    assert len(sample) == 50
    assert Counter(use.author for use in sample.values())["flood"] == 10


@pytest.mark.parametrize("seed", range(3))
def test_copies_shared_among_busy_authors_give_one_sample_in_any_batches(seed):
    rng = random.Random(seed)
    texts = [f"text {rng.randrange(200)}" for _ in range(600)]
    uses = uses_of(texts, [f"person {int(rng.expovariate(0.4))}" for _ in texts])
    assert sample_of(uses, 1) == sample_of(uses, 37) == sample_of(uses, 600)


def test_a_long_text_is_cut_to_the_span_around_its_use():
    text = "é" * 5000 + "crane" + "🙂" * 5000
    uses = uses_of([text, "crane"]).with_columns(
        start=pl.Series([5000, 0]), end=pl.Series([5005, 5])
    )
    long, short = clipped(uses).to_dicts()
    assert long["text"] == "é" * SPAN + "crane" + "🙂" * SPAN
    assert long["text"][long["start"] : long["end"]] == short["text"] == "crane"


def test_the_picker_passes_few_candidates_and_all_that_belong_in_the_sample():
    days = np.random.default_rng(0).integers(3, size=30_000)
    texts = [f"text {n}" for n in range(len(days))]
    messages = pl.DataFrame(
        {"id": texts, "time": days * DAY, "text": texts, "author": None}, MESSAGES
    )
    picker = BackgroundPicker(SliceWidth.parse("1d"), 50, seed=1)
    picked = pl.concat(picker.pick(batch) for batch in messages.iter_slices(1000))
    assert len(picked) < 1000
    for day in range(3):
        lowest = [
            np.sort(background_ranks(some.filter(time=day * DAY)["text"], 1))[:50].tolist()
            for some in (messages, picked)
        ]
        assert lowest[0] == lowest[1]
