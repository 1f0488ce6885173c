import pytest

from wordtide.stream.errors import SettingsError
from wordtide.stream.settings import Settings
from wordtide.stream.tracking.polarity_inputs import PolarityInputs


def polarity_inputs(tmp_path, kind, content):
    path = tmp_path / "given"
    path.write_text(content, "utf-8")
    return PolarityInputs(Settings(watch=["Sick"], **{kind: path}))


@pytest.mark.parametrize(
    "content",
    [
        "peng\t2.5\nmid\t-1\n",
        "peng\t2.5\t0.5\t[2, 3]\nmid\t-1.0\t0.7\t[-1, -1]\n",
        '\ufeffword,score\r\n"Peng",2.5\r\n,\r\nmid, -1\r\n',
        "# slang\npeng;2,5\nmid;\N{MINUS SIGN}1",
        "peng +2.5\nmid = -1",
    ],
)
def test_a_lexicon_is_read_as_people_save_it(tmp_path, content):
    assert polarity_inputs(tmp_path, "lexicon", content).lexicon == {"peng": 2.5, "mid": -1}


@pytest.mark.parametrize("line", ["mid", "mid\tbad", "mid\t-10", "mid,-1,0.5"])
def test_a_bad_lexicon_line_is_named(tmp_path, line):
    with pytest.raises(SettingsError, match="given, line 2"):
        polarity_inputs(tmp_path, "lexicon", f"peng\t2\n{line}\n")


def test_probes_find_their_word_in_any_case(tmp_path):
    found = polarity_inputs(tmp_path, "probes", '{"sick": {"ill": ["I feel SICK"]}}').probes
    assert found == {"Sick": {"ill": [("I feel SICK", 7, 11)]}}


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"sick": ["I feel sick"]}', "must be JSON like"), ('{"sick": {"a": ["Hi"]}}', "'Hi' does")],
)
def test_bad_probes_are_named(tmp_path, content, message):
    with pytest.raises(SettingsError, match=message):
        polarity_inputs(tmp_path, "probes", content)
