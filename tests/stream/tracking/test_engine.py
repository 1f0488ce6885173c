import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.engines import NEW
from tests.streams import START, WORD, planted_stream
from wordtide.stream.errors import StateError
from wordtide.stream.records import wall_clock
from wordtide.stream.store import schema
from wordtide.stream.store.changes import Changes
from wordtide.stream.store.outbox import Outbox
from wordtide.stream.tracking.backlog import CLOSE_ATTEMPTS
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.tracking.polarity import PolarityTracker

TWO_WORDS = [WORD, "stork"]


def two_word_stream(slices=4, **options):
    streams = (
        planted_stream(slices, 2, word=w, seed=n, **options) for n, w in enumerate(TWO_WORDS)
    )
    return sorted((message for one in streams for message in one), key=lambda m: m["time"])


def counts(rig, word=WORD):
    return [one.uses for one in rig.views.history(word).slices]


def test_early_and_late_uses_give_one_result_in_any_batches_and_across_restarts(rigs):
    messages, rng = two_word_stream(uses=200), random.Random(0)
    jitter = {message["id"]: n + rng.gauss(0, 80) for n, message in enumerate(messages)}
    arrived = sorted(messages, key=lambda message: jitter[message["id"]])

    def run(batch, restarts):
        rig = rigs(watch=TWO_WORDS)
        first = rig.number(messages[0])
        for day in range(4):
            for uses in rig.uses(arrived[day * 440 : (day + 1) * 440]).iter_slices(batch):
                rig.engine.observe(uses)
                if rng.random() < restarts:
                    rig.commit()
                    rig.restart()
            rig.close_through(first + day)
        rig.commit()
        return rig

    whole, pieces = run(10_000, 0), run(53, 0.3)
    assert counts(whole) == [200] * 4
    assert len(whole.views.events()) >= 2
    assert whole.results() == pieces.results()


def test_uses_that_all_arrive_early_give_the_result_of_uses_that_arrive_on_time(rigs):
    early, punctual, messages = rigs(), rigs(), planted_stream(4, 2)
    early.play(messages)
    for day in range(4):
        punctual.play(messages[day * 60 : (day + 1) * 60])
    assert early.results() == punctual.results()


def test_a_late_use_is_counted_and_scored_but_not_sampled(rigs):
    rig, messages = rigs(), planted_stream(2)
    rig.play(messages)
    late = {"id": "late", "time": messages[0]["time"], "text": "What a wonderful, lovely crane!"}
    scored = rig.engine.observe(rig.uses([late]).filter(word=WORD))
    rig.commit()
    assert scored["polarity"][0] > 0
    assert counts(rig) == [41, 40]
    assert "late" not in rig.views.sampled_uses(WORD)["id"]


def test_the_open_slice_shows_its_count_and_polarity(rigs):
    rig = rigs()
    rig.play(planted_stream(2), close_last=False)
    *_, last = rig.views.history(WORD).slices
    assert (last.closed, last.uses) == (False, 40)
    assert last.polarity.low < last.polarity.high


def test_a_gap_of_a_thousand_years_is_passed_without_closing_its_slices(rigs, senses_by_id):
    rig = rigs()
    rig.play(planted_stream(1, start=START.replace(year=1024)) + planted_stream(1))
    assert len(senses_by_id.closes) == 2
    assert counts(rig) == [40, 40]


def test_a_silent_word_closes_every_slice_against_its_background(rigs, senses_by_id, monkeypatch):
    rig, messages, backgrounds = rigs(watch=["zebra"]), planted_stream(3), []
    close = PolarityTracker.close

    def watching(self, number, sample, mood):
        backgrounds.append(set(mood.texts))
        return close(self, number, sample, mood)

    monkeypatch.setattr(PolarityTracker, "close", watching)
    rig.play(messages)
    assert [sample for _, _, sample in senses_by_id.closes] == [[], [], []]
    assert backgrounds[1] == {message["text"].lower() for message in messages[60:120]}
    assert counts(rig, "zebra") == [0, 0, 0]


