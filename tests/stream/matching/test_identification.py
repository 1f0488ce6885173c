import polars as pl
import pytest

from wordtide.stream.matching.identification import LanguageCheck, other_language
from wordtide.stream.replay.language import with_language
from wordtide.stream.settings import Settings

TEXTS = {
    "en": ["Storm closes coastal roads", "Council approves new school budget"],
    "de": ["Der Zug kam heute wieder zu spät", "Wir haben das alte Haus verkauft"],
    "es": ["El tren llegó tarde otra vez", "Vendimos la casa vieja de mis abuelos"],
    "ja": ["今日も電車が遅れました", "古い家をやっと売りました"],
    "zh": ["今天火车又晚点了", "我们终于把老房子卖掉了"],
    "ru": ["Поезд сегодня опять опоздал", "Мы наконец продали старый дом"],
}


@pytest.mark.parametrize("language", TEXTS)
def test_a_replay_takes_the_language_of_its_text_and_says_so(language):
    said, batches = [], [pl.DataFrame({"text": TEXTS[language] * 10})] * 9
    settings, rest = with_language(Settings(language=None), batches, said.append)
    assert (settings.language, len(list(rest))) == (language, 9)
    assert [repr(language) in sentence for sentence in said] == [True] * (language != "en")


def test_a_language_that_was_named_stands():
    batches = [pl.DataFrame({"text": TEXTS["de"] * 50})]
    assert with_language(Settings(language="en"), batches, print)[0].language == "en"


@pytest.mark.parametrize(
    "texts", [TEXTS["de"] * 25 + TEXTS["en"] * 25, TEXTS["de"], ["👍"] * 99, []]
)
def test_mixed_or_scant_text_is_not_plainly_another_language(texts):
    assert other_language(texts, "en") is None


def test_a_streams_mismatch_is_a_problem_until_its_language_returns():
    check = LanguageCheck(None)
    for _ in range(30):
        check.observe(pl.Series(TEXTS["es"]))
    assert "--language es" in check.problem
    check.observe(pl.Series(TEXTS["en"] * 20_000))
    assert check.problem is None
