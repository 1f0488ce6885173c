import random

import numpy as np
import pytest
from threadpoolctl import threadpool_limits
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer, normalize

from wordtide.models.embeddings.vectors import WordVectors
from wordtide.models.polarity import lexicons
from wordtide.models.polarity.reader import Reader


@pytest.fixture(scope="module")
def reader(resources):
    return Reader(resources.vectors)


def read(reader, *texts):
    return reader.read_whole(texts)


def test_valences_equal_plain_vaders_on_any_mix_of_its_rules(reader):
    words = str.split(
        "good great lovely bad awful hate not never no without isn't very so barely extremely "
        "this least at nor doubt table walked green it "
        "nothing neither seldom don't really totally hardly slightly nice fine worse ugly"
    )
    rng = random.Random(0)
    texts = [
        " ".join(w.upper() if rng.random() < 0.1 else w for w in rng.choices(words, k=k))
        for k in rng.choices(range(1, 12), k=3000)
    ]
    texts += ["the food was good but the room was awful", "that show is the bomb"]
    plain = SentimentIntensityAnalyzer()
    added = [f" {entry} " for entry in lexicons.of("en").valences]
    texts = [text for text in texts if not any(entry in f" {text.lower()} " for entry in added)]
    ours = [normalize(valence) for valence in read(reader, *texts).valences]
    assert ours == pytest.approx([plain.polarity_scores(t)["compound"] for t in texts], abs=1e-4)


def test_vader_is_asked_once_about_a_piece_and_never_about_plain_words(resources, monkeypatch):
    asked = []
    rate = SentimentIntensityAnalyzer.sentiment_valence
    monkeypatch.setattr(
        SentimentIntensityAnalyzer, "sentiment_valence", lambda *a: asked.append(a) or rate(*a)
    )
    texts = ["a good day", "the table", "one two three not good", "red green blue not good"]
    read(Reader(resources.vectors), *texts)
    assert len(asked) == 1


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("it is good", 1),
        ("it is not good", -1),
        ("it isn\u2019t good", -1),
        ("I'm not. Great news", 1),
        ("can't wait for it", 1),
        ("the new phone 👍", 1),
        ("the new phone 😂", 1),
        ("the new phone 😡", -1),
        ("the new phone 💔", -1),
        ("not again 😢", -1),
    ],
)
def test_negation_and_emoji_count(reader, text, sign):
    readings = read(reader, text)
    assert np.sign(readings.valences[0]) == np.sign(readings.opinions[0]) == sign


def test_words_outside_the_lexicon_lean_like_their_neighbours_in_it(reader):
    readings = read(reader, "gunmen and militants", "an exemplary result")
    assert readings.valences.tolist() == [0, 0]
    assert readings.opinions[0] < -0.2 < 0.2 < readings.opinions[1]


def test_a_users_lexicon_adds_and_overrules_words_phrases_and_emoji(resources):
    lexicon = {"Rizz": 3, "killer": 2.5, "paper  hands": -2, "☠\ufe0f": 2, "lovely": 0, " ": 4}
    texts = "rizz", "not rizz", "killer", "Paper hands", "☠", "lovely", "zzyzx"
    readings = read(Reader(resources.vectors, lexicon), *texts)
    assert readings.valences == pytest.approx([3, -0.74 * 3, 2.5, -2, 2, 0, 0])
    assert np.sign(readings.opinions[:5]).tolist() == [1, -1, 1, -1, 1]


@pytest.mark.parametrize(
    "words", [["good", "bad", "table"], ["tisch", "stuhl", "bett"], list("abc")]
)
def test_tiny_or_foreign_vectors_still_give_vaders_opinion(words):
    readings = read(Reader(WordVectors(words, np.eye(3))), "good table", "awful tisch")
    assert np.isfinite(readings.vectors).all()
    assert np.sign(readings.opinions).tolist() == [1, -1]


def test_readings_do_not_depend_on_the_number_of_blas_threads(resources):
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(read(Reader(resources.vectors), *resources.vectors.words).vectors)
    assert np.array_equal(*found)


def test_the_prior_rates_words_that_neither_the_lexicon_nor_the_vectors_know():
    readings = read(Reader(None), "gunmen", "exemplary")
    assert readings.valences.tolist() == [0, 0]
    assert np.sign(readings.opinions).tolist() == [-1, 1]


def test_to_name_a_group_of_people_is_no_opinion(reader):
    readings = read(reader, *(f"my {word} neighbour" for word in lexicons.people()))
    assert len(set(readings.opinions)) == 1