def test_a_word_that_is_dropped_and_watched_again_keeps_its_open_sample(rigs):
    rig, messages = rigs(watch=TWO_WORDS), two_word_stream()
    rig.play(messages[:240], close_last=False)
    rig.engine.set_watch([WORD])
    rig.close_through(rig.number(messages[240]))
    rig.commit()
    assert rig.views.words() == [WORD]
    rig.engine.set_watch(TWO_WORDS)
    rig.play(messages[360:])
    assert counts(rig, "stork") == [40, 40, 0, 40]
    assert [bool(one.shares) for one in rig.views.history("stork").slices] == [1, 1, 0, 1]


def fail_for(monkeypatch, tracker, word, times):
    close, failures = tracker.close, iter(range(times))

    def failing(self, *arguments):
        fit = close(self, *arguments)
        if self.word == word and next(failures, None) is not None:
            raise RuntimeError("the refit broke")
        return fit

    monkeypatch.setattr(tracker, "close", failing)


def test_a_close_that_raises_once_is_made_up_for_with_nothing_lost(rigs, senses_by_id, monkeypatch):
    sound, troubled, messages = rigs(watch=TWO_WORDS), rigs(watch=TWO_WORDS), two_word_stream()
    sound.play(messages)
    fail_for(monkeypatch, senses_by_id, "stork", times=1)
    troubled.play(messages[:240])
    assert [word.failed_closes for word in troubled.views.overview()] == [0, 1]
    troubled.restart()
    troubled.play(messages[240:])
    assert troubled.results() == sound.results()


def test_a_close_that_keeps_raising_is_done_without_its_refit(rigs, senses_by_id, monkeypatch):
    rig, messages = rigs(), planted_stream(CLOSE_ATTEMPTS + 1)
    fail_for(monkeypatch, senses_by_id, WORD, times=100)
    for day in range(CLOSE_ATTEMPTS + 1):
        rig.play(messages[day * 60 : (day + 1) * 60])
    slices = rig.views.history(WORD).slices
    assert all(one.closed and one.uses == 40 and one.polarity for one in slices)
    assert not any(one.shares for one in slices)
    assert rig.views.overview()[0].failed_closes > CLOSE_ATTEMPTS


def test_a_slice_whose_polarity_fails_gets_its_senses_and_says_so(rigs, monkeypatch):
    rig, messages = rigs(), planted_stream(2)
    with monkeypatch.context() as patch:
        patch.setattr(PolarityTracker, "close", lambda *_: 1 / 0)
        rig.play(messages[:60])
    assert "see the log" in rig.views.overview()[0].set_aside
    rig.play(messages[60:])
    history = rig.views.history(WORD)
    assert [(bool(one.shares), bool(one.polarity)) for one in history.slices] == [(1, 0), (1, 1)]
    assert history.summary.set_aside is None


def test_a_failed_commit_stores_nothing_and_can_be_repeated(rigs, monkeypatch):
    sound, troubled, messages = rigs(), rigs(), planted_stream(4, 2)
    sound.play(messages, close_last=False)
    before, write = troubled.results(), Changes.write

    def full_disk(changes, connection):
        write(changes, connection)
        raise StateError("the disk is full")

    with monkeypatch.context() as patch, pytest.raises(StateError):
        patch.setattr(Changes, "write", full_disk)
        troubled.play(messages, close_last=False)
    assert troubled.results() == before
    troubled.commit()
    assert troubled.results() == sound.results()


def test_a_commit_between_closes_leaves_sense_state_unwritten(rigs, monkeypatch):
    rig, messages, written = rigs(watch=TWO_WORDS), planted_stream(2), []
    rig.play(messages[:60])
    monkeypatch.setattr(
        Changes, "put_state", lambda _, word, part, __: written.append((word, part))
    )
    rig.play(messages[60:], close_last=False)
    assert written == [(WORD, "polarity")]


