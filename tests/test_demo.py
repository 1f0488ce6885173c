import csv
import json
import re

from click.testing import CliRunner

from wordtide.stream.cli.main import main


def test_demo_discovers_words_and_finds_that_energy_came_to_mean_fuel(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--out", str(tmp_path)], catch_exceptions=False)
    assert str(tmp_path / "report.html") in result.output
    events = map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines())
    alerts = [event for event in events if event["word"] == "energy"]
    assert [alert["kind"] for alert in alerts] == ["name", "meaning"]  # atomic, and then fuel
    first = alerts[0]
    assert first["type"] == "new_sense"
    assert "1940" <= first["time"] < "1990"
    assert all(re.search("atomic|nuclear|oil|fuel", e["text"], re.I) for e in first["examples"])
    rows = list(csv.DictReader((tmp_path / "discoveries.csv").read_text().splitlines()))
    assert len(rows) >= 100
    assert sum(row["confirmed"] == "true" for row in rows) >= 3
    assert {"security", "class", "care"} & {
        word for row in rows[:30] for word in row["word"].split()
    }
