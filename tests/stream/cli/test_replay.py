import csv
import json
import random
import re
from pathlib import Path

import pytest

from tests.streams import planted_stream, write_jsonl
from wordtide.stream.records import RESULT_FILES
from wordtide.stream.resources import Resources

REPLAY = "replay in.jsonl --watch crane --slice 1d --out out"


def table(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def lines(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def outputs(folder):
    paths = (Path(folder, name) for name in RESULT_FILES)
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def test_a_planted_sense_is_reported_once_with_its_own_examples(wordtide):
    write_jsonl(Path("in.jsonl"), planted_stream())
    said = wordtide(REPLAY)
    (event,) = [event for event in lines("out/events.jsonl") if event["type"] == "new_sense"]
    assert event["time"] >= "2024-01-11"
    assert 3 <= len(event["examples"]) <= 10
    assert all(use["id"].startswith("new") and "crane" in use["text"] for use in event["examples"])
    assert "crane: new sense" in said
    assert not re.search(r"\.[0-9]{7}", Path("out/events.jsonl").read_text("utf-8"))
    assert said.endswith(f"Report: {Path('out/report.html')}\n")


def test_rows_in_another_order_and_batches_give_identical_files(wordtide, monkeypatch):
    wordtide(REPLAY)
    messages = planted_stream(4, 2)
    random.Random(0).shuffle(messages)
    write_jsonl(Path("in.jsonl"), messages)
    monkeypatch.setattr("wordtide.stream.replay.ordering.CHUNK_ROWS", 37)
    monkeypatch.setattr("wordtide.stream.replay.playing.LONGEST_BACKLOG", 1)
    wordtide(REPLAY + "2")
    assert outputs("out") == outputs("out2")


def test_the_files_hold_every_use_slice_sense_and_probe(wordtide, senses_by_id):
    Path("probes.json").write_text('{"crane": {"bird": ["Cranes nest here."]}}')
    wordtide(REPLAY, "--probes", "probes.json")
    days = [f"2024-01-0{day}T00:00:00Z" for day in range(1, 5)]
    uses = lines("out/uses.jsonl")
    assert len(uses) == 160
    assert {(use["id"][:3], use["sense"]) for use in uses} == {("old", 1), ("new", 2)}
    assert all(-1 <= use["polarity"] <= 1 for use in uses)
    assert [(r["time"], r["uses"]) for r in table("out/slices.csv")] == [(d, "40") for d in days]
    assert [float(r["share"]) for r in table("out/senses.csv")[-2:]] == [0.6, 0.4]
    assert [(r["group"], r["time"]) for r in table("out/probes.csv")] == [("bird", d) for d in days]
    assert [(event["time"], event["sense"]) for event in lines("out/events.jsonl")] == [
        (days[2], 2)
    ]


def test_beyond_the_sample_only_copies_of_sampled_uses_have_a_sense(wordtide, senses_by_id):
    messages = planted_stream(1, uses=400, others=0)
    write_jsonl(Path("in.jsonl"), messages * 2)
    wordtide(REPLAY)
    uses, texts = lines("out/uses.jsonl"), {m["id"]: m["text"] for m in messages}
    with_sense = {texts[use["id"]] for use in uses if use["sense"]}
    assert (len(uses), len(with_sense)) == (800, 150)
    assert not with_sense & {texts[use["id"]] for use in uses if use["sense"] is None}


def test_a_word_with_few_uses_has_not_enough_data_and_raises_nothing(wordtide):
    write_jsonl(Path("in.jsonl"), planted_stream(4, 2, uses=2))
    assert "crane: 8 uses, not enough data" in wordtide(REPLAY)
    assert table("out/words.csv")[0]["status"] == "not enough data"
    assert lines("out/events.jsonl") == table("out/senses.csv") == []


def test_without_a_slice_one_is_chosen_and_gives_the_same_files_as_naming_it(
    wordtide, senses_by_id
):
    said = wordtide("replay in.jsonl --watch crane --out chosen")
    width = json.loads(Path("chosen/summary.json").read_text())["slice"]
    assert f"Chose slices of {width}" in said
    wordtide(REPLAY, "--slice", width)
    assert outputs("chosen") == outputs("out")


@pytest.mark.parametrize(
    ("line", "message"),
    [('{"text": "crane", "time": "soon"}', "soon"), ('{"text": "crane"}', "time"), ("{", "JSON")],
)
def test_a_bad_line_is_named_and_the_last_run_survives(wordtide, senses_by_id, line, message):
    wordtide(REPLAY)
    before = outputs("out")
    Path("in.jsonl").write_text(Path("in.jsonl").read_text() + line + "\n")
    error = wordtide(REPLAY, fails=True).partition("Error:")[2]
    assert all(part in error for part in ("in.jsonl", "line 241", message))
    assert outputs("out") == before
    assert "Skipped 1" in wordtide(REPLAY, "--skip-bad")


def test_a_missing_file_is_named_and_leaves_no_folder_behind(wordtide):
    assert "gone.jsonl" in wordtide("replay gone.jsonl --watch crane --out out", fails=True)
    assert not Path("out").exists()


def test_a_second_replay_replaces_the_first_and_spares_other_files(wordtide, senses_by_id):
    wordtide(REPLAY)
    wordtide("export --state out --out out --openmetrics")
    Path("out/notes.txt").write_text("mine")
    wordtide("replay in.jsonl --watch marsh --slice 1h --out out")
    wordtide("export --state out --out again")
    assert [row["word"] for row in table("again/words.csv")] == ["marsh"]
    assert Path("out/notes.txt").read_text() == "mine"
    assert not Path("out/metrics.om").exists()


def test_a_second_replay_on_more_data_keeps_names_mutes_and_merges(wordtide, senses_by_id):
    wordtide(REPLAY)
    wordtide("sense name crane 2 machine --state out")
    wordtide("sense mute crane 2 --state out")
    write_jsonl(Path("in.jsonl"), planted_stream(6, 2))
    wordtide(REPLAY)
    assert [(e["sense_name"], e["muted"]) for e in lines("out/events.jsonl")] == [("machine", True)]
    wordtide("sense merge crane 2 1 --state out")
    wordtide(REPLAY)
    assert {(row["sense"], row["name"]) for row in table("out/senses.csv")} == {("2", "machine")}


def test_somebody_elses_file_of_the_same_name_is_not_overwritten(wordtide):
    Path("out").mkdir()
    Path("out/events.jsonl").write_text("mine")
    assert "events.jsonl is not from wordtide" in wordtide(REPLAY, fails=True)
    assert Path("out/events.jsonl").read_text() == "mine"


def test_a_daemons_state_is_not_overwritten_running_or_stopped(wordtide, rigs):
    rig = rigs(Path("out"))
    rig.play(planted_stream(1))
    assert "in use" in wordtide(REPLAY, fails=True)
    rig.store.close()
    assert "daemon's state" in wordtide(REPLAY, fails=True)
    rig.restart()
    assert rig.views.overview()[0].uses == 40


def test_export_beside_a_running_engine_has_the_open_slice_too(wordtide, rigs):
    rigs(Path("state")).play(planted_stream(4, 2), close_last=False)
    wordtide("export --state state --out out --openmetrics")
    assert outputs("out").keys() == {n for n in RESULT_FILES if not n.startswith(("group", "disc"))}
    assert [row["closed"] for row in table("out/slices.csv")] == ["true"] * 3 + ["false"]
    assert [use["sense"] is None for use in lines("out/uses.jsonl")] == [False] * 120 + [True] * 40


def test_names_show_in_explain_and_stay_text_in_spreadsheets(wordtide, senses_by_id):
    wordtide(REPLAY)
    every_use = Path("out/uses.jsonl").read_bytes()
    wordtide("sense name crane 2 --state out", '=cmd("a,b")')
    said = wordtide("explain crane --state out", "Those steel Cranes are wonderful, I love them")
    assert said.startswith('sense: 2 "=cmd("a,b")" (confirmed; keyword2)\npolarity: +')
    wordtide("export --state out --out out")
    rows = table("out/senses.csv")
    assert rows[-1]["name"] == '\'=cmd("a,b")'
    assert Path("out/uses.jsonl").read_bytes() == every_use


def test_a_word_like_a_formula_is_quoted_and_a_negative_number_is_not(wordtide, senses_by_id):
    write_jsonl(Path("in.jsonl"), [{"time": "2024-01-01", "text": "A horrible, awful, ugly crane"}])
    wordtide("replay in.jsonl --watch =crane --slice 1d --out out")
    (row,) = table("out/slices.csv")
    assert row["word"] == "'=crane"
    assert float(row["polarity"]) < 0


def test_merge_mute_and_forget_reach_the_next_export(wordtide, senses_by_id):
    wordtide(REPLAY)
    forgotten = lines("out/events.jsonl")[0]["examples"][0]
    wordtide("sense merge crane 1 2 --state out")
    wordtide("sense mute crane 1 --state out")
    wordtide(f"forget --id {forgotten['id']} --state out")
    wordtide("export --state out --out out")
    (event,) = lines("out/events.jsonl")
    assert (event["merged_into"], event["muted"]) == (1, True)
    assert {use["sense"] for use in lines("out/uses.jsonl")} == {1}
    assert all(
        forgotten["text"].encode() not in file.read_bytes() for file in Path("out").iterdir()
    )


def test_explain_names_what_it_cannot_find(wordtide, senses_by_id):
    assert "no wordtide state in out" in wordtide("explain crane x --state out", fails=True)
    wordtide(REPLAY)
    assert "these are: crane" in wordtide("explain heron heron --state out", fails=True)
    assert "does not use 'crane'" in wordtide("explain crane heron --state out", fails=True)


def test_a_folder_replayed_twice_does_not_read_its_own_results(wordtide, senses_by_id):
    first, second = (wordtide("replay . --watch crane --slice 1d") for _ in range(2))
    assert first == second


def test_words_with_a_space_between_or_curly_quotes_around_are_understood(wordtide):
    assert "If it is a word to watch" in wordtide("replay in.jsonl --watch crane heron", fails=True)
    assert " crane " in wordtide("preview in.jsonl --show 0 --watch \u201ccrane\u201d")


def test_a_sense_is_given_by_its_name_and_a_wrong_name_lists_the_senses(wordtide):
    wordtide("replay in.jsonl --watch crane --slice 1d --out out")
    wordtide("sense name crane 1 Flier --state out")
    assert wordtide("sense mute crane Flier --state out") == "Sense 1 of crane is now muted.\n"
    listed = wordtide("sense list crane --state out").splitlines()[0]
    assert listed.startswith('1 "Flier" (confirmed, muted; ')
    assert listed in wordtide("sense mute crane Flyer --state out", fails=True)
    assert "these are: crane" in wordtide("sense mute crone 1 --state out", fails=True)


def test_explain_says_so_where_a_language_has_no_polarity(wordtide, senses_by_id, monkeypatch):
    plain = Resources(language="none")
    monkeypatch.setattr("wordtide.stream.settings.Settings.resources", lambda _: plain)
    wordtide(f"{REPLAY} --language none")
    assert "polarity: none" in wordtide("explain crane crane --state out")