def test_an_event_about_a_slice_long_past_is_queued_as_backlog(rigs):
    rig, began = rigs(), wall_clock()
    rig.play(planted_stream(4, 2))
    (event,) = rig.store.rows(schema.events)
    assert event.backlog
    assert began <= event.detected <= wall_clock()
    assert Outbox(rig.store.database).pending() == {"hook": 1}


def test_a_fresh_event_is_dated_by_the_wall_clock_and_queued(rigs):
    rig, began = rigs(), wall_clock()
    rig.play(planted_stream(3, 2, start=datetime.now(UTC).replace(hour=0) - timedelta(days=3)))
    (event,) = rig.views.events()
    senses = rig.views.overview()[0].senses
    assert not rig.store.rows(schema.events)[0].backlog
    assert began <= event.detected <= wall_clock()
    assert [(sense.id, sense.detected) for sense in senses if sense.announced] == [
        (NEW, event.detected)
    ]
    assert Outbox(rig.store.database).pending() == {"hook": 1}


def test_a_seed_reaches_the_model_until_it_is_taken_and_names_its_sense(rigs, senses_by_id):
    rig, messages, spans = rigs(), planted_stream(4, 3), [("a tower crane", 8, 13)]
    with rig.store.database.writing() as connection:
        connection.execute(schema.seeds.insert().values(word=WORD, name="machine", examples=spans))
    rig.play(messages[:180])
    assert senses_by_id.seeds == [spans, spans]
    assert rig.store.rows(schema.seeds)[0].sense == NEW
    rig.restart()
    rig.play(messages[180:])
    assert len(senses_by_id.seeds) == 2
    assert [sense.name for sense in rig.views.overview()[0].senses] == [None, "machine"]


def test_a_words_change_is_the_largest_of_its_slices(rigs, senses_by_id, monkeypatch):
    changes, close = iter([None, 0.6, 0.2]), senses_by_id.close
    monkeypatch.setattr(senses_by_id, "close", lambda *a: replace(close(*a), change=next(changes)))
    rig = rigs()
    rig.play(planted_stream(3))
    history = rig.views.history(WORD)
    assert [one.change for one in history.slices] == [None, 0.6, 0.2]
    assert history.summary.change == 0.6


def souring_stream():
    """From the seventh day on, every message but those about the stork ends in a complaint."""
    messages = two_word_stream(10, others=40)
    for place, message in enumerate(messages):
        is_sour = message["time"] >= "2024-01-07" and "stork" not in message["text"]
        endings = ("Awful, I hate it.", "How terrible.") if is_sour else ("I love it!", "Great.")
        message["text"] += f" {endings[place % 2]}"
    return messages


def test_the_streams_turn_is_one_event_that_names_the_words_that_moved(rigs):
    whole, restarted, messages = rigs(watch=TWO_WORDS), rigs(watch=TWO_WORDS), souring_stream()
    whole.play(messages)
    (event,) = whole.views.events(type="mood_shift")
    assert (event.word, event.details["words"]) == (None, [WORD])
    assert event.now.high < event.before.low
    assert event.examples and event.old_examples
    assert event.id in [row.event for row in whole.store.rows(schema.outbox)]
    for day in range(10):
        restarted.play(messages[day * 160 : (day + 1) * 160])
        restarted.restart()
    assert restarted.results() == whole.results()


def test_only_the_first_shard_records_the_streams_mood(rigs):
    rig = rigs(watch=TWO_WORDS)
    rig.engine = Engine(rig.settings, rig.store, rig.resources, shard=1)
    rig.play(souring_stream())
    assert not rig.views.events(type="mood_shift") and not rig.views.stream()


def test_the_streams_volume_adds_up_across_restarts(rigs):
    rig, messages = rigs(), planted_stream(1)
    for _ in range(2):
        rig.engine.count({rig.number(messages[0]): 30})
        rig.commit()
        rig.restart()
    assert [one.uses for one in rig.views.stream()] == [60]
