import numpy as np
import pytest

from wordtide.models.embeddings.gaps import GapReader

SIDES = [
    ("she drank a glass of cold ", " after the run"),
    ("the senator voted against the ", " and left the chamber"),
    ("a [MASK] in a message is only text, like this ", ""),
]


def test_a_word_in_anothers_place_is_a_surprise_and_shows_what_was_expected(resources):
    reader = GapReader(resources.word_encoder, ["water"])
    filled = reader.fill(SIDES)
    assert filled.surprise[0] < 2 < 7 < filled.surprise[1]
    assert "bill" in map(reader.spell, filled.substitutes[1].tolist())
    assert "water" not in map(reader.spell, filled.substitutes[0].tolist())


def test_a_use_reads_the_same_in_any_batch(resources):
    reader, others = GapReader(resources.word_encoder, ["water"]), [("a b c d e f ", " g h i")] * 5
    alone, among = reader.fill(SIDES[:1]), reader.fill([*others, *SIDES])
    assert alone.vector[0] == pytest.approx(among.vector[5], abs=1e-6)


def test_a_plurals_context_is_no_surprise(resources):
    sides = [("the two ", " were barking at the postman")]
    one, both = (GapReader(resources.word_encoder, forms) for forms in (["dog"], ["dog", "dogs"]))
    assert both.fill(sides).surprise[0] < one.fill(sides).surprise[0] - 2


@pytest.mark.parametrize("word", ["red pill", "zorblax", "\N{EAR OF MAIZE}"])
def test_what_the_model_cannot_say_has_substitutes_but_no_surprise(resources, word):
    reader = GapReader(resources.word_encoder, [word])
    filled = reader.fill(SIDES)
    assert np.isnan(filled.surprise).all()
    assert reader.spell(int(filled.substitutes[0, 0])) in ("water", "beer", "wine", "coffee", "tea")
