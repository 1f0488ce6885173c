import numpy as np

from wordtide.models.senses.regrouping import heirs


def test_a_split_leaves_the_id_with_the_oldest_uses():
    clusters, labels = np.repeat([1, 0], [10, 20]), np.full(30, 7)
    assert heirs(clusters, labels) == {1: 7}


def test_a_merge_keeps_the_larger_senses_id():
    assert heirs(np.zeros(30, int), np.repeat([3, 5], [10, 20])) == {0: 5}
