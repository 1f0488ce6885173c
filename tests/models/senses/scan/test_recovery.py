"""Planted senses, shares and changes, and whether a fit finds them."""

import numpy as np
import pytest

from bench.pseudo_data import PAPER_KL, generate, smooth_shares
from bench.table1 import SAME_QUALITY, accuracy, warm
from wordtide.models.senses.scan.corpus import MOVING_WORDS
from wordtide.models.senses.scan.model import InfiniteScan


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def with_newcomer(old_shares, new_share):
    return np.column_stack((np.outer(1 - np.array(new_share), old_shares), new_share))


def labelled_truly(data):
    scan, truth = data.model(), np.concatenate(data.senses)
    for sense in np.unique(truth):
        scan.relabel(truth == sense)
    return scan


def origins(words):
    return {word.split(":")[0] for word in words}


@pytest.mark.parametrize("senses", PAPER_KL)
def test_pseudo_data_gives_the_right_senses_and_beats_table_1(senses):
    found, divergence = accuracy(senses)
    assert found == [senses] * 5
    assert divergence < PAPER_KL[senses]


@pytest.mark.parametrize("senses", PAPER_KL)
def test_senses_are_found_when_most_tokens_are_shared(senses):
    found, divergence = accuracy(senses, shared=0.7)
    assert found == [senses] * 5
    assert divergence < 0.01


def test_a_warm_refit_needs_under_a_fifth_of_the_sweeps():
    goal = SAME_QUALITY * accuracy(5)[1]
    assert accuracy(5, start=warm, sweeps=2)[1] <= goal < accuracy(5, sweeps=10)[1]


def test_one_sense_stays_one(rng):
    assert generate(rng, np.ones((10, 1)), uses=300).model().fit(rng).senses == [1]


def test_a_sense_whose_words_change_is_followed_and_not_split(rng):
    data = generate(rng, np.full((10, 2), 0.5))
    leading = {f"0:{rank}" for rank in range(10)}
    for number, contexts in enumerate(data.contexts):
        for context in contexts:
            changed = rng.random(len(context)) < number / 9
            context[:] = [
                f"new {word}" if word in leading and change else word
                for word, change in zip(context, changed, strict=True)
            ]

    posterior = data.model().fit(rng)

    assert len(posterior.senses) == 2
    slot = posterior.word_paths["0:0"].sum(axis=0).argmax()
    whole = 1 / (np.arange(1, 5001) ** -0.9).sum()
    rising = np.linspace(0, whole, 10)
    assert posterior.word_paths["new 0:0"][:, slot] == pytest.approx(rising, abs=0.012)
    assert posterior.word_paths["0:0"][:, slot] == pytest.approx(whole - rising, abs=0.012)


def test_intervals_cover_nine_in_ten_true_shares(rng):
    covered = []
    for _ in range(20):
        data = generate(rng, smooth_shares(rng, 3, 24), uses=50, vocabulary=600)
        posterior = labelled_truly(data).fit(rng, moves=False)
        covered.append((posterior.low <= data.shares) & (data.shares <= posterior.high))
    assert 0.85 < np.mean(covered) < 0.96


@pytest.mark.parametrize(("apart", "uses"), [(8, 30), (2.5, 150)])
def test_intervals_also_cover_shares_that_jump_and_senses_that_overlap(rng, apart, uses):
    covered = []
    for _ in range(20):
        shares, scan = rng.beta(1.5, 3, 16), InfiniteScan(16)
        vectors = rng.normal(size=(16 * uses, 8))
        vectors[:, 0] += apart * (rng.random((16, uses)) < shares[:, None]).ravel()
        for number in range(16):
            scan.advance(number, [[]] * uses)
        scan.relabel(vectors[:, 0] < apart / 2)
        scan.relabel(vectors[:, 0] >= apart / 2)
        posterior = scan.fit(rng, vectors=vectors, moves=False)
        covered.append((posterior.low[:, 1] <= shares) & (shares <= posterior.high[:, 1]))
    assert 0.84 < np.mean(covered) < 0.95


def test_a_jump_from_nothing_is_followed_with_twenty_uses_a_slice(rng):
    shares = with_newcomer([0.6, 0.4], [0] * 20 + [0.25] * 4)
    fits = [
        labelled_truly(generate(rng, shares, uses=20, vocabulary=600)).fit(rng, moves=False)
        for _ in range(10)
    ]
    newcomer = np.mean([fit.shares[:, 2] for fit in fits], axis=0)
    assert newcomer[:18].max() < 0.01
    assert newcomer[19] < 0.04
    assert newcomer[21:] == pytest.approx(0.25, abs=0.05)


def test_a_ninth_sense_is_born_in_place_of_the_smallest(rng):
    shares = with_newcomer([0.14] * 7 + [0.02], [0] * 6 + [0.3] * 2)
    scan = InfiniteScan(8)
    for number, contexts in enumerate(generate(rng, shares, uses=300, vocabulary=900).contexts):
        assert number != 6 or scan.free_slots == 0
        scan.advance(number, contexts)
        scan.fit(rng)

    assert (scan.free_slots, scan.senses[-1]) == (0, 9)
    assert origins(scan.keywords(9, 3)) == {"8"}
    assert origins(scan.keywords(sense, 1)[0] for sense in scan.senses) == set("01234568")


def test_nine_senses_of_a_size_do_not_take_turns_in_the_slots(rng):
    data = generate(rng, np.full((20, 9), 1 / 9), uses=300, vocabulary=900)
    scan, seen = InfiniteScan(8), []
    for number, contexts in enumerate(data.contexts):
        scan.advance(number, contexts)
        seen.append(tuple(scan.fit(rng).senses))
    assert len(seen[-1]) == 8
    assert len(set(seen[8:])) == 1


def test_500_slices_of_ever_new_words_stay_bounded_and_a_late_sense_is_born(rng):
    shares = with_newcomer([0.6, 0.4], [0] * 450 + [0.25] * 50)
    data = generate(rng, shares, uses=40, vocabulary=800, shared=0.3)
    scan, senses, sizes = InfiniteScan(12), [], []
    for number, contexts in enumerate(data.contexts):
        scan.advance(number, [[*words, f"{number}:{rng.integers(30)}"] for words in contexts])
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            posterior = scan.fit(rng)
        assert np.isfinite(posterior.shares).all()
        assert len(posterior.word_paths) <= MOVING_WORDS
        senses.append(posterior.senses)
        sizes.append(sum(array.nbytes for array in scan.state().values()))

    assert all(found == [1, 2] for found in senses[5:450])
    assert all(found == [1, 2, 3] for found in senses[452:])
    assert origins(scan.keywords(3)) == {"2"}
    assert posterior.shares[:, 2].mean() == pytest.approx(0.25, abs=0.05)
    assert max(sizes) < 1.15 * sizes[20]
