import numpy as np
import pytest

from wordtide.models.senses.change import lasting_gaps


def slices(shifts, size=200, seed=0):
    """Noise around a point that lies `shift` along the first axis."""
    vectors = np.random.default_rng(seed).normal(size=(size * len(shifts), 50)) / 10
    vectors[:, 0] += np.repeat(shifts, size)
    return vectors, np.repeat(np.arange(len(shifts)), size)


@pytest.mark.parametrize("shifts", [[0, 0.5], [0, 0, 0, 0.5, 0.5, 0.5]])
def test_the_widest_gap_is_the_squared_distance_of_the_true_means(shifts):
    assert lasting_gaps(*slices(shifts, 5000))[0].max() == pytest.approx(0.25, abs=0.01)


def test_the_story_of_one_slice_is_no_lasting_gap():
    assert lasting_gaps(*slices([0, 0, 0, 0, 0.5, 0]))[0].max() < 0.01


def test_small_samples_of_one_population_seldom_show_any_gap():
    gaps = [lasting_gaps(*slices([0, 0], size=20, seed=seed))[0].max() for seed in range(200)]
    assert np.mean(np.greater(gaps, 0)) < 0.08


def test_the_parts_are_as_far_apart_as_their_pairs_of_uses():
    vectors, ranks = slices([0.2, 0.5], size=30)
    assert lasting_gaps(vectors, ranks)[1] == pytest.approx(
        1 - (vectors[:30] @ vectors[30:].T).mean()
    )
