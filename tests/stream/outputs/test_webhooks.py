import json
import logging
import time
from contextlib import contextmanager
from dataclasses import replace
from email.utils import formatdate

import pytest
from click.testing import CliRunner
from structlog.testing import capture_logs

from tests.monitoring import Receiver
from tests.servers import free_port, wait_for
from tests.states import new_store, write_words
from wordtide.stream.cli.run import send_test_alert
from wordtide.stream.errors import SettingsError, StateError
from wordtide.stream.outputs import webhooks
from wordtide.stream.outputs.exposition import Exposition
from wordtide.stream.outputs.metrics import ServiceMetrics
from wordtide.stream.outputs.slack import slack_message
from wordtide.stream.outputs.specimen import specimen
from wordtide.stream.outputs.targets import Target, read_targets
from wordtide.stream.outputs.webhooks import Deliverer
from wordtide.stream.records import wall_clock
from wordtide.stream.store import schema
from wordtide.stream.store.outbox import Outbox


@pytest.fixture
def store(request, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(webhooks, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(webhooks, "LONGEST_WAIT_SECONDS", 0)
    with new_store(request.getfixturevalue(getattr(request, "param", "tmp_path"))) as store:
        yield store


def queue(store, targets, words=("crane",), **options):
    write_words(store, words, targets=[target.key for target in targets], **options)
    return Outbox(store.database)


@contextmanager
def delivering(outbox, targets, service=None):
    service = service or ServiceMetrics()
    deliverer = Deliverer(outbox, targets, service, "https://words.example.org/")
    deliverer.start()
    try:
        yield Exposition(None, service)
    finally:
        deliverer.stop()


def deliver(store, target, **options):
    outbox = queue(store, [target], **options)
    with delivering(outbox, [target]) as metrics:
        wait_for(lambda: not outbox.pending())
    return metrics


def test_an_alert_arrives_once_with_its_evidence_and_a_link(store):
    with Receiver() as receiver:
        deliver(store, Target(receiver.url), words=["#crane"])
    (body,) = receiver.bodies
    assert (body["type"], body["word"], body["sense"]) == ("new_sense", "#crane", 2)
    assert body["url"] == "https://words.example.org/word?w=%23crane"
    assert "#crane" in body["examples"][0]["text"]


def test_errors_and_redirects_are_retried_under_the_same_id(store):
    with Receiver([500, 429, 302]) as receiver:
        target = Target(receiver.url)
        metrics = deliver(store, target)
    assert len(receiver.bodies) == 4
    assert {h["Idempotency-Key"] for h in receiver.headers} == {receiver.bodies[0]["id"]}
    assert f'failures_total{{target="{target.key}"}} 3.0'.encode() in metrics.answer()[0]


def test_the_wait_doubles_up_to_its_limit(store, monkeypatch):
    monkeypatch.setattr(webhooks, "LONGEST_WAIT_SECONDS", 10)
    monkeypatch.setattr(webhooks, "wall_clock", iter(range(10**17, 10**18, 10**9)).__next__)
    with Receiver([500] * 6) as receiver, capture_logs() as logs:
        deliver(store, Target(receiver.url))
    assert [log["retry_in"] for log in logs if "retry_in" in log] == [1, 2, 4, 8, 10, 10]


def test_a_target_that_hangs_holds_up_no_other(store, monkeypatch):
    monkeypatch.setattr("wordtide.stream.outputs.targets.TIMEOUT_SECONDS", 1000)
    with Receiver() as hung, Receiver() as healthy:
        hung.answering.clear()
        targets = [Target(hung.url), Target(healthy.url)]
        outbox = queue(store, targets, words=["crane", "heron", "stork"])
        with delivering(outbox, targets):
            wait_for(lambda: outbox.pending() == {targets[0].key: 3})
            hung.answering.set()
            wait_for(lambda: not outbox.pending())
    assert len(healthy.bodies) == len(hung.bodies) == 3


def test_an_attempt_times_out(store, monkeypatch):
    monkeypatch.setattr("wordtide.stream.outputs.targets.TIMEOUT_SECONDS", 0.05)
    with Receiver() as hung, capture_logs() as logs:
        hung.answering.clear()
        with delivering(queue(store, [Target(hung.url)]), [Target(hung.url)]):
            wait_for(lambda: any(log.get("cause") == "ReadTimeout" for log in logs))


@pytest.mark.parametrize("store", ["tmp_path", "postgres"], indirect=True)
def test_two_workers_send_each_alert_once(store):
    words = [f"word{number}" for number in range(12)]
    with Receiver() as receiver:
        targets = [Target(receiver.url)]
        outbox = queue(store, targets, words=words)
        with delivering(outbox, targets), delivering(Outbox(store.database), targets):
            wait_for(lambda: not outbox.pending())
    assert sorted(body["word"] for body in receiver.bodies) == sorted(words)


def test_delivery_goes_on_after_the_store_fails(store, monkeypatch):
    claim, faults = Outbox.claim, [StateError("full")] * 2

    def flaky(*arguments):
        if faults:
            raise faults.pop()
        return claim(*arguments)

    monkeypatch.setattr(Outbox, "claim", flaky)
    with Receiver() as receiver:
        deliver(store, Target(receiver.url))
    assert len(receiver.bodies) == 1


def test_a_url_is_never_logged_stored_or_exported(store, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with Receiver([500]) as receiver, capture_logs() as logs:
        targets = [Target(receiver.url), Target(f"http://127.0.0.1:{free_port()}/s3cret")]
        outbox = queue(store, targets)
        with delivering(outbox, targets) as metrics:
            wait_for(lambda: len(outbox.pending()) == 1 and "ConnectError" in str(logs))
    assert "s3cret" not in f"{logs}{caplog.text}{targets}{metrics.answer()}"
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.glob("*.db*"))


@pytest.mark.parametrize("url", ["hooks.example.org/s3cret", "ftp://a/s3cret", "http://a:s3cret"])
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(SettingsError, match="http") as refusal:
        Target(url)
    assert "s3cret" not in str(refusal.value)


def test_in_slack_a_message_cannot_mention_link_or_overflow(store):
    word = "<!channel>"
    with Receiver() as receiver:
        text = f"{word} <@U1> <https://example.com|*here*> {'&' * 5000}"
        deliver(store, Target(receiver.url, slack=True), words=[word], text=text)
    (body,) = receiver.bodies
    link = body["blocks"].pop()["text"]["text"]
    assert link == "<https://words.example.org/word?w=%3C%21channel%3E|Open the word's page>"
    assert "<" not in json.dumps(body)
    assert "&lt;@U1&gt;" in json.dumps(body)
    assert "Share now: 25% (20% to 30%)" in json.dumps(body)
    parts = [block.get("text") or block["elements"][0] for block in body["blocks"]]
    assert all(part["type"] == "plain_text" and len(part["text"]) <= 3000 for part in parts)


@pytest.mark.parametrize("store", ["tmp_path", "postgres"], indirect=True)
def test_what_waits_for_a_url_that_is_gone_goes_to_the_new_webhooks_of_its_kind(store):
    gone = Target(f"http://127.0.0.1:{free_port()}/")
    with Receiver() as kept, Receiver() as first, Receiver() as second, Receiver() as slack:
        Outbox(store.database).register([gone.key, Target(kept.url).key])
        outbox = queue(store, [gone], words=["crane", "heron"])
        with delivering(outbox, [Target(kept.url)]):  # a restart with nothing in its place yet
            pass
        with delivering(outbox, read_targets([kept.url, first.url, second.url], [slack.url])):
            wait_for(lambda: not outbox.pending())
    assert [len(one.bodies) for one in (kept, first, second, slack)] == [0, 2, 2, 0]


@pytest.mark.parametrize(
    "header", [lambda: "500", lambda: formatdate(time.time() + 500, usegmt=True)]
)
def test_retry_after_holds_back_every_alert_for_that_webhook(store, header):
    with Receiver([429], header()) as receiver:
        outbox = queue(store, targets := [Target(receiver.url)], words=["crane", "heron"])
        with delivering(outbox, targets):
            soonest = wall_clock() + 490 * 10**6
            wait_for(lambda: all(row.due > soonest for row in store.rows(schema.outbox)))
    assert len(receiver.bodies) == 1


@pytest.mark.parametrize(("events", "messages"), [(5, 5), (6, 1), (60, 1)])
def test_slack_gets_one_digest_once_caught_up_and_json_gets_every_event(
    store, events, messages, monkeypatch
):
    monkeypatch.setattr(webhooks, "LONGEST_WAIT_SECONDS", 900)
    words, service = [f"word{number}" for number in range(events)], ServiceMetrics()
    with Receiver() as plain, Receiver([500]) as slack:
        targets = read_targets([plain.url], [slack.url])
        outbox = queue(store, targets, words=words, slices=2, sample=2)
        with store.database.writing() as connection:
            connection.execute(schema.events.update().values(backlog=True, detected=wall_clock()))
        with delivering(outbox, targets, service):
            wait_for(lambda: len(outbox.pending()) == 1)
            assert not slack.bodies
            service.read_until = wall_clock() + 10**7
            wait_for(lambda: not outbox.pending())
    assert [body["backlog"] for body in plain.bodies] == [True] * events
    assert len(slack.bodies) == 1 + messages  # the first attempt failed
    assert (slack.bodies[-1]["text"] == f"{events} alerts while catching up") == (messages == 1)
    assert len(slack.bodies[-1]["blocks"]) <= 50


@pytest.mark.parametrize(
    ("fragments", "wanted"),
    [
        ([""], "meaning name shift mood"),
        (["#words=Tea+party,#metoo"], "name shift"),
        (["#types=mood_shift,polarity_shift"], "shift mood"),
        (["#kinds=meaning"], "meaning shift mood"),
        (["#kinds=name&types=new_sense"], "name"),
        (["#words=test", "#types=mood_shift"], "meaning mood"),
    ],
)
def test_a_webhook_chooses_words_types_and_kinds(fragments, wanted):
    event = specimen()
    events = {
        "meaning": event,
        "name": replace(event, word="tea party", kind="name"),
        "shift": replace(event, word="#metoo", type="polarity_shift", kind=None),
        "mood": replace(event, word=None, type="mood_shift", kind=None),
        "muted": replace(event, muted=True),
    }
    (target,) = read_targets([f"https://example.org/a{one}" for one in fragments], [])
    assert [name for name, one in events.items() if target.wants(one)] == wanted.split()
    assert target.key == Target("https://example.org/a").key


def test_an_event_that_a_webhook_did_not_choose_leaves_its_queue_unsent(store):
    with Receiver() as receiver:
        (target,) = read_targets([f"{receiver.url}#words=heron"], [])
        deliver(store, target, words=["crane", "heron"])
    assert [body["word"] for body in receiver.bodies] == ["heron"]


@pytest.mark.parametrize("fragment", ["word=a", "types=new", "kinds=", "s3cret"])
def test_a_choice_that_makes_no_sense_is_refused_without_being_quoted(fragment):
    with pytest.raises(SettingsError, match="a webhook's") as refusal:
        read_targets([f"https://example.org/s3cret#{fragment}"], [])
    assert "s3cret" not in str(refusal.value)


def test_slack_says_what_a_word_is_used_like_and_what_moved_the_mood():
    sense = replace(specimen(), old_examples=[], missing="Erased.", old_keywords=["exam"])
    text = json.dumps(slack_message(sense, None))
    assert all(x in text for x in ("New meaning", "Used like: trial", "Erased.", "before: exam"))
    mood = replace(specimen(), word=None, type="mood_shift", details={"words": ["app", "login"]})
    message = slack_message(mood, "https://example.org/")
    assert message["text"] == "Mood shift: the whole stream"
    assert all(x in json.dumps(message) for x in ("Moved most: app, login", "Polarity now: +0.25"))


def test_the_test_alert_reaches_every_webhook_and_reports_a_failure(store):
    with Receiver() as plain, Receiver([403]) as slack:
        flags = ["--webhook", f"{plain.url}#words=crane", "--slack-webhook", slack.url]
        result = CliRunner().invoke(send_test_alert, flags)
    assert [line.split(": ")[1] for line in result.output.splitlines()] == [
        "delivered",
        "failed (HTTP 403)",
    ]
    assert result.exit_code == 1 and "s3cret" not in result.output
    assert plain.bodies[0]["details"] == {"test": True} and "test alert" in str(slack.bodies)
