import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordtide.stream.errors import SettingsError
from wordtide.stream.matching import segmenters
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import MESSAGES, USES


def messages(texts):
    return pl.DataFrame([(str(i), i, t, None) for i, t in enumerate(texts)], MESSAGES, orient="row")


def matched(entry, text, language="en"):
    span = Matcher([entry], language).locate(entry, text)
    return span and text[span[0] : span[1]]


@pytest.mark.parametrize(
    ("entry", "text", "use"),
    [
        ("sick", "That was SICK!", "SICK"),
        ("Sick", "the sickest trick", "sickest"),
        ("mouse", "three blind mice", "mice"),
        ("serve", "now serving lunch", "serving"),
        ("neighborhood", "poor neighborhoods", "neighborhoods"),
        ("rizz", "he was rizzing", "rizzing"),
        ("NFT", "sold two nfts", "nfts"),
        ("bank", "the bank\u2019s vault", "bank"),
        ("head", "multi-head attention", "head"),
        ("cap", "cap-and-trade", "cap"),
        ("sick", "so #Sick", "Sick"),
        ("sick", "feeling _sick_ today", "sick"),
        ("sick", "I am sick.I stay home", "sick"),
        ("sick", "sick/tired", "sick"),
        ("sick", "@sicko http://a.example/sick then sicker", "sicker"),
        ("#metoo", "metoo or #MeToo", "#MeToo"),
        ("jetblue", "@JetBlue, where is my bag", "@JetBlue"),
        ("virgin america", "thanks .@VirginAmerica!", "@VirginAmerica"),
        ("@acme", "ask @Acme.", "@Acme"),
        ("tea party", "two Tea\n parties", "Tea\n parties"),
        ("tea party", "#TeaParty rally", "#TeaParty"),
        ("cap and trade", "a cap-and-trade bill", "cap-and-trade"),
        ("covid|covid-19", "COVID-19 cases", "COVID-19"),
        ("colour|color", "true colors", "colors"),
        ("=lead", "he led the lead mine", "lead"),
        ("c++", "in C++, not C", "C++"),
        ("can't", "I can\u2019t", "can\u2019t"),
        ("💀", "dead💀💀", "💀"),
        ("👍", "ok 👍🏽", "👍🏽"),
        ("❤", "I ❤️ it", "❤️"),
        ("🇫🇷", "🇩🇪🇫🇷", "🇫🇷"),
        ("straße", "İİ ﬁ STRASSE", "STRASSE"),
        ("istanbul", "ß İstanbul", "İstanbul"),
        ("café", "un cafe\u0301 noir", "cafe\u0301"),
        (
            "sick",
            "\U0001d42c\U0001d422\U0001d41c\U0001d424",
            "\U0001d42c\U0001d422\U0001d41c\U0001d424",
        ),
        ("sick", "\x01a\x02 si\xadck", "si\xadck"),
        ("能源", "新能源汽车", "能源"),
        ("AI", "生成AIの時代", "AI"),
        ("พลังงาน", "ใช้พลังงานมาก", "พลังงาน"),
        ("에너지", "에너지가 많다", "에너지"),
        ("ऊर्जा", "सौर ऊर्जा है", "ऊर्जा"),
        ("طاقة", "لدينا طاقة كبيرة", "طاقة"),
    ],
)
def test_a_use_is_found_at_its_offsets(entry, text, use):
    assert matched(entry, text) == use


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("sick", "homesick sickle sick2 sické #sickday sick_note"),
        ("sick", "@sick_day @sick.example @so.sick a@sick.org u/sick"),
        ("sick", "https://a.example/so-sick www.sick.example news.example/sick-day sick.com"),
        ("sick", "@sicko, see sick.example/a. Or a.example/sick!"),
        ("won", "I won't"),
        ("drive", "Dr Jones"),
        ("new", "the news"),
        ("bear", "bare feet"),
        ("breed", "bring it"),
        ("dye", "dying"),
        ("woke", "they wake"),
        ("AI", "this is what we are"),
        ("#metoo", "metoo # metoo #metoo2"),
        ("tea party", "tea. Party"),
        ("=lead", "leads @lead"),
        ("jetblue", "@JetBlueCheeps @jetblues help@jetblue.com"),
        ("👩", "👩‍💻"),
        ("🇪🇫", "🇩🇪🇫🇷"),
        ("sick", ""),
        ("sick", "\ud83d"),
    ],
)
def test_a_look_alike_is_no_use(entry, text):
    assert matched(entry, text) is None


