"""Engines for tests of the machinery around the models."""

from typing import ClassVar

import numpy as np
import polars as pl
import pytest

from tests.streams import WORD
from wordtide.stream.matching.matcher import Matcher
from wordtide.stream.records import FittedSense, Interval, NewEvent, SenseFit
from wordtide.stream.settings import Settings
from wordtide.stream.sources.files import read_table
from wordtide.stream.store import schema
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.tracking.sampling import BackgroundPicker

OLD, NEW = 1, 2


class SensesById:
    """Stands in for the sense tracker: it reads each use's sense from the id that it was given."""

    closes: ClassVar[list] = []
    held: ClassVar[list] = []
    seeds: ClassVar[list] = []

    def __init__(self, word, resources, *, window, state=None, **_):
        self.word, self.window = word, window
        self.uses = state["uses"] if state else np.empty((0, 2), int)  # slice and sense
        self.new = int(state["new"]) if state else NEW

    def close(self, number, sample, stream_size):
        self.closes.append((self.word, number, [use.id for use in sample]))
        was_known = self.new in self.uses[:, 1]
        fresh = [(number, self.new if use.id.startswith("new") else OLD) for use in sample]
        kept = self.uses[self.uses[:, 0] > number - self.window]
        self.uses = np.vstack([kept, np.array(fresh, int).reshape(-1, 2)])
        if len(self.uses) < 20:
            return SenseFit([], {}, None, [])
        numbers = np.unique(self.uses[:, 0]).tolist()
        assigned = {n: self.uses[self.uses[:, 0] == n, 1].tolist() for n in numbers}
        senses = [self._sense(id, assigned) for id in np.unique(self.uses[:, 1]).tolist()]
        is_news = len(senses) == 2 and not was_known
        return SenseFit(senses, assigned, 0.1, [self._event(*senses)] if is_news else [])

    def classify(self, text, start, end):
        return self.new if "steel" in text else OLD

    def classify_all(self, uses):
        return [self.classify(use.text, use.start, use.end) for use in uses]

    def seed(self, spans):
        self.seeds.append(spans)
        return self.new if len(self.uses) else None

    def merge(self, keep, drop):
        self.uses[self.uses[:, 1] == drop, 1] = self.new = keep

    def hold(self, sense):
        self.held.append(sense)

    def state(self):
        return {"uses": self.uses, "new": np.array(self.new)}

    def _sense(self, id, assigned):
        means = {n: senses.count(id) / len(senses) for n, senses in assigned.items()}
        shares = {n: Interval(mean, 0.9 * mean, mean) for n, mean in means.items()}
        refs = [(n, i) for n, senses in assigned.items() for i, s in enumerate(senses) if s == id]
        return FittedSense(id, "confirmed", [f"keyword{id}"], shares, refs[-12:])

    def _event(self, old, new):
        before, now = (new.shares[end(new.shares)] for end in (min, max))
        shown = new.examples, old.examples, new.examples[0]
        return NewEvent("new_sense", new.id, *shown, new.keywords, before, now)


@pytest.fixture
def senses_by_id(monkeypatch):
    monkeypatch.setattr("wordtide.stream.tracking.refitting.SenseTracker", SensesById)
    monkeypatch.setattr(SensesById, "closes", [])
    monkeypatch.setattr(SensesById, "held", [])
    monkeypatch.setattr(SensesById, "seeds", [])
    return SensesById


class Rig:
    """One state, and an engine on it that can be restarted."""

    def __init__(self, location, resources, **settings):
        self.location, self.resources = location, resources
        self.settings = Settings(**{"watch": [WORD], "slice": "1d", "window": 6} | settings)
        self.store = None
        self.restart()

    def restart(self):
        if self.store:
            self.stop()
        self.store = Store(self.location, owner=True)
        self.engine = Engine(self.settings, self.store, self.resources, targets=["hook"])
        self.views = Views(self.store)

    def stop(self):
        self.engine.stop()
        self.store.close()

    def uses(self, messages):
        """Uses and background candidates, in the order of their messages."""
        frame = pl.concat(read_table(messages, self.settings.field_choice()))
        picker = BackgroundPicker(self.settings.width, self.settings.background, 0)
        found = [Matcher(self.settings.watch).find(frame), picker.pick(frame)]
        return pl.concat(found, how="diagonal").sort("row", maintain_order=True)

    def number(self, message):
        return self.settings.width.number(self.uses([message])["time"][0])

    def play(self, messages, close_last=True):
        self.engine.begin(self.number(messages[0]))
        self.engine.observe(self.uses(messages))
        self.close_through(self.number(messages[-1]) - (not close_last))
        self.commit()

    def close_through(self, last):
        self.engine.close_through(last)
        self.engine.seal()

    def commit(self, position=None, rejected=()):
        """And do the closes that this sets off."""
        self.engine.commit(position, Counts(), rejected)
        self.engine.finish()

    def results(self):
        """All that is stored, but for wall-clock times."""
        tables = "words", "parts", "slices", "fits", "senses", "samples", "waiting", "events"
        tables += ("backlog",)
        rows = {name: self.store.rows(getattr(schema, name)) for name in tables}
        timeless = {"stored": None, "detected": None}
        return {name: [row._asdict() | timeless for row in some] for name, some in rows.items()}


@pytest.fixture
def rigs(tmp_path, resources, senses_by_id):
    made = []

    def make(location=None, **settings):
        made.append(Rig(location or tmp_path / f"state-{len(made)}", resources, **settings))
        return made[-1]

    yield make
    for rig in made:
        rig.stop()
