import os
import re
import shutil
import subprocess
import sys

import httpx2
import pytest

from wordtide.stream.errors import SettingsError
from wordtide.stream.hub import cache_folder, find
from wordtide.stream.resources import ENGLISH_TOPICS, ENGLISH_WORDS, Resources


def test_the_same_encoder_in_a_folder_has_the_same_fingerprint(resources, tmp_path):
    expected = resources.fingerprint
    fetched = cache_folder() / "encoders" / ENGLISH_TOPICS.name.replace("/", "--")
    assert Resources(str(shutil.copytree(fetched, tmp_path / "own"))).fingerprint == expected


def test_a_folder_without_a_model_names_the_files_it_needs(tmp_path):
    with pytest.raises(SettingsError, match=r"tokenizer\.json and one of onnx/"):
        _ = Resources(str(tmp_path)).word_encoder


def test_a_damaged_model_is_named(resources, tmp_path):
    (tmp_path / "model.onnx").write_text("not a model")
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(SettingsError, match="cannot load the encoder"):
        _ = Resources(str(tmp_path)).word_encoder


def test_with_neither_hub_nor_folder_the_error_says_what_to_do(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"time": "2024-01-01", "text": "a crane"}\n')
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "WORDTIDE_CACHE": str(tmp_path)}
    code = "from wordtide.stream.cli.main import main; main()"
    command = [sys.executable, "-c", code, "replay", "in.jsonl", "--watch", "crane"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | offline, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "pass that as --encoder" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_download_is_pinned_and_one_that_breaks_off_gives_a_message(monkeypatch, tmp_path):
    revisions = []

    def broken(name, file, revision, local_dir):
        revisions.append(revision)
        raise httpx2.RemoteProtocolError("peer closed connection")

    monkeypatch.setenv("WORDTIDE_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", broken)
    with pytest.raises(SettingsError, match=r"RemoteProtocolError.*try again"):
        find(ENGLISH_WORDS)
    assert re.fullmatch("[0-9a-f]{40}", *revisions)


def test_english_needs_under_300_megabytes():
    files = [file for model in (ENGLISH_TOPICS, ENGLISH_WORDS) for file in find(model)]
    assert sum(file.stat().st_size for file in files) < 300e6


def test_telemetry_is_off_before_onnxruntime_loads():
    code = """if True:
        import os, sys
        def check(event, arguments):
            if event == "import" and arguments[0] == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"))
        sys.addaudithook(check)
        from wordtide.stream.resources import Resources
        Resources().topic_encoder
    """
    without = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", code], env=without).split() == [b"1"]


def test_a_cache_that_cannot_be_written_is_named(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WORDTIDE_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(SettingsError, match="WORDTIDE_CACHE"):
        cache_folder()


def test_a_file_that_holds_no_vectors_is_named(tmp_path):
    pytest.importorskip("gensim")
    (tmp_path / "junk.txt").write_text("these are not\nvectors at all, are they")
    with pytest.raises(SettingsError, match=r"junk\.txt"):
        _ = Resources(vectors=tmp_path / "junk.txt").vectors
