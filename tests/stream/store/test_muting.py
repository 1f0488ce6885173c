"""Verdicts and mutes, and what they keep from webhooks."""

from dataclasses import replace

import pytest

from tests.browsing import put
from tests.states import FIRST, around, new_store, write_other_events, write_words
from wordtide.stream.errors import SettingsError
from wordtide.stream.records import wall_clock
from wordtide.stream.slices import DAY
from wordtide.stream.store import schema
from wordtide.stream.store.curation import judge_event, mute_word
from wordtide.stream.store.views import Views


@pytest.fixture
def store(location):
    with new_store(location) as store:
        write_words(store, ["crane"], targets=["hook"])
        write_other_events(store, "crane")
        yield store


def add_shift(store, id, day, before, now, detected=0):
    (shift,) = store.rows(schema.events, id="polarity_shift")
    evidence = replace(shift.evidence, before=around(before), now=around(now))
    row = {"word": "crane", "type": shift.type, "slice": FIRST + day, "detected": detected}
    put(store, schema.events, id, **row, evidence=evidence)


def muted(store):
    return {event.id for event in Views(store).events() if event.muted}


def test_a_wrong_sense_is_withdrawn_and_muted_until_the_verdict_is_taken_back(store):
    (event,) = Views(store).events(type="new_sense")
    judge_event(store.database, event.id, "wrong")
    (word,) = Views(store).overview()
    assert (muted(store), store.rows(schema.outbox)) == ({event.id}, [])
    assert word.senses[1].muted
    assert "new_sense" not in word.detected
    assert Views(store).verdicts() == {"wrong": 1, None: 2}
    judge_event(store.database, event.id, None)
    assert not muted(store)


def test_a_wrong_shift_silences_its_repeats_but_no_other_shift(store):
    judge_event(store.database, "polarity_shift", "wrong")
    add_shift(store, "again", 9, -0.3, 0.22)
    add_shift(store, "further", 10, 0.2, 0.7)
    add_shift(store, "back", 11, 0.7, 0.2)
    add_shift(store, "much later", 40, -0.4, 0.2)
    assert muted(store) == {"polarity_shift", "again"}


def test_a_muted_word_is_silent_for_just_that_while(store):
    mute_word(store.database, "crane", DAY)
    add_shift(store, "during", 8, 0, 1, detected=wall_clock())
    add_shift(store, "after", 9, 0, 1, detected=wall_clock() + DAY)
    assert (muted(store), store.rows(schema.outbox)) == ({"during"}, [])
    mute_word(store.database, "crane", None)
    add_shift(store, "unmuted", 10, 0, 1, detected=wall_clock())
    assert muted(store) == {"during"}


def test_an_unknown_alert_or_word_is_refused(store):
    with pytest.raises(SettingsError, match="no alert 'x'"):
        judge_event(store.database, "x", "right")
    with pytest.raises(SettingsError, match="not watched"):
        mute_word(store.database, "heron", DAY)
