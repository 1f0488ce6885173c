import os
import signal

from tests.servers import SLOW_LEADER, wait_for
from tests.stream.daemon.outcomes import counted, export, flags, new_senses, sent
from tests.streams import planted_stream
from wordtide.stream.daemon.envelopes import shard_of
from wordtide.stream.store.store import Store
from wordtide.stream.store.views import Views

WORDS = ("crane", "heron")


def test_workers_killed_and_frozen_and_a_router_that_repeats_itself_count_exactly(
    kafka, postgres, daemons, tmp_path, monkeypatch
):
    assert {shard_of(word, 2) for word in WORDS} == {0, 1}
    streams = (planted_stream(word=word, seed=seed) for seed, word in enumerate(WORDS))
    messages = sorted((m for stream in streams for m in stream), key=lambda m: m["time"])
    topic, uses = kafka.topic(partitions=3), kafka.topic(partitions=2)
    shared = [*kafka.flags(topic), "--uses-topic", uses, *flags(postgres, ",".join(WORDS))]

    (tmp_path / "sitecustomize.py").write_text(SLOW_LEADER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    def start(role, *more):
        return daemons.start("--role", role, *shared, *more)

    def share_the_work(*workers):
        halves = [{0}, {1}], [{1}, {0}]
        wait_for(lambda: [worker.shards for worker in workers] in halves, "a rebalance")

    def wait_for_count(count):
        with Store(postgres) as store:
            wait_for(lambda: Views(store).counts().read >= count, f"{count} messages")

    router, killed, frozen = start("router"), start("worker"), start("worker")
    share_the_work(killed, frozen)
    kafka.send(topic, messages[:600])
    wait_for_count(100)
    killed.kill()
    survivor = start("worker")
    share_the_work(survivor, frozen)

    # Under a new group, the router's successor sends everything again.
    router.kill()
    start("router", "--group", "forgetful")
    kafka.send(topic, messages[600:1400])
    wait_for_count(700)
    frozen.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: survivor.shards == {0, 1}, "the frozen worker's shard to move")
    kafka.send(topic, messages[1400:1700])
    wait_for_count(1700)
    frozen.process.send_signal(signal.SIGCONT)
    kafka.send(topic, messages[1700:])

    wait_for_count(len(messages))
    wait_for(lambda: counted(export(postgres, tmp_path)).total() >= sent(messages).total(), "uses")
    share_the_work(survivor, frozen)
    for worker in (survivor, frozen):
        worker.wait_for_closes()
        worker.stop()
    files = export(postgres, tmp_path)
    assert counted(files) == sent(messages)
    assert new_senses(files) == list(WORDS)
    with Store(postgres) as store:
        counts = Views(store).counts()
    assert (counts.read, counts.used) == (len(messages), sent(messages).total())
