import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.engines import NEW
from tests.servers import free_port
from tests.streams import WORD, planted_stream
from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.records import Rejected, wall_clock
from wordtide.stream.store import schema
from wordtide.stream.store.curation import mute_sense
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.outbox import Outbox
from wordtide.stream.store.store import (
    DEAD_LETTER_BYTES,
    DEAD_LETTERS,
    FencedError,
    Store,
)
from wordtide.stream.tracking.engine import Engine


def fresh_stream():
    return planted_stream(3, 2, start=datetime.now(UTC).replace(hour=0) - timedelta(days=3))


def test_position_and_counts_come_back_after_a_restart(rigs, location):
    rig, counts = rigs(location), Counts(3, 4, {"not_json": 1})
    rig.engine.commit({"topic:0": 2**62}, counts)
    rig.restart()
    assert (rig.engine.position, rig.engine.counts) == ({"topic:0": 2**62}, counts)


def test_each_kind_of_database_holds_the_same_results(rigs, location, monkeypatch):
    monkeypatch.setattr("wordtide.stream.tracking.results.wall_clock", lambda: 10**15)
    here, there, messages = rigs(), rigs(location), planted_stream(4, 2)
    for rig in (here, there):
        rig.play(messages, close_last=False)
    assert here.views.history(WORD) == there.views.history(WORD)
    assert here.views.events() == there.views.events() != []
    assert here.views.concordance(WORD) == there.views.concordance(WORD)


def test_a_stale_owner_can_commit_nothing(rigs, location):
    rig = rigs(location)
    successor = Engine(rig.settings, rig.store, rig.resources)
    with pytest.raises(FencedError):
        rig.play(planted_stream(2))
    assert rig.views.overview()[0].uses == 0
    successor.commit("moved", Counts())
    assert rig.store.position(0) == "moved"


def test_shards_keep_their_own_marks_and_their_counts_add_up(rigs, location):
    rig = rigs(location)
    other = Engine(rig.settings, rig.store, rig.resources, shard=1, words=[])
    other.begin(5)
    other.commit(None, Counts(1, 2))
    rig.engine.commit(None, Counts(10, 20))
    rig.restart()
    assert (rig.engine.closed, other.closed, rig.views.counts()) == (None, 4, Counts(11, 22))


def test_a_second_process_cannot_own_sqlite_state_but_can_read_it(rigs):
    rig = rigs()
    code = (
        f"from wordtide.stream.store.store import Store as S; S(r'{rig.location}'); print('read')"
    )
    code += f"; S(r'{rig.location}', owner=True)"
    second = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert second.stdout == "read\n"
    assert "in use by another wordtide" in second.stderr


@pytest.mark.parametrize(
    "change", [{"slice": "1h"}, {"window": 9}, {"embeddings": False}, {"language": "de"}]
)
def test_a_conflicting_setting_is_refused_by_name_and_changes_nothing(rigs, change):
    rig = rigs()
    rig.play(planted_stream(1))
    before = rig.results(), rig.store.rows(schema.meta), rig.store.rows(schema.positions)
    with pytest.raises(SettingsError, match=f"{next(iter(change))} was"):
        Engine(replace(rig.settings, watch=["other"], **change), rig.store, rig.resources)
    assert (rig.results(), rig.store.rows(schema.meta), rig.store.rows(schema.positions)) == before


def test_state_made_with_other_vectors_is_refused(rigs, tmp_path):
    pytest.importorskip("gensim")
    rig, vectors = rigs(), tmp_path / "vectors.txt"
    vectors.write_text("2 3\ngood 1 0 0\nbad 0 1 0\n")
    settings = replace(rig.settings, vectors=vectors)
    with pytest.raises(SettingsError, match="vectors was"):
        Engine(settings, rig.store, settings.resources())


def test_missing_or_damaged_state_is_named_and_left_as_it_is(tmp_path):
    with pytest.raises(StateError, match="no wordtide state"):
        Store(tmp_path)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "wordtide.db").write_text("notes " * 100)
    with pytest.raises(StateError, match="not a database"):
        Store(tmp_path, owner=True)
    assert (tmp_path / "wordtide.db").read_text() == "notes " * 100


def test_an_error_never_shows_the_password():
    pytest.importorskip("psycopg")
    with pytest.raises(StateError) as raised:
        Store(f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db?password=hunter2")
    assert "hunter2" not in str(raised.value)


def test_dead_letters_are_bounded_in_number_and_size(rigs, location):
    rig = rigs(location)
    for batch in "ab":
        rig.commit(rejected=[Rejected("not_json", f"{batch}{n}", b"x" * 5000) for n in range(600)])
    letters = rig.store.rows(schema.dead_letters)
    assert (len(letters), letters[-1].origin) == (DEAD_LETTERS, "b599")
    assert {len(letter.raw) for letter in letters} == {DEAD_LETTER_BYTES}


def test_a_delivery_is_leased_retried_and_finally_removed(rigs, location):
    rig = rigs(location)
    rig.play(fresh_stream())
    outbox, now = Outbox(rig.store.database), wall_clock()
    (first,) = outbox.claim("hook", now, lease=100)
    assert (first.event, first.attempts) == (rig.views.events()[0], 0)
    assert not outbox.claim("hook", now + 99, lease=100)
    outbox.retry("hook", [first], at=now + 500)
    assert not outbox.claim("hook", now + 499, lease=100)
    assert outbox.claim("hook", now + 500, lease=100)[0].attempts == 1
    outbox.delivered("hook", [first])
    assert outbox.pending() == {}


def test_a_sense_muted_before_its_event_commits_is_recorded_but_not_queued(rigs):
    rig = rigs()
    with rig.store.database.writing() as connection:
        connection.execute(schema.senses.insert().values(word=WORD, sense=NEW))
    mute_sense(rig.store.database, WORD, NEW)
    rig.play(fresh_stream())
    assert [event.muted for event in rig.views.events()] == [True]
    assert Outbox(rig.store.database).pending() == {}


def test_muting_withdraws_an_undelivered_alert(rigs):
    rig = rigs()
    rig.play(fresh_stream())
    mute_sense(rig.store.database, WORD, NEW)
    assert Outbox(rig.store.database).pending() == {}


def test_a_database_of_no_bytes_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "wordtide.db").touch()
    for owner in (True, False):
        with pytest.raises(StateError, match=r"wordtide\.db is empty"):
            Store(tmp_path, owner=owner)
    assert (tmp_path / "wordtide.db").stat().st_size == 0


def test_a_crash_while_state_is_created_leaves_no_file_to_refuse(tmp_path):
    code = f"""if True:
        import os, sqlalchemy
        from wordtide.stream.store.store import Store
        sqlalchemy.event.listen(sqlalchemy.Engine, "commit", lambda _: os._exit(9))
        Store({str(tmp_path)!r}, owner=True)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    with Store(tmp_path, owner=True) as store:
        assert store.meta("format") == schema.FORMAT
