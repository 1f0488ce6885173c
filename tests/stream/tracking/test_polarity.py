import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from wordtide.stream.records import Use
from wordtide.stream.resources import Resources
from wordtide.stream.tracking.mood import MoodTracker
from wordtide.stream.tracking.polarity import (
    PolarityTracker,
    sense_polarity,
)

PRAISE = str.split("love superb happy fun beautiful thanks enjoyed proud delightful perfect")
SCORN = str.split("hate pain awful miserable hurts worst ruined angry crying useless")
FILLER = str.split(
    "train garden window coffee morning river street paper kitchen winter bridge camera "
    "letter station market engine bottle island jacket ticket valley pencil carpet ladder "
    "harbour table chair wall floor roof door spoon plate shelf lamp stone field road tower wheel "
    "basket mirror button pocket cloud copper village tunnel curtain barrel fence drawer cotton"
)


def sentence(rng, positive_share, word="gnarly"):
    cue = rng.choice(PRAISE if rng.random() < positive_share else SCORN)
    return " ".join([word, cue, *rng.sample(FILLER, 5)])


def span(text):
    return text, 0, len(text.split()[0])


def frame(texts, labels=None):
    schema = {"text": pl.String, "start": pl.Int32, "end": pl.Int32}
    uses = pl.DataFrame([span(text) for text in texts], schema, orient="row")
    return uses if labels is None else uses.with_columns(label=pl.Series(labels, dtype=pl.Float64))


def run_slice(tracker, number, texts, mood=None, labels=None, authors=None):
    scored = tracker.learn(frame(texts, labels))
    rows = zip(texts, authors or [None] * len(texts), *scored, strict=True)
    sample = [Use("", 0, *span(t), a, s) for t, a, s, original in rows if original]
    return tracker.close(number, sample, mood)


def slice_mood(texts, resources):
    tracker = MoodTracker(resources, window=12)
    rows = zip(texts, tracker.score(frame(texts)).scores, strict=True)
    return tracker.mood([Use("", 0, text, 0, 0, None, score) for text, score in rows])


def slices(shares, uses=40, word="gnarly"):
    rng = random.Random(word)
    return [[sentence(rng, share, word) for _ in range(uses)] for share in shares]


def events(closed):
    return [event for one in closed for event in one.events]


@pytest.fixture
def tracker(resources):
    return PolarityTracker("gnarly", resources, window=12)


def test_uses_read_on_other_threads_get_the_same_scores(tracker, resources, monkeypatch):
    uses = frame(slices([0.5], uses=400)[0])
    plain = PolarityTracker("gnarly", resources, window=12).learn(uses)
    monkeypatch.setattr("wordtide.stream.tracking.polarity.BLOCK", 7)
    assert all(map(np.array_equal, tracker.learn(uses), plain))


def test_a_word_that_turns_moves_its_probes_and_alerts_once(resources):
    probes = {"old": "gnarly pain all week", "new": "gnarly, love it", "unclear": "gnarly"}
    groups = {group: [span(text)] for group, text in probes.items()}
    tracker = PolarityTracker("gnarly", resources, window=12, probes=groups)
    texts = slices([0] * 10 + [0.85] * 20)
    closed = [run_slice(tracker, number, some) for number, some in enumerate(texts)]

    before, after = closed[9].probes, closed[-1].probes
    assert before["unclear"] < 0 < after["unclear"]
    assert after["old"] < 0 < after["new"]
    assert before["new"] < after["new"]
    assert abs(closed[9].drift) < 0.15 < 0.5 < closed[10].drift

    [event] = events(closed)
    assert event in closed[12].events
    assert event.before.high < 0 < event.now.low
    assert 3 <= len(event.examples) <= 10
    assert all(n >= 10 and texts[n][i].split()[1] in PRAISE for n, i in event.examples)
    assert {texts[n][i].split()[1] in SCORN and 0 < n < 10 for n, i in event.old_examples} == {True}


@pytest.mark.parametrize("uses", [3, 60])
def test_a_steady_word_is_quiet_for_500_slices_and_its_state_stays_small(tracker, uses):
    closed = [run_slice(tracker, n, some) for n, some in enumerate(slices([0.4] * 500, uses))]
    assert events(closed) == []
    assert sum(array.nbytes for array in tracker.state().values()) < 40_000


@pytest.mark.parametrize(("background_word", "expected"), [("so", 0), ("gnarly", 1)])
def test_the_mood_of_other_messages_is_discounted(tracker, resources, background_word, expected):
    shares = [0.9] * 10 + [0.1] * 10
    moods = [slice_mood(some, resources) for some in slices(shares, 150, background_word)]
    closed = [run_slice(tracker, n, some, moods[n]) for n, some in enumerate(slices(shares))]
    assert len(events(closed)) == expected


