import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wordtide
from tests.streams import START, WORD, planted_stream
from wordtide.stream.api import explain, replay
from wordtide.stream.errors import SettingsError, WordtideError
from wordtide.stream.settings import Settings


def test_an_iterable_and_both_kinds_of_frame_give_one_result(senses_by_id):
    pandas, messages = pytest.importorskip("pandas"), planted_stream(3, 2)
    first, *others = (
        replay(table, [WORD], slice="1d")
        for table in (iter(messages), pl.DataFrame(messages), pandas.DataFrame(messages))
    )
    assert first.slices["time", "uses"].row(0) == (START, 40)
    assert (len(first.uses), len(first.events)) == (120, 1)
    assert all(one.uses.equals(first.uses) and one.events == first.events for one in others)


def test_a_word_that_never_occurs_gives_empty_tables():
    result = replay(planted_stream(2), "zebra")
    assert result.uses.is_empty() and result.senses.is_empty()
    assert result.words["uses", "status"].rows() == [(0, "not enough data")]


def test_stored_state_tells_the_two_senses_apart(tmp_path):
    replay(planted_stream(6, 0), [WORD], slice="1d", out=tmp_path)
    bird = explain(tmp_path, WORD, "A grey crane waded through the reeds looking for frogs.")
    machine = explain(tmp_path, WORD, "The tower crane hoisted steel beams onto the roof.")
    assert bird.sense.id != machine.sense.id


def test_a_setting_out_of_range_is_named():
    with pytest.raises(SettingsError, match="window must be"):
        replay([], [WORD], window=1)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["result"].slices["uses"].to_list() == [1, 1]
    assert names["found"].polarity > 0
    assert names["labelled"]["polarity"].sign().to_list() == [-1, 1]


def test_a_file_is_replayed_and_what_it_skipped_is_counted(tmp_path):
    (tmp_path / "in.csv").write_text("text,date\nroom 420,2024-01-01\nroom 420,soon\n")
    result = replay(tmp_path / "in.csv", [420], skip_bad=True)
    assert result.uses["id", "word"].rows() == [("0", "420")]
    assert result.skipped == {"bad_time": 1}


@pytest.mark.parametrize(
    ("messages", "settings", "problem"),
    [
        ({"text": ["a"], "time": [0]}, {}, "list of dicts"),
        ([{"text": "a", "time": 0}], {"window": "30"}, "not '30'"),
        ([{"text": "a", "time": 0}], {"slice": 1}, "not a slice width"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(messages, settings, problem):
    with pytest.raises(WordtideError, match=problem):
        replay(messages, ["a"], **settings)


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: replay([], "a", windw=3), "no setting called 'windw'; did you mean window"),
        (lambda: replay([], "a", window=2.5), "window must be a whole number"),
        (lambda: replay([], "a", embeddings="no"), "embeddings must be True or False"),
        (lambda: replay([], "a", lexicon={"good": 1}), "lexicon must be a path"),
        (lambda: replay([], "a", grace=5), "not a duration"),
        (lambda: replay([], 5), "watch must be a list of strings"),
        (lambda: replay([], [None]), "each of watch must be text"),
        (lambda: replay([{"text": "a", "time": 0}], "a", out=5), "out must be a path"),
        (lambda: explain(None, "a", "a"), "state must be text"),
        (lambda: explain("state", "a", ["a"]), "sentence must be text"),
    ],
)
def test_no_wrong_argument_raises_a_bare_error(call, problem):
    with pytest.raises(WordtideError, match=problem):
        call()


def test_numpys_values_and_dates_serve_as_settings():
    given = Settings.of(window=np.int64(5), skip_bad=np.True_, since=date(2024, 1, 2), until=2024)
    assert given == Settings(window=5, skip_bad=True, since="2024-01-02", until="2024")


def test_uses_join_back_to_the_callers_rows_and_carry_their_text(senses_by_id):
    pandas = pytest.importorskip("pandas")
    posts = pandas.DataFrame(planted_stream(2)).sample(frac=1, random_state=0)
    posts.index = [f"label-{number}" for number in posts.index]
    uses = replay(posts, [WORD], slice="1d", keep_field="author").uses
    assert len(uses) == 80
    for rows in (posts.loc[uses["index"].to_list()], posts.iloc[uses["row"].to_list()]):
        assert uses["id", "text", "author"].rows() == list(
            zip(rows.id, rows.text, rows.author, strict=True)
        )
    assert {text[start:end] for text, start, end in uses["text", "start", "end"].rows()} == {
        "crane",
        "cranes",
    }


def test_a_field_that_was_chosen_by_its_values_is_noted(senses_by_id):
    messages = [{"said": m["text"], "time": m["time"]} for m in planted_stream(1)]
    assert "chose 'said' by the values" in replay(messages, [WORD], slice="1d").notes[0]


def test_a_result_shows_its_events_and_words_with_their_text_as_text(senses_by_id):
    messages = [{**m, "text": "<3 " + m["text"]} for m in planted_stream(3, 2)]
    result = replay(messages, [WORD], slice="1d")
    assert "new_sense" in result._repr_html_() and "&lt;3" in result._repr_html_()
    assert "<3" not in result._repr_html_()
    assert repr(result).startswith("Replay: 1 word, 120 uses, 1 event\n")


def test_the_package_exports_the_api_and_loads_it_only_when_asked():
    code = "import sys, wordtide; print('polars' in sys.modules, wordtide.replay.__module__)"
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert shown.split() == ["False", "wordtide.stream.api"]
    assert wordtide.__all__ == wordtide.stream.api.__all__
