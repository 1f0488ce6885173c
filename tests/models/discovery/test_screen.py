"""Corpora of numbered words, each of which has its own usual neighbours."""

import numpy as np
import pytest
from scipy.stats import binom

from wordtide.models.discovery.corpus import BREAK, Corpus, onsets, uses_of
from wordtide.models.discovery.neighbours import log_likelihood_ratio
from wordtide.models.discovery.screen import is_beyond_chance, screen
from wordtide.models.discovery.templates import outside_templates
from wordtide.models.discovery.traces import traces

HEADS, WORDS, PERIODS, ONSET = 20, 1500, 10, 6
HOST, DONOR, STRANGER, COLON = 1, 2, WORDS - 2, WORDS - 1


def messages(seed=0):
    """Rows of period and seven tokens, with a head word in the middle."""
    rng = np.random.default_rng(seed)
    usual = rng.integers(HEADS + 1, STRANGER, (HEADS + 1, 150))
    heads = rng.integers(1, HEADS + 1, 8000)
    rows = usual[heads[:, None], rng.integers(0, 150, (len(heads), 7))]
    rows[:, 3] = heads
    return np.sort(rng.integers(0, PERIODS, len(heads))), rows


def corpus_of(periods, rows):
    tokens = np.append(BREAK, np.pad(rows, ((0, 0), (0, 1)))).astype(np.int32)
    each = np.append(0, periods.repeat(rows.shape[1] + 1)).astype(np.int16)
    words = np.arange(WORDS)
    content = (words != BREAK) & (words != COLON)
    return Corpus(tokens, each, outside_templates(tokens, words == COLON), content)


def sure_moves(periods, rows):
    moves = screen(corpus_of(periods, rows), onsets(PERIODS))
    return {(move.signal, move.word): move for move in moves if is_beyond_chance(move)}


def late(periods, rows, head, step, first=ONSET, last=PERIODS):
    return np.flatnonzero((rows[:, 3] == head) & (periods >= first) & (periods < last))[::step]


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_corpus_has_no_move_beyond_chance(seed):
    assert not sure_moves(*messages(seed))


def test_a_new_neighbour_is_found_with_its_onset_and_phrase():
    periods, rows = messages()
    rows[changed := late(periods, rows, HOST, 3), 4] = STRANGER
    found = sure_moves(periods, rows)
    move = found["neighbour", HOST]
    assert (move.other, move.start, move.stop) == (STRANGER, ONSET, PERIODS)
    assert found["newcomer", STRANGER].start == ONSET
    (trace,) = traces(corpus := corpus_of(periods, rows), [move])
    assert trace.marked.tolist() == changed.tolist()
    assert (corpus.tokens[trace.places[:, None] + [0, 1]] == [HOST, STRANGER]).all()
    assert periods[trace.old].max() == ONSET - 1


def test_a_story_of_one_period_is_no_move():
    periods, rows = messages()
    rows[late(periods, rows, HOST, 1, last=ONSET + 1), 4] = STRANGER
    assert not sure_moves(periods, rows)


def test_a_word_that_spreads_everywhere_is_nobodys_new_neighbour():
    periods, rows = messages()
    rows[np.flatnonzero(periods >= ONSET)[::3], 4] = STRANGER
    assert not [word for signal, word in sure_moves(periods, rows) if signal == "neighbour"]


def test_a_code_word_is_found_with_the_word_whose_place_it_took():
    periods, rows = messages()
    rows[late(periods, rows, DONOR, 2), 3] = HOST
    found = sure_moves(periods, rows)
    assert (found["substitute", HOST].other, found["substitute", HOST].start) == (DONOR, ONSET)
    assert found["context", HOST].start == ONSET


def test_a_word_that_only_becomes_frequent_is_no_move():
    periods, rows = messages()
    kept = (rows[:, 3] != HOST) | (periods >= ONSET) | (np.arange(len(rows)) % 3 == 0)
    assert HOST not in {word for _, word in sure_moves(periods[kept], rows[kept])}


def test_a_column_title_is_a_template_and_the_rest_of_its_message_is_not():
    periods, rows = messages()
    rows[titled := late(periods, rows, DONOR, 1), :3] = HOST, STRANGER, COLON
    original = corpus_of(periods, rows).original[1:].reshape(len(rows), -1)
    assert not original[titled, :3].any()
    assert original[titled, 4:7].all()
    assert np.delete(original[:, :7], titled, axis=0).all()


def test_uses_are_thinned_evenly():
    corpus = corpus_of(*messages())
    places = np.flatnonzero((corpus.tokens == HOST) & corpus.original)
    for most in (10, 10_000):
        some = uses_of(corpus, np.array([HOST]), corpus.totals()[-1], most).by_word()[HOST]
        steps = np.diff(np.searchsorted(places, some))
        assert len(some) == min(most, len(places))
        assert set(some) <= set(places)
        assert np.ptp(steps) <= 1


def test_the_likelihood_ratio_is_that_of_two_binomials():
    counts, sizes = np.array([3, 20]), np.array([200, 50])
    exact = binom.logpmf(counts, sizes, counts / sizes) - binom.logpmf(counts, sizes, 23 / 250)
    assert log_likelihood_ratio(3 / 200, 200.0, 20 / 50, 50.0) == pytest.approx(exact.sum())


@pytest.mark.parametrize(("periods", "first"), [(1, []), (2, [1]), (3, [1]), (4, [2]), (6, [3, 4])])
def test_a_change_needs_a_past_and_time_to_last(periods, first):
    assert onsets(periods).tolist() == first
