import csv
import json

import polars as pl
import pytest
from click.testing import CliRunner

from tests.discoverable import noisy_stream
from tests.streams import write_jsonl
from wordtide import replay
from wordtide.stream.cli.main import main
from wordtide.stream.discovery.memory import Memory
from wordtide.stream.records import MESSAGES


@pytest.fixture(scope="module")
def discovered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discovered")
    path = write_jsonl(folder / "posts.jsonl", noisy_stream())
    arguments = ["replay", str(path), "--out", str(folder / "out")]
    return folder / "out", CliRunner().invoke(main, arguments, catch_exceptions=False).output


def rows_of(out):
    return list(csv.DictReader((out / "discoveries.csv").read_text().splitlines()))


def test_a_replay_with_no_flag_puts_the_changed_word_first(discovered):
    out, output = discovered
    first = rows_of(out)[0]
    assert (first["word"], first["kind"], first["confirmed"]) == ("crane", "meaning", "true")
    assert first["time"] == "2024-01-07T00:00:00Z"
    assert "New meanings:\n  7 Jan 2024  crane" in output


def test_columns_spam_and_bots_are_no_discoveries(discovered):
    listed = {
        word for row in rows_of(discovered[0]) for word in (row["word"] + " " + row["also"]).split()
    }
    assert not listed & {"garden", "diary", "coffee", "token", "tokens", "zorblat"}


def test_the_event_is_marked_as_discovered_and_shows_both_senses(discovered):
    events = map(json.loads, (discovered[0] / "events.jsonl").read_text().splitlines())
    (event,) = (event for event in events if event["word"] == "crane")
    assert event["discovered"]
    assert {use["id"][:3] for use in event["examples"]} == {"new"}
    assert {use["id"][:3] for use in event["old_examples"]} == {"old"}


def test_a_watched_word_is_not_discovered_too():
    result = replay(noisy_stream(), ["crane"], discover=True)
    assert "crane" not in result.discoveries["word"].to_list()
    assert result.words["word"].to_list() == ["crane"]


@pytest.mark.parametrize("texts", [["one"], ["", "..."], ["the", "a b", "\U0001f525"] * 3])
def test_a_tiny_input_has_no_discovery(texts):
    messages = [{"time": f"2024-01-0{day + 1}", "text": text} for day, text in enumerate(texts)]
    assert replay(messages).discoveries.is_empty()


def test_memory_is_bounded_and_does_not_depend_on_batches():
    rows = [(str(i), i, f"message {i % 3000}", None) for i in range(5000)]
    messages, kept = pl.DataFrame(rows, MESSAGES, orient="row"), []
    for size in (70, 5000):
        memory = Memory(seed=0, size=20_000)
        for batch in messages.iter_slices(size):
            memory.add(batch)
        kept.append(memory.messages())
    assert kept[0].equals(kept[1])
    assert 300 < len(kept[0]) == kept[0]["text"].n_unique() < 400
    assert kept[0]["time"].max() < 3000
