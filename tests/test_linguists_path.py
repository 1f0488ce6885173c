"""Runs linguist.md's `sh` blocks as written. A `text` block is what the one before it prints."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs" / "linguist.md").read_text("utf-8")


def run(commands, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", commands],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_pages_commands_print_what_it_shows_and_name_the_soviet_union(tmp_path):
    printed = ""
    for kind, block in re.findall(r"^```(sh|text)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        if kind == "sh":
            printed = run(block, tmp_path)
        else:
            shown = ".*".join(map(re.escape, block.split("...")))
            assert re.search(shown, printed, re.DOTALL), printed

    lines = (tmp_path / "speeches" / "events.jsonl").read_text("utf-8").splitlines()
    (event,) = (event for event in map(json.loads, lines) if event["sense_name"] == "the USSR")
    assert (event["type"], event["word"]) == ("new_sense", "union")
    assert 2 * sum("Soviet" in use["text"] for use in event["examples"]) > len(event["examples"])
    assert event["before"]["high"] < event["now"]["low"]
    assert event["first_use"]["time"] < event["time"]
    assert "Soviet Union" in (tmp_path / "ussr.csv").read_text("utf-8")
    assert "the USSR" in (tmp_path / "speeches" / "report.html").read_text("utf-8")
