import json
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from tests.engines import NEW, SensesById
from tests.streams import START, WORD, planted_stream
from wordtide.stream.api import replay
from wordtide.stream.records import NewEvent, Rejected, wall_clock
from wordtide.stream.store import schema
from wordtide.stream.store.curation import merge_senses, mute_sense, name_sense
from wordtide.stream.store.store import Store
from wordtide.stream.tracking import forgetting

DAY = 86_400 * 10**6


def forget(rig, ids=(), authors=()):
    with Store(rig.location) as store:
        return forgetting.forget(store, ids, authors)


def is_stored(rig, text):
    """SQLite's files are searched byte by byte, free pages and log included."""
    if rig.store.database.file:
        return any(text.encode() in path.read_bytes() for path in rig.location.iterdir())
    return any(text in str(rig.store.rows(table)) for table in schema.metadata.sorted_tables)


def with_secrets(messages):
    """Every tenth message becomes one author's, and mentions a secret."""
    for message in messages[::10]:
        message.update(author="Mx Private", text=message["text"] + " xyzzy")
    return messages


def test_forgetting_an_author_reaches_closed_open_and_waiting_uses_and_memory(rigs, location):
    rig, messages = rigs(location), with_secrets(planted_stream(6, 1))
    rig.play(messages[:180], close_last=False)
    rig.engine.observe(rig.uses(messages[180:240]))
    rig.commit(rejected=[Rejected("no_time", "line 1", json.dumps(messages[0]).encode())])
    rig.engine.observe(rig.uses(messages[240:]))
    rig.close_through(rig.number(messages[120]))
    assert is_stored(rig, "xyzzy")

    assert forget(rig, authors=["Mx Private"]) > 0
    rig.engine.tidy()
    assert not is_stored(rig, "xyzzy")
    rig.commit(rejected=[Rejected("no_time", "line 2", b"Mx Private xyzzy")])
    rig.close_through(rig.number(messages[-1]))
    rig.commit()
    assert not is_stored(rig, "xyzzy")
    assert not is_stored(rig, "Mx Private")
    rig.engine.tidy()
    assert not rig.store.rows(schema.erasures)
    assert [one.uses for one in rig.views.history(WORD).slices] == [40] * 6


def test_forgetting_an_id_takes_it_out_of_an_event_and_leaves_the_other_examples(rigs, location):
    rig = rigs(location)
    rig.play(planted_stream(3, 2))
    first, *rest = rig.views.events()[0].examples
    forget(rig, ids=[first.id])
    assert rig.views.events()[0].examples == rest
    assert not is_stored(rig, first.text)


def test_text_ends_with_its_retention_and_figures_stay(rigs, location, monkeypatch):
    rig, messages = rigs(location, retention="7d"), with_secrets(planted_stream(5, 2))
    rig.play(messages[:180])
    rig.engine.observe(rig.uses(messages[240:]))
    rig.commit(rejected=[Rejected("not_json", "line 1", b"xyzzy")])
    slices, now = rig.views.history(WORD).slices, wall_clock()
    for days, is_kept in ((6, True), (8, False)):
        monkeypatch.setattr("time.time_ns", lambda days=days: (now + days * DAY) * 1000)
        rig.engine.tidy()
        rig.commit()
        assert is_stored(rig, "xyzzy") == is_kept
    assert rig.views.history(WORD).slices == slices
    rig.close_through(rig.number(messages[-1]))
    rig.commit()
    assert not is_stored(rig, "xyzzy")


def test_samples_leave_with_the_window_and_events_with_the_history(rigs, location):
    rig, messages = rigs(location, window=3, history=8), planted_stream(12, 2)
    rig.play(messages[: 8 * 60])
    (event,) = rig.views.events()
    rig.engine.tidy()
    assert rig.views.events() == [event]
    unpinned = rig.store.rows(schema.samples, pinned=False)
    assert len({row.slice for row in unpinned}) == 3

    rig.play(messages[8 * 60 :])
    rig.engine.tidy()
    assert len(rig.views.history(WORD).slices) == 8
    assert rig.views.events() == list(rig.store.rows(schema.samples, pinned=True)) == []


def test_senses_leave_with_the_history_unless_curated(rigs, location, monkeypatch):
    rig, messages = rigs(location, window=3, history=6), planted_stream(16, 16)
    for day in range(16):
        monkeypatch.setattr("tests.engines.OLD", 10 + day)  # each slice has a sense of its own
        rig.play(messages[day * 60 : (day + 1) * 60])
    database = rig.store.database
    name_sense(database, WORD, 12, "bird")
    mute_sense(database, WORD, 13)
    merge_senses(database, WORD, keep=14, drop=15)
    rig.engine.tidy()
    assert [row.sense for row in rig.store.rows(schema.senses)] == [*range(12, 16), *range(18, 26)]
    assert [sense.id for sense in rig.views.overview()[0].senses] == [14, *range(21, 26)]
    history = rig.views.history(WORD)
    shown = {share.sense for one in history.slices for share in one.shares}
    assert shown <= {sense.id for sense in history.senses}


