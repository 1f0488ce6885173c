from itertools import groupby

import polars as pl
import pytest

from tests.streams import planted_stream
from wordtide.stream.discovery import trial
from wordtide.stream.discovery.live import DiscoveringEngine, Limits
from wordtide.stream.errors import SettingsError
from wordtide.stream.records import BACKGROUND, MEMORY, NewEvent, SenseFit
from wordtide.stream.settings import Settings
from wordtide.stream.sources.files import read_table
from wordtide.stream.store import memory, schema
from wordtide.stream.store.discoveries import choose, listed_facts, read_discoveries
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.forgetting import forget
from wordtide.stream.tracking.sampling import BackgroundPicker

SETTINGS = Settings(slice="1d", window=10, discover=True, language="en")
ONSET = 6


class NewsById:
    """Knows a use's sense from its id, and reports the new one once it has lasted."""

    def __init__(self, word, resources, **_):
        self._new, self._old = [], []

    def close(self, number, sample, stream_size):
        self._new += [(number, place) for place, use in enumerate(sample) if use.id[:3] == "new"]
        self._old += [(number, place) for place, use in enumerate(sample) if use.id[:3] == "old"]
        lasted = len({number for number, _ in self._new}) > 1
        events = [NewEvent("new_sense", 2, self._new[:3], self._old[:3])] if lasted else []
        return SenseFit([], {}, None, events, change=0.5 * lasted)


class Daemon:
    def __init__(self, folder, resources, limits):
        self.store, self._more = Store(folder, owner=True), (resources, limits)
        self.restart()

    def restart(self):
        self.engine = DiscoveringEngine(SETTINGS, self.store, *self._more)
        self._picker = BackgroundPicker(SETTINGS.width, self._more[1].memory, SETTINGS.seed)

    def read(self, messages):
        picked = self._picker.pick(pl.concat(read_table(messages, SETTINGS.field_choice())))
        self.engine.begin(SETTINGS.width.number(picked["time"][0]))
        for key, some in ((MEMORY, picked), (BACKGROUND, picked.head(1))):
            self.engine.observe(some.with_columns(word=pl.lit(key)))

    def play(self, days, after_each=lambda: None):
        for messages in days:
            for half in (messages[::2], messages[1::2]):
                self.read(half)
                self.commit()
                after_each()
            self.engine.close_through(self.engine.closed + 1)
            self.engine.seal()
            self.commit()
            self.engine.finish()
            self.engine.tidy()
            after_each()

    def commit(self):
        self.engine.commit(None, Counts())

    def listed(self):
        return [word for word, _ in listed_facts(self.store)]

    def events(self):
        return [(event.word, event.slice) for event in Views(self.store).events(discovered=True)]

    def remembered(self):
        return pl.concat(memory.unpack(row.messages) for row in self.store.rows(schema.memory))


@pytest.fixture
def daemons(tmp_path, resources, monkeypatch):
    monkeypatch.setattr(trial, "SenseTracker", NewsById)
    made = []

    def make(memory=1000, places=5, alerts=3):
        made.append(Daemon(tmp_path / str(len(made)), resources, Limits(memory, places, alerts)))
        return made[-1]

    yield make
    for daemon in made:
        daemon.engine.stop()
        daemon.store.close()


def days_of(count, *words):
    streams = [
        planted_stream(count, ONSET, uses=30, others=5, share=0.5, word=word, seed=seed)
        for seed, word in enumerate(words or ["crane"])
    ]
    messages = sorted((one for stream in streams for one in stream), key=lambda one: one["time"])
    return [list(day) for _, day in groupby(messages, key=lambda one: one["time"][:10])]


def crane_events(daemon):
    return [event for event in daemon.events() if event[0] == "crane"]


def test_a_word_is_judged_at_once_announced_once_and_gives_up_its_place(daemons):
    daemon, days = daemons(), days_of(20)
    daemon.play(days[: ONSET + 1])
    assert not daemon.listed()
    daemon.play(days[ONSET + 1 : ONSET + 3])
    (found,) = (one for one in read_discoveries(daemon.store) if one.word == "crane")
    assert {use.id[:3] for use in found.examples} == {"new"}
    assert found.old_examples[0].id[:3] == "old"
    daemon.play(days[ONSET + 3 :])
    assert len(crane_events(daemon)) == 1
    assert "crane" not in daemon.listed()
    assert len(daemon.store.rows(schema.memory)) < SETTINGS.window


def test_restarts_change_nothing(daemons):
    steady, restarted, days = daemons(memory=30), daemons(memory=30), days_of(10)
    steady.play(days)
    restarted.play(days, restarted.restart)
    assert crane_events(steady)
    assert restarted.events() == steady.events()
    assert read_discoveries(restarted.store) == read_discoveries(steady.store)
    assert restarted.remembered().equals(steady.remembered())
    assert len(steady.remembered()) == 30 * (SETTINGS.window - 1)


def test_places_and_events_are_capped(daemons):
    daemon = daemons(places=2, alerts=1)
    daemon.play(days_of(10, "crane", "heron", "stork"))
    assert len(daemon.listed()) == 2
    slices = [number for _, number in daemon.events()]
    assert len(slices) == len(set(slices)) >= 2


def test_an_ignored_word_is_never_discovered(daemons):
    daemon = daemons()
    choose(daemon.store, "Crane", "ignore")
    daemon.play(days_of(9))
    assert not crane_events(daemon)
    with pytest.raises(SettingsError, match="'heron' was not discovered"):
        choose(daemon.store, "heron", "watch")


def test_forget_reaches_stored_and_uncommitted_memory(daemons):
    daemon, days = daemons(), days_of(3)
    daemon.play(days[:2])
    daemon.read(days[2])
    stored, uncommitted = days[0][0], days[2][0]
    assert forget(daemon.store, [stored["id"]], [uncommitted["author"]]) >= 1
    daemon.commit()
    left = daemon.remembered()
    assert stored["id"] not in left["id"]
    assert uncommitted["author"] not in left["author"]
    assert days[2][1]["id"] in left["id"]
