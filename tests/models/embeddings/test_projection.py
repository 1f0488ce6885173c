import numpy as np
import pytest

from wordtide.models.arrays import unit
from wordtide.models.embeddings.gaps import GapReader, plain_projection
from wordtide.models.embeddings.projection import DIMENSIONS, Projection
from wordtide.stream.resources import ENGLISH_WORDS, OTHER_WORDS


def word(rng):
    """Senses differ along the first two axes. The loud third says nothing of them."""
    senses = np.repeat(np.arange(3), 6)
    centres = rng.normal(size=(3, 10)) * np.r_[1, 1, np.zeros(8)]
    return centres[senses] + rng.normal(size=(18, 10)) * np.r_[0.3, 0.3, 3, np.full(7, 0.3)], senses


def test_the_axes_are_those_that_tell_senses_apart_and_not_the_loudest():
    rng = np.random.default_rng(0)
    axes = unit(Projection.fit([word(rng) for _ in range(200)], dimensions=2).axes.T)
    assert np.linalg.norm(axes[:, :2], axis=1) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("model", [ENGLISH_WORDS, OTHER_WORDS], ids=lambda model: model.name)
def test_each_default_encoder_has_a_fitted_one(model):
    assert Projection.of(model.name).axes.shape == (2 * 768, DIMENSIONS)


def test_both_kinds_keep_a_sense_together(resources):
    sides = [
        ("she paid the cheque into the ", " and asked for a loan"),
        ("the central ", " raised interest rates again"),
        ("they fished from the muddy ", " of the river"),
    ]
    reader = GapReader(resources.word_encoder, ["bank"])
    for projection in (resources.projection, plain_projection(resources.word_encoder)):
        cheque, rates, river = unit(reader.read(sides, projection).vector)
        assert cheque @ rates > max(cheque @ river, rates @ river)