def test_another_language_brings_its_own_inflections():
    assert matched("casa", "las casas", "es") == "casas"
    assert matched("énergie", "l'énergie", "fr") == "énergie"
    assert matched("bank", "banks", "none") is None


@pytest.mark.parametrize(
    ("language", "entry", "text", "start"),
    [
        ("zh", "阳", "太阳和阳光", None),
        ("zh", "阳", "太阳很好但我阳了", 6),
        ("zh", "萝卜", "胡萝卜", None),
        ("zh", "黑神话", "😀 https://a.example/x 黑神话发售", 22),
        ("zh", "AI", "生成AI的时代", 2),
        ("ja", "京都", "東京都に住む", None),
        ("ja", "草", "草原を見て、 草が生えた", 7),
        ("ja", "やばい", "昨日はやばかった", 3),
        ("ja", "走る", "犬が\n走った", 3),
        ("ja", "食べる", "食べ物を食べます", 4),
        ("ko", "눈", "눈물이 나고 눈이 온다", 7),
        ("ko", "먹다", "😀 밥을 먹었어요", 5),
        ("th", "งาน", "ใช้พลังงานมาก", None),
        ("th", "พลังงาน", "😀ใช้พลังงานมาก", 4),
        ("de", "Haus", "Die Haustür der Häuser", 16),
        ("ru", "мышь", "вижу мышей", 5),
        ("hr", "kuća", "u kući", 2),
        ("bn", "জল", "জলদি জল", 5),
    ],
)
def test_a_word_is_found_only_where_its_language_has_one(language, entry, text, start):
    span = Matcher([entry], language).locate(entry, text)
    assert (span and span[0]) == start


def test_a_missing_dictionary_is_named_with_its_extra(monkeypatch):
    monkeypatch.setattr(segmenters, "find_spec", lambda name: None)
    with pytest.raises(SettingsError, match=r"wordtide\[ja\]"):
        segmenters.segmenter.__wrapped__("ja")


@pytest.mark.parametrize(("entry", "language"), [("a||b", "en"), ("-", "en"), ("a", "klingon")])
def test_an_unusable_entry_or_language_is_refused(entry, language):
    with pytest.raises(SettingsError):
        Matcher([entry], language)


def test_each_message_gives_one_row_for_each_entry_in_it():
    batch = messages(["no", "tea party, more tea", "no", "party"]).with_columns(label=0.5)
    uses = Matcher(["party", "tea", "tea party"]).find(batch)
    assert uses.schema == pl.Schema({**USES, "label": pl.Float64})
    assert uses.select("row", "id", "word", "start", "end").rows() == [
        (1, "1", "tea", 0, 3),
        (1, "1", "tea party", 0, 9),
        (1, "1", "party", 4, 9),
        (3, "3", "party", 0, 5),
    ]


@pytest.mark.parametrize(("entries", "texts"), [([], ["a"]), (["a"], []), (["a"], ["b"])])
def test_no_match_gives_an_empty_frame_of_uses(entries, texts):
    assert Matcher(entries).find(messages(texts)).equals(USES.to_frame())


ENTRIES = ["a", "ab", "éb", "a b"]
PLAIN = Matcher(ENTRIES, "none")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("abAéÉ ,💀", max_size=20), max_size=8))
def test_matches_agree_with_a_regular_expression(texts):
    expected = {
        (row, entry, *found.span())
        for row, text in enumerate(texts)
        for entry in ENTRIES
        if (found := re.search(rf"\b{entry.replace(' ', ' +')}\b", text, re.IGNORECASE))
    }
    assert set(PLAIN.find(messages(texts)).select("row", "word", "start", "end").rows()) == expected


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_offsets_survive_any_text_before_the_use(text):
    assert Matcher(["zebra"], "none").locate("zebra", text + " zebra") == (
        len(text) + 1,
        len(text) + 6,
    )
