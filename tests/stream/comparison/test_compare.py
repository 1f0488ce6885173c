import csv
import random
import shlex

import pytest
from click.testing import CliRunner

from tests.discoverable import noisy_stream
from tests.streams import planted_stream, write_jsonl
from wordtide.stream.cli.compare import compare as compare_command
from wordtide.stream.comparison.api import compare
from wordtide.stream.errors import InputError, SettingsError


def forums():
    """Undated. Only the builders use "crane" for the machine."""
    messages = planted_stream(2, 1, uses=120, share=0.6)
    names = {"2024-01-01": "birders", "2024-01-02": "<b>builders"}
    return [{"text": one["text"], "forum": names[one["time"][:10]]} for one in messages]


def test_two_groups_need_no_time_and_stand_side_by_side(tmp_path):
    path, out = write_jsonl(tmp_path / "posts.jsonl", forums()), tmp_path / "out"
    groups = "--group-field forum --groups 'birders,<b>builders'"
    line = f"{path} {groups} --watch crane,absent --out {out}"
    result = CliRunner().invoke(compare_command, shlex.split(line), catch_exceptions=False)
    assert "absent: not enough data" in result.output
    crane, _ = csv.DictReader((out / "words.csv").read_text().splitlines())
    assert float(crane["change"]) > 0.3
    assert (crane["uses_a"], crane["uses_b"]) == ("120", "120")
    shares = {}
    for row in csv.DictReader((out / "senses.csv").read_text().splitlines()):
        assert float(row["low"]) <= float(row["share"]) <= float(row["high"])
        shares.setdefault(row["sense"], []).append(float(row["share"]))
    assert sum(second - first for first, second in shares.values() if first < 0.05) > 0.45
    report = (out / "report.html").read_text()
    assert "&lt;b&gt;builders" in report
    assert "<b>builders" not in report


def test_with_no_watch_list_a_split_discovers_the_word():
    result = compare(noisy_stream(), split="2024-01-07")
    first = result.discoveries.row(0, named=True)
    assert (first["word"], first["side"]) == ("crane", "from 2024-01-07")


def test_two_random_halves_give_nothing():
    rng = random.Random(0)
    halves = [{"text": one["text"], "half": rng.choice("ab")} for one in noisy_stream()]
    result = compare(halves, ["crane"], groups=["a", "b"], group_field="half", discover=True)
    assert result.discoveries.is_empty()
    assert result.words["change"][0] < 0.1


@pytest.mark.parametrize(
    ("options", "error", "says"),
    [
        ({}, SettingsError, "either --split"),
        ({"groups": "a,b"}, SettingsError, "--group-field"),
        ({"groups": "a", "group_field": "forum"}, SettingsError, "two different groups"),
        ({"groups": "birders,x", "group_field": "forum"}, InputError, "first are: birders"),
    ],
)
def test_sides_that_cannot_be_compared_are_refused(options, error, says):
    with pytest.raises(error, match=says):
        compare(forums(), ["crane"], **options)
