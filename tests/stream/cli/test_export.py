import csv
import json
from pathlib import Path

import pytest

from tests.streams import planted_stream, write_jsonl

REPLAY = "replay in.jsonl --watch crane --slice 1d --out out"


@pytest.fixture
def messages(wordtide, senses_by_id):
    """More uses than the sample takes, each with a link and a forum."""
    messages = planted_stream(4, 2, uses=170, others=10)
    for place, message in enumerate(messages):
        message.update(link=f"https://example.org/{place}", forum=f"forum-{place % 2}")
    messages[1]["link"] = "=1+1"
    write_jsonl(Path("in.jsonl"), messages)
    return messages


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def table(path):
    return rows(Path(path).read_text("utf-8"))


def uses(folder):
    return [json.loads(line) for line in Path(folder, "uses.jsonl").read_text().splitlines()]


def test_citations_have_the_text_date_id_and_kept_columns_of_a_sense_and_period(wordtide, messages):
    wordtide(f"{REPLAY} --keep-field link --group-field forum")
    cited = rows(wordtide("citations crane 2 --state out --since 2024-01-04"))
    by_id = {message["id"]: message for message in messages}
    assert len(cited) > 50
    for row in cited:
        message = by_id[row["id"]]
        assert row["id"].startswith("new-crane-3") and row["time"][:19] == message["time"][:19]
        assert [row[c] for c in ("text", "link", "group")] == [
            message[field] for field in ("text", "link", "forum")
        ]
    assert sum(int(row["uses"]) for row in table("out/groups.csv")) == 4 * 170
    assert {row["sense"] for row in table("out/group_senses.csv")} == {"1", "2"}
    assert "is not watched" in wordtide("citations zebra --state out", fails=True)
    wordtide(REPLAY)
    assert not Path("out/groups.csv").exists()


def test_on_request_every_use_gets_a_sense_and_can_be_cited_and_forgotten(wordtide, messages):
    wordtide(f"{REPLAY} --window 2 --every-use --keep-field link")
    found = uses("out")
    assert len(found) == 4 * 170 and {use["sense"] for use in found} == {1, 2}
    cited = rows(wordtide("citations crane --state out"))
    assert [(row["id"], int(row["sense"])) for row in cited] == [
        (u["id"], u["sense"]) for u in found
    ]
    assert cited[0]["link"] == "'=1+1"
    wordtide("forget --state out --id", cited[0]["id"])
    wordtide("export --state out --out again")
    assert uses("again") == found[1:]


def test_a_use_gets_its_sense_before_its_slice_leaves_the_window(
    wordtide, messages, senses_by_id, monkeypatch
):
    monkeypatch.setattr(senses_by_id, "classify", lambda self, *_: int(self.uses[:, 0].min()))
    wordtide(f"{REPLAY} --window 2 --every-use")
    oldest = {(int(u["time"][8:10]), u["sense"] - 19722) for u in uses("out") if u["sense"] > 2}
    assert oldest == {(1, 1), (2, 2), (3, 3), (4, 3)}


def test_a_replay_and_an_export_keep_to_the_period(wordtide, messages):
    wordtide(f"{REPLAY} --since 2024-01-02 --until 2024-01-03")
    assert [row["time"][:10] for row in table("out/slices.csv")] == ["2024-01-02", "2024-01-03"]
    counts = json.loads(Path("out/summary.json").read_text())["messages"]
    assert (counts["read"], counts["skipped"]) == (720, {"outside_period": 360})
    wordtide("export --state out --out part --until 2024-01-02")
    for name in ("slices", "senses", "stream"):
        assert {row["time"][:10] for row in table(f"part/{name}.csv")} == {"2024-01-02"}
    assert {use["time"][:10] for use in uses("part")} == {"2024-01-02"}


@pytest.mark.parametrize(
    ("period", "problem"),
    [
        ("--since 2025", "no message is in the period; they run from 2024-01-01 to 2024-01-04"),
        ("--since 2024-02 --until 2024-01", "is later than its end"),
        ("--until soon", "'soon' is not a time"),
    ],
)
def test_a_period_that_cannot_be_meant_is_refused(wordtide, period, problem):
    assert problem in wordtide(f"{REPLAY} {period}", fails=True)
    assert not Path("out").exists()
