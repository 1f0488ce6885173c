"""Real daemons whose refits wait for as long as a file exists."""

import os
import subprocess
import time
from datetime import timedelta

import pytest

from tests.formats import as_lines
from tests.servers import DEADLINE, wait_for
from tests.stream.daemon.outcomes import export, flags, new_senses, rows
from tests.streams import planted_stream, write_jsonl
from wordtide.stream.api import replay
from wordtide.stream.store import schema
from wordtide.stream.store.store import Store
from wordtide.stream.tracking.engine import LONGEST_BACKLOG

WORDS = ["crane", "heron"]
STREAMS = (planted_stream(14, word=word, seed=seed) for seed, word in enumerate(WORDS))
MESSAGES = sorted((message for one in STREAMS for message in one), key=lambda m: m["time"])
DAY = 120

HELD_REFITS = """
import os, time
from wordtide.stream.tracking.senses import SenseTracker
close = SenseTracker.close
def held(self, *arguments):
    fit = close(self, *arguments)
    while os.path.exists(os.path.join(os.path.dirname(__file__), "hold")):
        time.sleep(0.05)
    return fit
SenseTracker.close = held
"""


@pytest.fixture
def hold(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(HELD_REFITS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return tmp_path / "hold"


def backlog(state):
    with Store(state) as store:
        return {row.slice for row in store.rows(schema.backlog)}


def test_reading_goes_on_to_a_bound_and_kill_9_in_mid_close_gives_a_replays_results(
    daemons, hold, tmp_path
):
    posts, state = tmp_path / "posts.jsonl", tmp_path / "state"
    arguments = "--follow", posts, *flags(state, ",".join(WORDS))

    def send(count):
        write_jsonl(tmp_path / "longer", MESSAGES[:count]).replace(posts)

    send(9 * DAY)
    daemon = daemons.start(*arguments)
    daemon.wait_for_messages(9 * DAY)
    hold.touch()
    send(11 * DAY)
    daemon.wait_for_messages(11 * DAY, closed=False)
    assert daemon.metric("wordtide_closes_pending") >= 2 * len(WORDS)
    send(len(MESSAGES))
    daemon.wait_for_messages(13 * DAY + 1, closed=False)
    assert daemon.metric("wordtide_messages_total") < len(MESSAGES)
    assert len(backlog(state)) == LONGEST_BACKLOG
    daemon.kill()

    hold.unlink()
    closer = {"id": "other", "time": "2024-01-15T12:00:00Z", "text": "nothing to see"}
    write_jsonl(tmp_path / "longer", MESSAGES + [closer] * 50).replace(posts)
    daemon = daemons.start(*arguments)
    daemon.wait_for_messages(len(MESSAGES) + 50)
    daemon.stop()
    replay(MESSAGES, WORDS, slice="1d", window=12, embeddings=False, out=tmp_path / "replay")
    ours, theirs = both = [export(tmp_path / one, tmp_path / "out") for one in ("state", "replay")]
    assert new_senses(ours) == WORDS
    assert ours["senses.csv"] == theirs["senses.csv"]
    events = [[event | {"backlog": None} for event in rows(one, "events.jsonl")] for one in both]
    assert events[0] == events[1]
    assert set(ours["slices.csv"].splitlines()) >= set(theirs["slices.csv"].splitlines())


def test_closes_that_take_most_of_a_slice_are_reported_and_none_is_lost(daemons, hold, tmp_path):
    hold.touch()
    messages = planted_stream(3, others=10, step=timedelta(seconds=1))
    arguments = "--stdin", *flags(tmp_path / "state"), "--slice=1s", "--grace=0s"
    daemon = daemons.start(*arguments, stdin=subprocess.PIPE)
    daemon.process.stdin.write(as_lines(messages[:100]))
    daemon.process.stdin.flush()
    daemon.wait_for_messages(100, closed=False)
    wait_for(lambda: daemon.metric("wordtide_closes_pending") == 1, "the stream's own close")
    time.sleep(1)
    hold.unlink()
    wait_for(lambda: daemon.metric("wordtide_problem", part="closes"), "the warning")
    assert daemon.metric("wordtide_close_load") > 0.8
    assert "Closing a slice takes" in daemon.log and "Closing a slice takes" in daemon.get("/")[1]
    assert daemon.get("/readyz")[0] == 200
    daemon.process.communicate(as_lines(messages[100:]), DEADLINE)
    assert daemon.process.returncode == 0 and not backlog(tmp_path / "state")