@pytest.mark.parametrize("copies", [True, False])
def test_a_flood_of_copies_or_from_one_author_is_quiet(tracker, copies):
    rng, closed = random.Random(0), []
    for number, texts in enumerate(slices([0.9] * 20)):
        flood = [
            f"gnarly is the worst, I hate it #{rng.random()}" if copies else sentence(rng, 0)
            for _ in range(100 * (number >= 10))
        ]
        authors = None if copies else [None] * len(texts) + ["troll"] * len(flood)
        closed.append(run_slice(tracker, number, texts + flood, authors=authors))
    assert events(closed) == []


def test_the_watched_words_own_entry_in_the_lexicon_is_ignored(resources):
    scores = [
        PolarityTracker(word, resources, window=12, spellings=[f"{word}s"])
        .learn(frame([f"{word} party, {word.upper()} music, such {word}s"]))
        .scores
        for word in ("kill", "love")
    ]
    assert scores[0] == scores[1]


def test_ratings_overrule_vader_and_can_raise_an_alert(tracker):
    rng = random.Random(0)
    texts = [sentence(rng, 0.5) for _ in range(600)]
    tracker.learn(frame(texts, [1 if text.split()[1] in SCORN else -1 for text in texts]))
    scorn, praise = tracker.score([span("gnarly awful river"), span("gnarly superb river")])
    assert praise < -0.3 < 0.3 < scorn

    closed = [
        run_slice(tracker, number, some, labels=[0.5 if number < 10 else -1] * len(some))
        for number, some in enumerate(slices([0.5] * 16))
    ]
    assert [event.details["direction"] for event in events(closed)] == ["negative"]


def test_a_use_is_scored_before_it_is_learned_from(tracker):
    text = "gnarly lovely morning"
    first = tracker.score([span(text)])
    assert tracker.learn(frame([text], [-1])).scores == first
    assert tracker.score([span(text)]) < first


def test_batches_and_restarts_change_nothing(resources):
    rng = random.Random(1)
    texts = slices([0.1] * 6 + [0.9] * 5, uses=120)
    labels = [[rng.choice([None, None, -1, 0, 0.5]) for _ in some] for some in texts]
    whole, pieces = (PolarityTracker("gnarly", resources, window=12) for _ in range(2))
    for number, uses in enumerate(map(frame, texts, labels)):
        sample = [Use("", 0, *span(text), None, 0) for text in texts[number]]
        scores = []
        for part in uses.iter_slices(rng.choice([1, 7, 50])):
            scores.extend(pieces.learn(part).scores)
            pieces = PolarityTracker("gnarly", resources, window=12, state=pieces.state())
        assert scores == whole.learn(uses).scores.tolist()
        assert pieces.close(number, sample, None) == whole.close(number, sample, None)
    np.testing.assert_equal(pieces.state(), whole.state())


def test_threads_and_long_frames_change_nothing(resources):
    [texts] = slices([0.5], uses=2500)
    uses = frame([text.replace(" ", " not very ", 1) for text in texts])

    def scores(size):
        tracker = PolarityTracker("gnarly", resources, window=12)
        return np.concatenate(
            [tracker.learn(part).scores for part in uses.iter_slices(size)]
        ).tolist()

    with ThreadPoolExecutor(3) as pool:
        first, second, third = pool.map(scores, [2500, 999, 64])
    assert first == second == third


def test_late_uses_and_empty_slices_have_no_polarity(tracker, resources):
    assert tracker.learn(frame(["gnarly fun"]), late=True).scores[0] > 0
    assert len(tracker.learn(frame([])).scores) == 0
    assert tracker.peek() is None
    closed = tracker.close(0, [], slice_mood([], resources))
    assert (closed.polarity, closed.drift, closed.events) == (None, None, [])


def test_a_slice_whose_sample_was_erased_still_has_its_polarity(tracker, resources):
    scores, originals = tracker.learn(frame(slices([1])[0]))
    closed = tracker.close(0, [], slice_mood([], resources))
    assert closed.polarity.value == pytest.approx(scores[originals].mean())


@pytest.mark.parametrize("filling", ["awful ", "😡", "not bad!", "x"])
def test_a_huge_message_scores_like_its_opening(tracker, filling):
    huge, short = tracker.score([span("gnarly " + filling * count) for count in (1_000_000, 300)])
    assert huge == short
    assert -1 <= huge <= 1


def test_a_users_vectors_are_used(tmp_path):
    pytest.importorskip("gensim")
    path = tmp_path / "vectors.txt"
    path.write_text("good 1 0.1\nbad -1 0.1\nzorp 1 0\nblick -1 0\n")
    tracker = PolarityTracker("gnarly", Resources(vectors=path), window=12)
    zorp, blick = tracker.score([span("gnarly zorp"), span("gnarly blick")])
    assert blick < 0 < zorp


def test_a_sense_without_scores_has_no_polarity():
    assert sense_polarity([]) is sense_polarity([np.nan]) is None
    assert sense_polarity([0.2, np.nan, 0.4]).value == pytest.approx(0.3)
