"""Whatever keeps a daemon from judging words shows in its metrics, its log and its overview."""

from dataclasses import replace

import numpy as np
from prometheus_client import Histogram

from tests.servers import encode, wait_for
from tests.stream.daemon.outcomes import counted, export, flags, sent
from tests.streams import planted_stream, write_jsonl
from wordtide.stream.daemon import shard
from wordtide.stream.daemon.intake import Intake
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.sources.polls import Poll

SETTINGS = RunSettings(watch=["crane"], slice="1d", window=6, stdin=True, state="unused")


def absorb(one, partition, messages):
    runs, offsets = [(partition, len(messages))], np.arange(len(messages))
    poll = Poll(["a", "b"], [encode(message) for message in messages], runs, offsets)
    for _ in one.absorb(Intake(SETTINGS).digest(poll), poll.position):
        commit(one)  # closes begin only then


def commit(one):
    one.prepare()
    one.write()
    one.committed()


def open_shard(rig):
    return shard.Shard(rig.engine, SETTINGS, Histogram("closes", "", registry=None))


def test_uses_that_wait_for_a_stuck_partition_are_bounded_and_none_is_lost(rigs, monkeypatch):
    monkeypatch.setattr(shard, "MOST_WAITING", 200)
    one, messages = open_shard(rig := rigs()), planted_stream(12, uses=30, others=0)
    absorb(one, "b", messages[:30])
    for start in range(30, len(messages), 30):
        absorb(one, "a", messages[start : start + 30])
        assert rig.engine.waiting <= 200
    commit(one)
    assert rig.views.overview()[0].uses == len(messages)
    assert one.clock.open > one.clock.first + 5


def test_a_stream_that_has_gone_back_in_time_is_a_problem_until_it_returns(rigs, monkeypatch):
    monkeypatch.setattr(shard, "MOST_LATE", 50)
    one, messages = open_shard(rigs()), planted_stream(4, uses=30, others=0)
    for partition in "ab":
        absorb(one, partition, messages)
    absorb(one, "a", messages[:60])
    assert "has reached 2024-01-04" in one.problems["dates"]
    absorb(one, "a", messages[-1:])
    assert one.problems["dates"] is None


def test_skipping_everything_is_a_problem_that_names_the_fix():
    intake = Intake(replace(SETTINGS, text_field="words"))

    def digest(*records):
        intake.digest(Poll(["a"], list(map(encode, records)), [("a", len(records))], np.arange(3)))
        return intake.problems["messages"]

    assert "--text-field" in digest(*[{"text": "a crane", "time": 1704067200}] * 3)
    assert digest(*[{"words": "a crane", "time": 1704067200}] * 3) is None
    assert digest(*[{"kind": "like"}] * 3) is None


def test_a_stream_in_another_language_is_a_problem():
    german = "Wir haben heute nicht gewusst, dass der Zug schon wieder zu spät kommen würde"
    records = [encode({"text": f"{german} {n}", "time": 1704067200}) for n in range(500)]
    intake = Intake(SETTINGS)
    intake.digest(Poll(["a"], records, [("a", 500)], np.arange(500)))
    assert "--language de" in intake.problems["language"]


def test_a_partition_without_a_leader_is_named_and_then_read_in_full(kafka, daemons, tmp_path):
    topic, messages = kafka.topic(partitions=2), planted_stream(8, uses=12, others=0)
    kafka.send(topic, messages)
    kafka.control("partition_set_leader", topic.encode(), 0, -1)
    daemon = daemons.start(*kafka.flags(topic), *flags(tmp_path / "state"), "--idle=2s")
    wait_for(lambda: daemon.metric("wordtide_problem", part="clock"), "the stuck partition")
    assert daemon.get("/readyz") == (503, "waiting for the source and the clock\n")
    overview = daemon.get("/")[1]
    assert f"held up by {topic}/0" in overview and f"no leader for {topic}/0" in overview
    assert daemon.metric("wordtide_waiting_uses") >= len(messages) / 2
    kafka.control("partition_set_leader", topic.encode(), 0, 1)
    daemon.wait_for_messages(len(messages))
    daemon.wait_until_ready()
    daemon.stop()
    assert counted(export(tmp_path / "state", tmp_path / "out")) == sent(messages)


def test_a_routers_missing_topic_shows_at_a_worker(kafka, postgres, daemons):
    kafka.control("topic_set_error", b"wordtide-test-missing", 3)
    shared = [
        *kafka.flags("wordtide-test-missing"),
        "--uses-topic",
        kafka.topic(),
        *flags(postgres),
    ]
    router, worker = (daemons.start("--role", role, *shared) for role in ("router", "worker"))
    wait_for(lambda: worker.metric("wordtide_problem", part="routers"), "the router's word")
    assert "no topic wordtide-test-missing" in worker.get("/")[1]
    assert "wordtide_messages_total" not in router.get("/metrics")[1]


def test_counters_never_read_less_after_a_restart(daemons, tmp_path):
    posts = write_jsonl(tmp_path / "posts.jsonl", planted_stream(1, uses=5, others=0))
    arguments = "--follow", posts, *flags(tmp_path / "state")
    (first := daemons.start(*arguments)).wait_for_messages(5)
    first.stop()
    samples = wait_for(daemons.start(*arguments).samples, "the first scrape")
    assert [one.value for one in samples if one.name == "wordtide_messages_total"] == [5]
