import numpy as np
import pytest

from wordtide.models.senses.effort import FIRST_USES, THINNEST, Effort


@pytest.mark.parametrize("effort", [Effort(0, stirring=False), Effort(FIRST_USES, stirring=True)])
def test_a_young_or_stirring_word_is_read_in_full(effort):
    assert effort.places(150).tolist() == list(range(150))


@pytest.mark.parametrize(("size", "read"), [(0, 0), (7, 7), (100, THINNEST), (500, 100)])
def test_a_still_word_is_read_thinly_across_its_slice(size, read):
    places = Effort(FIRST_USES, stirring=False).places(size)
    assert len(set(places.tolist())) == read
    assert np.diff(places, append=size).max(initial=0) <= 5
