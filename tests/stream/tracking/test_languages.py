import numpy as np
import pytest

from tests.stream.tracking.test_polarity import frame, run_slice, span
from wordtide.stream.records import Use
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.mood import MoodTracker
from wordtide.stream.tracking.polarity import PolarityTracker, why_no_polarity

FINNISH = ["puhelin on hyvä", "puhelin oli huono eilen", "puhelin, war no die"]


def tracker(language, **options):
    return PolarityTracker("puhelin", Resources(language=language), window=12, **options)


def test_without_a_lexicon_or_ratings_polarity_is_blank_and_says_why():
    finnish = tracker("fi", probes={"good": [span(FINNISH[0])]})
    assert np.isnan(finnish.learn(frame(FINNISH)).scores).all()
    closed = finnish.close(0, [], None)
    assert (closed.polarity, closed.probes) == (None, {})
    mood = MoodTracker(Resources(language="fi"), window=12)
    [score, *_] = mood.score(frame(FINNISH)).scores
    assert mood.close(0, [Use("", 0, FINNISH[0], 0, 0, None, score)]).polarity is None
    assert "--lexicon" in why_no_polarity("fi", lexicon=False, ratings=False)
    assert why_no_polarity("fi", False, True) is why_no_polarity("de", False, False) is None


def test_ratings_alone_give_polarity_and_an_alert():
    finnish = tracker("fi")
    texts = [f"puhelin {'a' * n} {'b' * n} {'c' * n}" for n in range(1, 41)]
    closed = [run_slice(finnish, n, texts, labels=[0.5 if n < 6 else -1] * 40) for n in range(9)]
    assert (closed[0].polarity.value, closed[-1].polarity.value) == (0.5, -1)
    assert [event.details["direction"] for event in closed[-1].events] == ["negative"]


def test_a_users_lexicon_stands_alone_with_no_english_word_or_rule():
    scores = tracker("fi", lexicon={"hyvä": 2, "huono": -2}).score(list(map(span, FINNISH)))
    assert np.sign(scores).tolist() == [1, -1, 0]


def test_a_users_vectors_carry_ratings_to_unrated_uses(tmp_path):
    pytest.importorskip("gensim")
    path = tmp_path / "vectors.txt"
    path.write_text("hyvä 1 0.1\nhuono -1 0.1\n", "utf-8")
    finnish = PolarityTracker("puhelin", Resources(vectors=path, language="fi"), window=12)
    texts = [f"puhelin {word} {'x' * n} {'y' * n}" for n in range(60) for word in ("hyvä", "huono")]
    finnish.learn(frame(texts, [1, -1] * 60))
    assert np.sign(finnish.score(list(map(span, FINNISH[:2])))).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("language", "good", "negated", "bad", "neutral"),
    [
        ("de", "ein schönes Zimmer", "war nicht schön", "ein mieser Service", "die Tür war so"),
        ("es", "una cena estupenda", "no me gusta", "un trato pésimo", "la mesa de pan"),
        ("zh", "房间很干净", "我不喜欢这里", "服务太差了", "他去美国出差"),
        ("ja", "とても楽しかった", "全然楽しくなかった", "対応が最悪でした", "奈良に行く"),
    ],
)
def test_the_languages_with_a_lexicon_are_read(language, good, negated, bad, neutral):
    scores = tracker(language).score([(text, 0, 0) for text in (good, negated, bad, neutral)])
    assert np.sign(scores).tolist() == [1, -1, -1, 0]


def test_a_watched_word_is_hidden_in_a_script_without_spaces():
    chinese = PolarityTracker("垃圾", Resources(language="zh"), window=12, lexicon={"绝绝子": 3})
    hidden, praised = chinese.score([("今天倒垃圾", 3, 5), ("这个垃圾桶绝绝子", 2, 4)])
    assert hidden == 0 < praised
