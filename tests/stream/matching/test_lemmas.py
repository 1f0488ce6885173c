import pytest

from wordtide.stream.matching.lemmas import context_words, sentence_around


def context_lemmas(*arguments, **options):
    return tuple([word.lemma for word in side] for side in context_words(*arguments, **options))


def span(marked):
    return marked.replace("[", "").replace("]", ""), marked.index("["), marked.index("]") - 1


@pytest.mark.parametrize(
    ("marked", "lemmas"),
    [
        ("Cats sleep. The mice were [sick] of the farmer's traps! Dogs bark.", "mouse farmer trap"),
        ("Mr. Smith of the U.S. Navy is [sick].", "mr smith navy"),
        ("@bob says [sick] https://a.example/page in 2024, isn't it", "say"),
        ("AI [models] fail", "ai fail"),
        ("[sick]", ""),
        ("Title here\n\n[Sick] dogs", "dog"),
    ],
)
def test_context_is_the_content_lemmas_of_the_sentence(marked, lemmas):
    left, right = context_lemmas(*span(marked), "en")
    assert left[::-1] + right == lemmas.split()


def test_context_keeps_the_nearest_lemmas_on_each_side():
    text = span("red green blue [sick] cat dog fox")
    assert context_lemmas(*text, "en", each_side=2) == (["blue", "green"], ["cat", "dog"])


def test_other_languages_use_their_own_function_words():
    assert context_lemmas(*span("las [casas] de los gatos"), "es") == ([], ["gato"])
    assert context_lemmas(*span("雨。新[能源]汽车"), "none") == (["新"], ["汽", "车"])


@pytest.mark.parametrize(
    ("language", "marked", "lemmas"),
    [
        ("ja", "雨だ。三万の犬が公園の[草]を食べていた。", "犬 公園 食べる"),
        ("zh", "我们的医生在[医院]买了手机", "医生 买 手机"),
        ("ko", "친구가 [학교]에서 밥을 먹었다", "친구 밥 먹다"),
        ("de", "Die Häuser an der [Bank] wurden verkauft", "haus verkaufen"),
        ("fr", "l\u2019eau et la [banque] d'images", "eau image"),
    ],
)
def test_each_language_gives_whole_words_in_their_dictionary_form(language, marked, lemmas):
    left, right = context_lemmas(*span(marked), language)
    assert left[::-1] + right == lemmas.split()


@pytest.mark.parametrize(
    ("marked", "words", "expected"),
    [
        ("One. Two [sick] three. Four.", 9, "Two [sick] three."),
        ("a b c d [sick] e f g h", 2, "c d [sick] e f"),
        ("a b c (multi-[head]'s) d e", 1, "c (multi-[head]'s) d"),
        ("Stop! [Sick]. Go.", 3, "[Sick]."),
        ("一二三四五六七[草]一二三四五六七", 1, "四五六七[草]一二三四"),
        ("a [sick] b", 0, "[sick]"),
    ],
)
def test_the_sentence_is_cut_around_the_use(marked, words, expected):
    assert sentence_around(*span(marked), words) == span(expected)


def test_a_huge_message_gives_a_short_sentence():
    text, start, end = sentence_around(*span("x" * 500_000 + " [sick] " + "y" * 500_000), 12)
    assert text[start:end] == "sick"
    assert len(text) < 1000
