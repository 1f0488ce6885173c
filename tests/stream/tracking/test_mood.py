import random

import numpy as np
import pytest

from tests.stream.tracking.test_polarity import PRAISE, SCORN, events, frame, slices
from wordtide.stream.records import Use
from wordtide.stream.tracking.mood import MoodTracker, first_compared, with_movers


def follow(resources, texts, ratings=None, author=lambda text: None):
    """Close a slice for each list of texts, with a restart after each."""
    state, closed = None, []
    for number, some in enumerate(texts):
        tracker = MoodTracker(resources, window=24, state=state)
        scores = tracker.score(frame(some, ratings and ratings[number])).scores
        sample = [Use("", 0, t, 0, 0, author(t), s) for t, s in zip(some, scores, strict=True)]
        closed.append(tracker.close(number, sample))
        state = tracker.state()
    return closed


def test_a_step_alerts_once_with_examples_of_both_moods(resources):
    texts = slices([0.75] * 10 + [0.3] * 10, uses=200)
    closed = follow(resources, texts)
    [event] = events(closed)
    assert event in closed[12].events
    assert (event.type, event.details["direction"]) == ("mood_shift", "negative")
    assert event.now.high < event.before.low
    assert {texts[n][i].split()[1] in SCORN and n >= 10 for n, i in event.examples} == {True}
    assert {texts[n][i].split()[1] in PRAISE and n < 10 for n, i in event.old_examples} == {True}


def test_stars_that_slide_from_the_second_day_alert_once_whatever_the_text(resources):
    rng = np.random.default_rng(0)
    means = [3.8, *np.linspace(3.8, 2.6, 14)]
    ratings = [(rng.binomial(4, (mean - 1) / 4, 60) / 2 - 1).tolist() for mean in means]
    [event] = events(follow(resources, slices([0.5] * 15, uses=60), ratings))
    assert event.details["direction"] == "negative"


@pytest.mark.parametrize("copies", [True, False])
def test_a_flood_of_copies_or_from_one_author_is_no_mood(resources, copies):
    texts, rants, rng = slices([0.8] * 16, 100), slices([0] * 16, 200, "troll"), random.Random(0)
    for number in range(10, 16):
        padded = [f"I hate this awful thing {rng.random()}" for _ in range(200)]
        texts[number] += padded if copies else rants[number]
    closed = follow(resources, texts, author=lambda text: "troll" if "troll" in text else None)
    assert events(closed) == []
    assert closed[-1].polarity.value > 0


def test_a_sample_stored_without_scores_is_read_again(resources):
    [texts] = slices([0.9])
    unscored = [Use("", 0, text, 0, 0, None, 0.0) for text in texts]
    assert [MoodTracker(resources, window=24).close(0, unscored)] == follow(resources, [texts])


def test_the_words_that_moved_with_the_stream_are_named_furthest_first(resources):
    [event] = events(follow(resources, slices([0.9] * 6 + [0.1] * 3, uses=100)))
    words = {"app": (50, -0.3), "login": (50, -0.6), "price": (50, 0.4), "rare": (1, 0.1)}
    figures = [
        (word, number, uses, 0.4 if number < 6 else now)
        for word, (uses, now) in words.items()
        for number in range(first_compared(event, 8), 9)
    ]
    details = with_movers(event, 8, [*figures, ("new", 8, 99, -1.0)]).details
    assert details["words"] == ["login", "app"]
    assert details["moves"]["app"] == [0.4, -0.3]
    assert with_movers(event, 8, []).details["words"] == []
