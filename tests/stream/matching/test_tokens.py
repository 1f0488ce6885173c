import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordtide.stream.matching.tokens import joined, token_table, words


def test_the_table_has_every_token_and_lemmas_for_those_with_content():
    table = token_table(pl.Series(["The mice: #Plan B, 42 👍🏽 @ann a.example/x", "", "ran"]), "en")
    assert table.rows() == [
        *[(0, "The", None), (0, "mice", "mouse"), (0, ":", None), (0, "#Plan", "#plan")],
        *[(0, "B", "b"), (0, ",", None), (0, "42", None), (0, "👍🏽", "👍🏽"), (2, "ran", "run")],
    ]


def test_a_segmented_language_keeps_its_latin_words_and_emoji_whole():
    assert token_table(pl.Series(["猫がiPhone15で走った👩‍💻"]), "ja")["lemma"].to_list() == [
        *["猫", None, "iphone15", None, "走る", None, "👩‍💻"]
    ]


@pytest.mark.parametrize("language", ["en", "zh", "ja"])
def test_no_texts_give_an_empty_table(language):
    assert token_table(pl.Series([], dtype=pl.String), language).columns == ["row", "word", "lemma"]


@settings(derandomize=True, deadline=None)
@given(st.text("aé\u0301 '#@.1_-\n\0猫ー한ก\u0e48👍🏽\u200d"))
def test_one_text_and_many_are_split_alike(text):
    assert token_table(pl.Series([text]), "none")["word"].to_list() == words(text, "none")


def test_a_phrase_has_spaces_only_where_its_script_does():
    assert (joined(["tea", "party"], "en"), joined(["雪糕", "刺客"], "zh")) == (
        "tea party",
        "雪糕刺客",
    )
