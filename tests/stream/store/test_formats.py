"""State written by each release must open whole, and go on, in every later one."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import Boolean, MetaData, Table, inspect, select
from sqlalchemy.schema import Column

from tests import formats
from tests.streams import WORD
from wordtide.stream.api import explain
from wordtide.stream.errors import StateError
from wordtide.stream.store import schema
from wordtide.stream.store.curation import name_sense
from wordtide.stream.store.database import Database
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views

KILLED = """
import os, signal, sys, sqlalchemy
from wordtide.stream.store.store import Store

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

Store(sys.argv[1], owner=True)
"""


@pytest.mark.parametrize("version", formats.versions())
def test_stored_state_opens_and_a_daemon_goes_on_from_it(version, daemons, tmp_path):
    formats.unpack(version, tmp_path)
    with Store(tmp_path) as store:
        [alert] = Views(store).events()
    machine = "The crew had a tower crane hoist steel beams on the docks"
    assert explain(tmp_path, "crane", machine).sense.id == alert.sense
    assert explain(tmp_path, "crane", "A grey crane waded through the reeds").sense.name == "bird"

    daemon = daemons.start(*formats.FLAGS, "--state", tmp_path, stdin=subprocess.PIPE)
    daemon.process.communicate(formats.as_lines(formats.UNREAD), 300)
    assert daemon.process.returncode == 0, daemon.log
    with Store(tmp_path) as store:
        views = Views(store)
        assert [event.id for event in views.events()] == [alert.id]
        assert (views.counts().used, views.counts().unmatched) == (14 * 16, 14 * 4)
        assert [(word.set_aside, word.failed_closes) for word in views.overview()] == [(None, 0)]
    assert explain(tmp_path, "crane", machine).sense.id == alert.sense


@pytest.fixture
def old(location, tmp_path):
    """Format 1's tables and rows, in each kind of database."""
    if "://" not in str(location):
        return formats.unpack(1, location)
    source, target = Database(formats.unpack(1, tmp_path / "old")), Database(location)
    with closing(source), closing(target), source.reading() as old, target.writing() as new:
        for table in stored_tables(old):
            copy = Table(table.name, MetaData(), *map(portable, table.columns))
            copy.create(new)
            if rows := old.execute(select(table)).mappings().all():
                new.execute(copy.insert(), [dict(row) for row in rows])
    return location


def portable(column):
    default = column.server_default and column.server_default.arg.text.strip("'")
    kind = Boolean if isinstance(column.type, Boolean) else column.type.as_generic()
    return Column(column.name, kind, primary_key=column.primary_key, server_default=default)


def stored_tables(connection):
    found = MetaData()
    found.reflect(connection)
    return found.sorted_tables


def contents(location):
    """As they lie, by table."""
    with closing(Database(location)) as database, database.reading() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in stored_tables(connection)
        }


def everything(store):
    views = Views(store)
    rows = [store.rows(table) for table in schema.metadata.sorted_tables if table.name != "meta"]
    return rows, views.overview(), views.history(WORD), views.events()


def test_an_upgrade_keeps_every_value_and_adds_all_that_is_new(old):
    before = contents(old)
    with Store(old, owner=True) as store, store.database.reading() as connection:
        assert store.meta("format") == schema.FORMAT
        for table in schema.metadata.sorted_tables:
            names = {column["name"] for column in inspect(connection).get_columns(table.name)}
            indexes = {index["name"] for index in inspect(connection).get_indexes(table.name)}
            assert names >= set(table.columns.keys())
            assert indexes >= {index.name for index in table.indexes}
    after = contents(old)
    assert len(before["samples"]) == 308
    for name in before.keys() - {"meta"}:
        pairs = zip(before[name], after[name], strict=True)
        assert all(was._asdict().items() <= now._asdict().items() for was, now in pairs)


def test_a_reader_leaves_old_state_alone_and_sees_what_an_upgrade_would_give(old):
    before = contents(old)
    with Store(old) as reader:
        seen = everything(reader)
        assert contents(old) == before
        with Store(old, owner=True) as owner:
            assert everything(owner) == seen
            with owner.database.writing() as connection:
                connection.execute(schema.words.update().values(change=0.5))
        assert reader.rows(schema.words, word=WORD)[0].change == 0.5


def test_a_command_that_writes_upgrades_first(old):
    with Store(old) as store:
        name_sense(store.database, WORD, 1, "wader")
        assert store.meta("format") == schema.FORMAT
        assert Views(store).history(WORD).senses[0].name == "wader"


@pytest.mark.parametrize("last_words", ["ALTER TABLE samples", "INSERT INTO meta"])
def test_an_upgrade_that_is_killed_leaves_no_trace_and_can_be_repeated(old, last_words):
    before = contents(old)
    killed = subprocess.run([sys.executable, "-c", KILLED, str(old), last_words])
    assert killed.returncode == -signal.SIGKILL
    assert contents(old) == before
    with Store(old, owner=True) as store:
        assert len(Views(store).events()) == 1


def test_several_processes_may_upgrade_at_once(old):
    stores = [Store(old) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda store: store.database.upgrade(), stores))
    for store in stores:
        with store:
            assert (store.meta("format"), len(Views(store).events())) == (schema.FORMAT, 1)


@pytest.mark.parametrize("owner", [True, False])
def test_a_later_format_is_refused_and_left_as_it_is(location, owner):
    with Store(location, owner=True) as store, store.database.writing() as connection:
        later = schema.FORMAT + 1
        connection.execute(schema.meta.update().filter_by(key="format").values(value=later))
    before = contents(location)
    with pytest.raises(StateError, match=f"format {later}; it needs a later wordtide"):
        Store(location, owner=owner)
    assert contents(location) == before
