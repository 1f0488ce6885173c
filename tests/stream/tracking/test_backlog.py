"""Closes run beside the reading, and when they run changes nothing."""

import random
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest

from tests.engines import NEW
from tests.servers import wait_for
from tests.stream.tracking.test_engine import TWO_WORDS, souring_stream
from tests.streams import START, WORD, planted_stream
from wordtide.stream.store import schema
from wordtide.stream.store.curation import merge_senses
from wordtide.stream.store.facts import Counts
from wordtide.stream.store.store import FencedError
from wordtide.stream.tracking.engine import Engine
from wordtide.stream.tracking.forgetting import forget


@pytest.fixture
def held_refits(senses_by_id, monkeypatch):
    """Within it, a refit reads its inputs and then waits. It gives an event for the first one."""

    @contextmanager
    def hold():
        began, released, close = threading.Event(), threading.Event(), senses_by_id.close

        def waiting(*arguments):
            began.set()
            released.wait()
            return close(*arguments)

        monkeypatch.setattr(senses_by_id, "close", waiting)
        try:
            yield began
        finally:
            released.set()

    return hold


def seal_and_commit(rig, messages):
    rig.engine.begin(rig.number(messages[0]))
    rig.engine.observe(rig.uses(messages))
    rig.close_through(rig.number(messages[-1]))
    rig.engine.commit(None, Counts())


def test_uses_are_scored_and_stored_while_earlier_slices_are_refitted(rigs, held_refits):
    plain, rig, messages = rigs(), rigs(), planted_stream(4, 2)
    plain.play(messages)
    with held_refits():
        for day in range(4):
            seal_and_commit(rig, messages[day * 60 : (day + 1) * 60])
        slices = rig.views.history(WORD).slices
        assert [(one.uses, bool(one.polarity), one.shares) for one in slices] == [(40, 1, [])] * 4
        assert len(rig.engine.unfinished) == len(rig.store.rows(schema.backlog, word=WORD)) == 4
    rig.engine.finish()
    assert rig.results() == plain.results()


@pytest.mark.parametrize("seed", [0, 1])
def test_no_timing_of_seals_commits_and_restarts_changes_a_result(rigs, seed):
    """Some uses are early and some late, also while their word waits to be sealed."""
    messages, rng = souring_stream(), random.Random(seed)
    jitter = {message["id"]: n + rng.gauss(0, 30) for n, message in enumerate(messages)}
    arrived = sorted(messages, key=lambda message: jitter[message["id"]])
    for place, message in enumerate(arrived):
        message["group"] = "ab"[place % 2]
    plain, broken = (rigs(watch=TWO_WORDS, group_field="group") for _ in range(2))
    first = plain.number(messages[0])
    for rig in (plain, broken):
        rig.engine.begin(first)
    for day in range(10):
        uses = plain.uses(arrived[day * 160 : (day + 1) * 160])
        plain.engine.observe(uses)
        plain.close_through(first + day)
        plain.commit()
        for some in uses.iter_slices(45):
            write = broken.engine.prepare(None, Counts())
            broken.engine.observe(some)
            if rng.random() < 0.5:
                broken.engine.seal(seconds=0)
            write()
            broken.engine.committed()
            if rng.random() < 0.2:
                broken.engine.commit(None, Counts())
                broken.restart()
                broken.engine.close_through(first + day - 1)
        broken.engine.close_through(first + day)
    broken.engine.seal()
    broken.commit()
    assert {event.type for event in plain.views.events()} >= {"new_sense", "mood_shift"}
    assert broken.results() == plain.results()


def test_late_uses_alone_make_no_slice_to_close(rigs, senses_by_id):
    rig, messages = rigs(), planted_stream(1)
    first = rig.number(messages[0])
    rig.engine.begin(first)
    rig.engine.observe(rig.uses(messages[:50]))
    rig.engine.close_through(first + 2)
    rig.engine.observe(rig.uses(messages[50:]))
    rig.close_through(first + 3)
    rig.commit()
    assert [number for _, number, _ in senses_by_id.closes] == [first]
    assert rig.views.overview()[0].uses == 40


def test_the_busiest_mover_goes_first(rigs, senses_by_id, monkeypatch):
    monkeypatch.setattr("wordtide.stream.tracking.backlog.THREADS", 1)
    sizes = {"slight": (2, 4), "still": (60, 60), "surging": (20, 60)}
    rig = rigs(watch=list(sizes))
    for day in range(2):
        start = START + timedelta(days=day)
        streams = (planted_stream(1, uses=sizes[w][day], word=w, start=start) for w in sizes)
        rig.play([message for one in streams for message in one])
    assert [word for word, _, _ in senses_by_id.closes[3:]] == ["surging", "still", "slight"]


def test_a_shards_next_owner_does_the_closes_and_the_last_one_stores_none(rigs, held_refits):
    plain, rig, messages = rigs(), rigs(), planted_stream(4, 2)
    plain.play(messages)
    with held_refits() as began:
        seal_and_commit(rig, messages)
        began.wait()
        stale, rig.engine = rig.engine, Engine(rig.settings, rig.store, rig.resources)
    with stale, pytest.raises(FencedError):
        stale.finish()
    rig.engine.finish()
    assert rig.results() == plain.results()


def test_a_refit_starts_again_without_what_was_forgotten_meanwhile(rigs, senses_by_id, held_refits):
    rig, messages = rigs(), planted_stream(1, 0, others=0)
    gone = [messages[place]["id"] for place in (0, 7, 8, 39)]
    with held_refits() as began:
        seal_and_commit(rig, messages)
        began.wait()
        forget(rig.store, gone, [])
    rig.engine.finish()
    assert not set(gone) & set(senses_by_id.closes[-1][2])
    uses = rig.views.sampled_uses(WORD)
    assert len(uses) == 36
    assert (uses["id"].str.starts_with("new") == (uses["sense"] == NEW)).all()


def test_a_merge_made_while_closes_wait_reaches_the_next_refit(rigs, held_refits):
    rig, messages = rigs(), planted_stream(5, 1)
    rig.play(messages[:180])
    with held_refits() as began:
        seal_and_commit(rig, messages[180:])
        began.wait()
        merge_senses(rig.store.database, WORD, keep=1, drop=NEW)
    rig.engine.finish()
    assert [(r.tracked, r.merged_into) for r in rig.store.rows(schema.senses)] == [
        (True, None),
        (False, 1),
    ]


def test_neither_the_window_nor_retention_takes_a_sample_before_its_refit(
    rigs, senses_by_id, held_refits
):
    rig = rigs(window=2, retention="0s")
    with held_refits():
        rig.engine.begin(rig.number((messages := planted_stream(5))[0]))
        for day in range(5):
            seal_and_commit(rig, messages[day * 60 : (day + 1) * 60])
        wait_for(lambda: not rig.store.rows(schema.backlog, word=""), "the stream's closes")
        rig.engine.tidy()
    rig.engine.finish()
    assert [len(sample) > 35 for _, _, sample in senses_by_id.closes] == [True] * 5
    rig.engine.tidy()
    assert not rig.store.rows(schema.samples)
