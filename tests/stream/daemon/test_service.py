import json
import subprocess
from datetime import UTC, datetime

from tests.servers import DEADLINE, free_port, wait_for
from tests.stream.daemon.outcomes import counted, export, flags, rows, sent
from tests.streams import planted_stream, write_jsonl
from wordtide.stream.store import schema
from wordtide.stream.store.store import Store


def stored(state, table):
    with Store(state) as store:
        return store.rows(table)


def ended(daemon):
    return daemon.process.wait(DEADLINE), daemon.log


def test_bad_records_and_stray_dates_are_counted_by_reason_and_cost_nothing_else(
    kafka, daemons, tmp_path
):
    topic, messages = kafka.topic(), planted_stream(3, uses=10, others=5)
    ancient, future = ({"time": f"{year}-01-01", "text": "a crane"} for year in (1970, 2099))
    bad = [b"not json", b'{"text": "\xff", "time": 1704067200}', None, b"[" * 100_000, future]
    records = [ancient, *messages[:20], *bad, *messages[20:]]
    kafka.send(topic, records)
    daemon = daemons.start(*kafka.flags(topic), *flags(tmp_path / "state"))
    daemon.wait_for_messages(len(records))
    totals = [f"wordtide_messages{kind}_total" for kind in ("", "_used", "_unmatched", "_skipped")]
    assert [daemon.metric(name) for name in totals] == [51, 30, 15, 6]
    assert [daemon.metric(totals[3], reason=reason) for reason in ("too_old", "future")] == [1, 1]
    letters = stored(tmp_path / "state", schema.dead_letters)
    assert [letter.origin for letter in letters] == [f"{topic}/0:{n}" for n in range(21, 26)]
    assert letters[0].raw == b"not json"
    assert counted(export(tmp_path / "state", tmp_path / "out")) == sent(messages)
    daemon.stop()
    assert all("event" in json.loads(line) for line in daemon.log.splitlines())


def test_a_backlog_spread_unevenly_over_partitions_is_sampled_in_full(kafka, daemons, tmp_path):
    topic, messages = kafka.topic(partitions=4), planted_stream(10, uses=12, others=6)
    kafka.send(topic, messages[0::2], partition=0)
    kafka.send(topic, messages[1:60:2], partition=1)
    kafka.send(topic, messages[61::2], partition=2)
    arguments = [*flags(tmp_path / "state"), "--idle", "1s"]
    daemon = daemons.start(*kafka.flags(topic), *arguments)
    wait_for(lambda: "2024-01-10" in daemon.log, "the last slice to open")
    daemon.wait_for_messages(len(messages))
    assert daemon.metric("wordtide_messages_skipped_total") == 0
    daemon.stop()
    files = export(tmp_path / "state", tmp_path / "out")
    assert counted(files) == sent(messages)
    sampled = {row["id"] for row in rows(files, "uses.jsonl")}
    assert sampled == {m["id"] for m in messages if not m["id"].startswith("other")}


def test_a_live_slice_closes_by_the_wall_clock_when_the_stream_falls_silent(daemons, tmp_path):
    arguments = [*flags(tmp_path / "state"), "--slice", "2s", "--grace", "10s"]
    daemon = daemons.start("--stdin", *arguments, stdin=subprocess.PIPE)
    daemon.wait_until_ready()
    message = {"time": datetime.now(UTC).isoformat(), "text": "a crane flew by"}
    daemon.process.stdin.write(json.dumps(message).encode() + b"\n")
    daemon.process.stdin.flush()
    wait_for(lambda: daemon.metric("wordtide_refit_duration_seconds_count"), "the slice to close")
    daemon.process.stdin.close()
    assert ended(daemon)[0] == 0
    assert [row["id"] for row in rows(export(tmp_path / "state", tmp_path), "uses.jsonl")] == [
        "stdin:1"
    ]


def test_watched_words_follow_the_file_and_survive_a_mistake_in_it(daemons, tmp_path):
    config, posts = tmp_path / "wordtide.toml", tmp_path / "posts.jsonl"
    config.write_text('watch = ["crane"]')
    before, after = (planted_stream(1, uses=5, others=0, word="heron", seed=s) for s in (0, 1))
    write_jsonl(posts, before)
    daemon = daemons.start("--follow", posts, "--config", config, *flags(tmp_path / "state")[2:])
    daemon.wait_for_messages(5)
    config.write_text('watch = ["crane", ')
    wait_for(lambda: "left as they were" in daemon.log, "the mistake to be logged")
    config.write_text('watch = ["heron"]')
    wait_for(lambda: "watched words changed" in daemon.log, "the new word")
    write_jsonl(tmp_path / "longer", before + after).replace(posts)
    daemon.wait_for_messages(10)
    assert counted(export(tmp_path / "state", tmp_path / "out")) == sent(after)


def test_text_is_erased_when_its_retention_ends_and_the_counts_stay(daemons, tmp_path):
    messages = planted_stream(3, uses=10, others=0)
    posts = write_jsonl(tmp_path / "posts.jsonl", [*messages, ["not a message"]])
    daemon = daemons.start("--follow", posts, *flags(tmp_path / "state"), "--retention", "1s")
    daemon.wait_for_messages(31)

    tables = schema.samples, schema.waiting, schema.dead_letters
    wait_for(lambda: not any(stored(tmp_path / "state", t) for t in tables), "text to expire")
    assert counted(export(tmp_path / "state", tmp_path / "out")) == sent(messages)


def test_a_second_process_and_a_conflicting_setting_are_refused_and_harm_nothing(daemons, tmp_path):
    messages = planted_stream(2, uses=5, others=0)
    source = ["--follow", write_jsonl(tmp_path / "posts.jsonl", messages)]
    first = daemons.start(*source, *flags(tmp_path / "state"))
    first.wait_for_messages(10)
    status, log = ended(daemons.start(*source, *flags(tmp_path / "state")))
    assert status == 1 and "in use by another" in log
    first.stop()
    before = export(tmp_path / "state", tmp_path / "before")
    status, log = ended(daemons.start(*source, *flags(tmp_path / "state", "heron"), "--window", 7))
    assert status == 1 and "window was 12 and is now 7" in log and "Traceback" not in log
    assert export(tmp_path / "state", tmp_path / "after") == before


def test_no_secret_reaches_the_log_the_pages_or_the_state(kafka, daemons, tmp_path):
    nobody = f"127.0.0.1:{free_port()}"
    options = ["security_protocol=SASL_PLAINTEXT", "sasl_mechanism=PLAIN", "sasl_plain_username=me"]
    arguments = [f"--kafka-option={option}" for option in [*options, "sasl_plain_password=hush-1"]]
    arguments += [*kafka.flags(kafka.topic()), "--webhook", f"http://{nobody}/hush-2"]
    daemon = daemons.start(*arguments, *flags(tmp_path / "state"))
    wait_for(lambda: "Kafka is unavailable" in daemon.log, "the login to fail")
    shown = [daemon.get(path)[1] for path in ("/", "/metrics", "/readyz")]
    daemon.stop()
    shown += [daemon.log, (tmp_path / "state" / "wordtide.db").read_text("latin-1")]
    status, log = ended(daemons.start("--stdin", *flags(f"postgresql://me:hush-3@{nobody}/db")))
    assert status == 1 and nobody in log
    assert "hush" not in "".join([*shown, log])
