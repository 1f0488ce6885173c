import numpy as np
import pytest

from wordtide.models.arrays import unit
from wordtide.models.senses.space import (
    distance,
    distances,
    nearest_neighbours,
    principal_points,
    variance_between,
    variety,
)
from wordtide.models.senses.usage import pack, unpack


def noisy(rng, centre, count):
    return unit(centre + rng.normal(size=(count, len(centre))) * 0.2).astype(np.float32)


def test_neighbours_equal_a_full_sort_across_blocks():
    points = unit(np.random.default_rng(0).normal(size=(700, 8)).astype(np.float32))
    similarities = points.astype(float) @ points.T
    np.fill_diagonal(similarities, -2)
    expected = np.sort(similarities, axis=1)[:, ::-1][:, :10]
    found = np.take_along_axis(similarities, nearest_neighbours(points), 1)
    assert found == pytest.approx(expected, abs=1e-5)


def test_leading_components_match_the_singular_vectors():
    rows = np.random.default_rng(0).normal(size=(400, 96)) * np.r_[9, 6, 4, np.ones(93)]
    left, values, _ = np.linalg.svd(rows, full_matrices=False)
    expected = np.abs(left * values)[:, :3]
    assert np.abs(principal_points(rows)[:, :3]) == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize("cosine", [1.0, 0.5])
def test_distance_of_small_noisy_samples_is_that_of_their_true_means(cosine):
    rng, axes = np.random.default_rng(0), np.eye(100)
    other = cosine * axes[0] + np.sqrt(1 - cosine**2) * axes[1]
    found = [distance(noisy(rng, axes[0], 10), noisy(rng, other, 10)) for _ in range(100)]
    assert np.mean(found) == pytest.approx(1 - cosine, abs=0.05)


def test_distances_from_sums_equal_those_from_the_uses():
    rng = np.random.default_rng(0)
    groups = [noisy(rng, axis, size) for axis, size in zip(np.eye(20), (5, 9, 30), strict=False)]
    sums = np.array([group.sum(axis=0) for group in groups])
    found = distances(sums @ sums.T, np.array([5, 9, 30]))
    assert found[0, 2] == pytest.approx(distance(groups[0], groups[2]), abs=1e-5)


def test_variety_is_the_mean_cosine_distance_of_distinct_pairs():
    vectors = noisy(np.random.default_rng(0), np.eye(20)[0], 12)
    assert 1 - variety(vectors) == pytest.approx(
        (vectors @ vectors.T)[np.triu_indices(12, 1)].mean()
    )


def test_packing_keeps_directions_and_zero_rows():
    vectors = np.random.default_rng(0).normal(size=(20, 384))
    vectors[0] = 0
    cosines = (unpack(pack(vectors)) * unit(vectors)).sum(axis=1)
    assert cosines[0] == 0
    assert cosines[1:].min() > 0.9999


@pytest.mark.parametrize("spread", [0.0, 0.3])
def test_variance_between_small_noisy_groups_is_that_of_their_true_means(spread):
    rng, groups = np.random.default_rng(0), np.arange(4000) % 800
    vectors = rng.normal(size=(800, 4))[groups] * spread + rng.normal(size=(4000, 4))
    assert variance_between(vectors, groups) == pytest.approx(4 * spread**2, abs=0.06)