def test_an_announced_sense_that_returns_keeps_its_time_of_detection(rigs):
    rig, messages = rigs(window=2), planted_stream(9, 2, share=0.5)
    for message in messages[4 * 60 : 7 * 60]:
        message["id"] = f"old-{message['id']}"
    rig.play(messages[: 4 * 60])
    (announced,) = rig.store.rows(schema.senses, sense=NEW)
    rig.play(messages[4 * 60 : 7 * 60])
    assert not rig.store.rows(schema.senses, sense=NEW)[0].tracked
    with patch.object(SensesById, "_event", lambda *_: NewEvent("new_word", None, [])):
        rig.play(messages[7 * 60 :])
    (returned,) = (sense for sense in rig.views.overview()[0].senses if sense.announced)
    assert (returned.tracked, returned.detected) == (True, announced.detected)


def days_later(monkeypatch, days):
    later = (wall_clock() + days * DAY) * 1000
    monkeypatch.setattr("time.time_ns", lambda: later)


def test_a_jump_of_the_clock_deletes_nothing(rigs, location):
    rig = rigs(location, history=8)
    rig.play(planted_stream(4, 2))
    before = rig.results()
    rig.play(planted_stream(1, uses=3, start=START.replace(year=2026)))
    rig.engine.tidy()
    after = rig.results()
    for table in ("samples", "slices", "fits", "events"):
        assert all(row in after[table] for row in before[table]), table


def test_a_daemon_keeps_what_a_replay_stored_until_retention_ends(rigs, tmp_path, monkeypatch):
    messages, settings = planted_stream(10, 2), {"window": 2, "history": 3, "retention": "7d"}
    replay(messages[: 6 * 60], [WORD], slice="1d", window=2, out=tmp_path / "out")
    rig = rigs(tmp_path / "out", **settings)
    rig.play(messages[6 * 60 :])
    rig.restart()
    rig.engine.tidy()
    assert rig.views.sampled_uses(WORD)["slice"].n_unique() == 6 + 2
    assert len(rig.store.rows(schema.slices, word=WORD)) == 6 + 3
    assert len(rig.views.events()) == 1
    days_later(monkeypatch, 8)
    rig.engine.tidy()
    assert not rig.store.rows(schema.samples)
    assert len(rig.store.rows(schema.slices, word=WORD)) == 3


@pytest.mark.parametrize("watched", [[WORD], ["zebra"]])
def test_text_in_a_slice_that_never_closes_ends_with_its_retention(rigs, monkeypatch, watched):
    rig, messages = rigs(retention="7d"), with_secrets(planted_stream(1))
    rig.play(messages, close_last=False)
    rig.engine.set_watch(watched)
    for days, is_kept in ((6, True), (2, False)):
        days_later(monkeypatch, days)
        rig.engine.tidy()
        assert is_stored(rig, "xyzzy") == is_kept
    rig.close_through(rig.number(messages[0]))
    rig.commit()
    assert not is_stored(rig, "xyzzy")


def test_a_slice_that_is_longer_than_the_retention_keeps_its_sample_to_its_end(rigs, monkeypatch):
    rig = rigs(retention="1h")
    tomorrow = datetime.now(UTC).replace(hour=0, minute=0, second=0) + timedelta(days=1)
    monkeypatch.setattr("time.time_ns", lambda: int(tomorrow.timestamp()) * 10**9)
    rig.play(planted_stream(1, start=tomorrow), close_last=False)
    monkeypatch.setattr("time.time_ns", lambda: int(tomorrow.timestamp() + 23 * 3600) * 10**9)
    rig.engine.tidy()
    assert len(rig.views.sampled_uses(WORD)) == 40


def test_an_alert_whose_old_examples_have_expired_says_so_and_shows_keywords(rigs, monkeypatch):
    rig, messages = rigs(), planted_stream(3, 2)
    for message in messages[120:]:
        message["id"] = f"new-{message['id']}"
    rig.play(messages[:120])
    days_later(monkeypatch, 91)
    rig.engine.tidy()
    rig.play(messages[120:])
    (event,) = rig.views.events(WORD)
    assert event.examples and not event.old_examples
    assert "--retention 90d" in event.missing and event.old_keywords == ["keyword1"]
