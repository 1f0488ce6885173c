"""Whatever interrupts it, a daemon on one partition ends with an uninterrupted run's results."""

import random
import resource
import time

import pytest

from tests.monitoring import Receiver
from tests.servers import Daemons, wait_for
from tests.stream.daemon.outcomes import counted, export, flags, new_senses, rows, sent
from tests.streams import planted_stream, write_jsonl


@pytest.fixture(scope="module")
def messages():
    """Slightly out of order, so that some uses are early and some late."""
    stream, rng = planted_stream(), random.Random(0)
    return sorted(stream, key=lambda message: stream.index(message) + rng.uniform(0, 6))


@pytest.fixture(scope="module")
def webhook():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def uninterrupted(messages, webhook, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uninterrupted")
    arguments = "--stdin", "--webhook", webhook.url, *flags(folder / "state")
    with write_jsonl(folder / "posts.jsonl", messages).open() as posts:
        daemon = Daemons(folder).start(*arguments, stdin=posts)
    assert daemon.process.wait() == 0, daemon.log
    return export(folder / "state", folder / "out")


def finish(daemon, messages, folder):
    daemon.wait_for_messages(len(messages))
    assert daemon.metric("wordtide_messages_total") == len(messages)
    daemon.stop()
    return export(folder / "state", folder / "out")


def test_an_uninterrupted_run_counts_every_use_and_finds_the_planted_sense(uninterrupted, messages):
    assert counted(uninterrupted) == sent(messages)
    assert new_senses(uninterrupted) == ["crane"]


def test_every_event_of_a_batch_is_delivered_before_the_daemon_exits(uninterrupted, webhook):
    stored = {event["id"]: True for event in rows(uninterrupted, "events.jsonl")}
    assert stored and {body["id"]: body["backlog"] for body in webhook.bodies} == stored


def test_kill_9_at_20_random_points_changes_nothing(
    kafka, daemons, messages, uninterrupted, tmp_path
):
    topic, rng = kafka.topic(), random.Random(1)
    arguments = [*kafka.flags(topic), *flags(tmp_path / "state")]
    points = [0, *sorted(rng.sample(range(1, len(messages)), 40))]
    for done, committed, in_flight in zip(points[::2], points[1::2], points[2::2], strict=False):
        daemon = daemons.start(*arguments)
        kafka.send(topic, messages[done:committed])
        daemon.wait_for_messages(committed, closed=False)
        kafka.send(topic, messages[committed:in_flight])
        time.sleep(rng.uniform(0, 0.6))  # the blow lands on a poll, a refit or a commit
        daemon.kill()
    assert len(daemons.started) == 20
    kafka.send(topic, messages[points[-1] :])
    assert finish(daemons.start(*arguments), messages, tmp_path) == uninterrupted


def test_a_broker_outage_at_start_and_half_way_is_outlasted(
    kafka, daemons, messages, uninterrupted, tmp_path
):
    topic = kafka.topic()
    kafka.send(topic, messages[:500])
    with kafka.outage():
        daemon = daemons.start(*kafka.flags(topic), *flags(tmp_path / "state"))
        wait_for(lambda: "Kafka is unavailable" in daemon.log, "the outage to be logged")
    daemon.wait_for_messages(500)
    daemon.wait_until_ready()
    with kafka.outage():
        wait_for(lambda: daemon.get("/readyz")[0] == 503, "the outage to be noticed")
        assert daemon.get("/healthz")[0] == 200
        assert daemon.metric("wordtide_source_up") == 0
    kafka.send(topic, messages[500:])
    daemon.wait_until_ready()
    assert finish(daemon, messages, tmp_path) == uninterrupted


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_stops_progress_and_loses_nothing(
    kafka, daemons, messages, uninterrupted, tmp_path, killed
):
    topic = kafka.topic()
    arguments = [*kafka.flags(topic), *flags(tmp_path / "state")]
    daemon = daemons.start(*arguments)
    kafka.send(topic, messages[:600])
    daemon.wait_for_messages(600)
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, unlimited[1]))
    kafka.send(topic, messages[600:])
    wait_for(lambda: daemon.get("/readyz") == (503, "waiting for the store\n"), "a failed write")
    assert daemon.metric("wordtide_messages_total") == 600
    if killed:
        daemon.kill()
        daemon = daemons.start(*arguments)
    else:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert finish(daemon, messages, tmp_path) == uninterrupted


def test_a_file_rotated_across_a_sigterm_is_read_once(daemons, messages, uninterrupted, tmp_path):
    posts = write_jsonl(tmp_path / "posts.jsonl", messages[:600])
    arguments = ["--follow", posts, *flags(tmp_path / "state")]
    daemon = daemons.start(*arguments)
    daemon.wait_for_messages(1)
    daemon.stop()
    posts.rename(tmp_path / "posts.jsonl.1")
    write_jsonl(posts, messages[600:])
    assert finish(daemons.start(*arguments), messages, tmp_path) == uninterrupted


def test_a_database_connection_lost_in_a_refit_or_a_commit_changes_nothing(
    postgres, daemons, messages, uninterrupted, tmp_path
):
    import psycopg

    posts = write_jsonl(tmp_path / "posts.jsonl", messages[:200])
    daemon = daemons.start("--follow", posts, *flags(postgres))
    daemon.wait_for_messages(200)
    cut_off = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted"
    for table, count in (("parts", 600), ("positions", len(messages))):
        with psycopg.connect(postgres) as database:
            database.execute(f"LOCK TABLE {table}")
            write_jsonl(tmp_path / "longer", messages[:count]).replace(posts)
            wait_for(lambda: database.execute(cut_off).fetchone(), f"a query on {table}")
        daemon.wait_for_messages(count)
    daemon.stop()
    assert daemon.log.count("cannot use the state") >= 2
    assert export(postgres, tmp_path / "out") == uninterrupted
