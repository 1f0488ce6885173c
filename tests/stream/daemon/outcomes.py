"""What a daemon should have stored, and what it did."""

import csv
import json
import re
from collections import Counter

from click.testing import CliRunner

from wordtide.stream.cli.main import main

FILES = ("events.jsonl", "uses.jsonl", "slices.csv", "senses.csv")


def flags(state, watch="crane"):
    """The window is shorter than the streams, and every chance to commit is taken.

    The encoder would only slow these tests down; tests/deploy runs the daemon with it.
    """
    pace = "--slice=1d", "--window=12", "--checkpoint=0s", "--no-embeddings"
    return ["--watch", watch, "--state", state, *pace]


def export(state, out):
    """The exported files' text, by name, without the wall-clock times of detection."""
    result = CliRunner(catch_exceptions=False).invoke(
        main, ["export", "--state", str(state), "--out", str(out)]
    )
    assert result.exit_code == 0, result.output
    files = {name: (out / name).read_text("utf-8-sig") for name in FILES}
    senses = [row | {"detected": ""} for row in csv.DictReader(files["senses.csv"].splitlines())]
    events = re.sub(r'"detected": ?"[^"]*"', '"detected": null', files["events.jsonl"])
    return files | {"senses.csv": senses, "events.jsonl": events}


def counted(files):
    """Uses by word and day."""
    rows = csv.DictReader(files["slices.csv"].splitlines())
    return +Counter({(row["word"], row["time"][:10]): int(row["uses"]) for row in rows})


def sent(messages):
    """The same for messages of `planted_stream`."""
    uses = (message for message in messages if not message["id"].startswith("other"))
    return Counter((use["id"].split("-")[1], use["time"][:10]) for use in uses)


def rows(files, name):
    return [json.loads(line) for line in files[name].splitlines()]


def new_senses(files):
    return sorted(row["word"] for row in rows(files, "events.jsonl") if row["type"] == "new_sense")
