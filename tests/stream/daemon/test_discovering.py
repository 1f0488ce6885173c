"""`run --discover` in real processes."""

from click.testing import CliRunner

from tests.discoverable import noisy_stream
from tests.monitoring import Receiver
from tests.servers import wait_for
from tests.stream.daemon.outcomes import flags
from tests.streams import write_jsonl
from wordtide.stream.cli.discovered import discovered as command


def discovered(receiver):
    return {body["id"]: body["word"] for body in receiver.bodies if body["discovered"]}


def test_a_word_is_discovered_once_through_a_kill_and_can_then_be_watched(daemons, tmp_path):
    messages, state = noisy_stream(), tmp_path / "state"
    posts = write_jsonl(tmp_path / "posts.jsonl", messages)
    with Receiver() as receiver:
        arguments = "--follow", posts, "--discover", "--webhook", receiver.url, *flags(state)[2:]
        daemon = daemons.start(*arguments)
        daemon.wait_for_messages(len(messages) // 2, closed=False)
        daemon.kill()
        daemon = daemons.start(*arguments)
        daemon.wait_for_messages(len(messages))
        wait_for(lambda: "crane" in discovered(receiver).values(), "the discovery")
    assert list(discovered(receiver).values()).count("crane") == 1
    assert daemon.metric("wordtide_discovered_words") >= 1
    assert not any("word" in sample.labels for sample in daemon.samples())
    result = CliRunner().invoke(command, ["watch", "crane", "--state", str(state)])
    assert result.exit_code == 0, result.output
    wait_for(lambda: 'wordtide_senses{word="crane"}' in daemon.get("/metrics")[1], "the watch")


def test_a_router_and_a_worker_discover_too(kafka, postgres, daemons):
    topic, uses = kafka.topic(), kafka.topic(partitions=2)
    kafka.send(topic, noisy_stream())
    shared = *kafka.flags(topic), "--uses-topic", uses, "--discover", *flags(postgres, "heron")
    with Receiver() as receiver:
        daemons.start("--role", "router", *shared)
        daemons.start("--role", "worker", "--webhook", receiver.url, *shared)
        assert wait_for(lambda: "crane" in discovered(receiver).values(), "the discovery")
