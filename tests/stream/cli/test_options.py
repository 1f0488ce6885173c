import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import reference
from wordtide.stream.cli.main import main
from wordtide.stream.cli.options import read_watch
from wordtide.stream.settings import Settings


@pytest.fixture
def settings_of(wordtide, monkeypatch):
    seen = []
    monkeypatch.setattr(Settings, "require_words", lambda _: None)
    monkeypatch.setattr("wordtide.stream.cli.replay._replay", lambda *given: seen.append(given[2]))

    def read(flags="", file="", **env):
        Path("wordtide.toml").write_text(file, "utf-8")
        wordtide(f"replay in.jsonl --config wordtide.toml {flags}", **env)
        return seen[-1]

    return read


def test_with_nothing_given_the_defaults_apply(settings_of):
    assert settings_of() == Settings()


def test_a_flag_beats_the_environment_which_beats_the_file(settings_of):
    file = "window = 10\nseed = 1\nsample = 200"
    found = settings_of("--window 30", file, WORDTIDE_WINDOW="20", WORDTIDE_SEED="2")
    assert (found.window, found.seed, found.sample) == (30, 2, 200)


def test_words_may_be_listed_in_every_way_and_keep_their_spaces(settings_of):
    assert settings_of("--watch a,b --watch c,a,").watch == ("a", "b", "c")
    assert settings_of(WORDTIDE_WATCH="red pill, #tag").watch == ("red pill", "#tag")
    assert settings_of(file='watch = "red pill, a"').watch == ("red pill", "a")
    assert settings_of(file='watch = ["well, well", "a"]').watch == ("well, well", "a")
    assert read_watch(Path("wordtide.toml")) == ("well, well", "a")


def test_one_file_serves_every_command_and_may_be_saved_by_notepad(settings_of):
    file = '\ufeffkafka = "broker:9092"\r\ntext-field = "body"\r\nday_first = false\r\n'
    assert settings_of(file=file) == Settings(text_field="body", day_first=False)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("windw = 3", "no setting called 'windw'; did you mean window?"),
        ('author = "user.name"', "did you mean author_field?"),
        ("window = ", "line 1"),
        ("window = 2.5", "'2.5' is not a valid integer"),
        ("window = [3]", "window must be a single value"),
        ("sample = 20", "sample must be from 150"),
        ("sensitivity = nan", "sensitivity must be from 0 to 1"),
        ("watch = [420]", "watch must be a list of quoted words"),
        ('watch = ["a"]\nslice = "daily"', "'daily' is not a slice width"),
    ],
)
def test_a_mistake_in_the_file_is_named(wordtide, file, message):
    Path("wordtide.toml").write_text(file + "\n")
    assert message in wordtide("replay in.jsonl --config wordtide.toml", fails=True)


def test_the_daemon_takes_a_bare_flag_and_a_table_of_kafka_options(wordtide, monkeypatch):
    seen = []
    monkeypatch.setattr("wordtide.stream.daemon.process.run_daemon", lambda s, _: seen.append(s))
    Path("wordtide.toml").write_text('[kafka_option]\nclient_id = "a b"\nmax_poll_records = 7\n')
    wordtide("run --stdin --watch a --slice 1h --state state --config wordtide.toml")
    assert seen[0].stdin
    assert seen[0].kafka_option == ('client_id="a b"', "max_poll_records=7")


def test_text_that_is_not_utf8_is_named_but_a_file_may_have_such_a_name(wordtide):
    latin = os.fsdecode("café".encode("latin-1"))
    assert r"'caf\xe9' is not UTF-8" in wordtide("preview in.jsonl --watch", latin, fails=True)
    assert "WORDTIDE_WATCH is not" in wordtide("preview in.jsonl", fails=True, WORDTIDE_WATCH=latin)
    Path("in.jsonl").rename(latin)
    assert "Messages: " in wordtide("preview", latin)


def test_help_loads_no_heavy_library():
    code = "import sys, wordtide.stream.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in loaded
    assert not {"numpy", "polars", "sqlalchemy", "kafka", "numba", "flask"} & set(loaded)


def test_the_reference_is_current():
    page = reference.PAGE.read_text("utf-8")
    assert page == reference.updated(page), "run: python -m tests.reference"
    flags = {flag for c in main.commands.values() for option in c.params for flag in option.opts}
    assert {flag for flag in flags if flag.startswith("--") and f"`{flag}" not in page} == set()
