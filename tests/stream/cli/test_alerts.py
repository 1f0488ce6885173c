"""Acting on alerts from the command line."""

from pathlib import Path

import pytest

from tests.streams import planted_stream, write_jsonl
from wordtide.stream.store import schema
from wordtide.stream.store.store import Store

REPLAY = "replay in.jsonl --watch crane --slice 1d --out out"


@pytest.fixture
def replayed(wordtide, senses_by_id):
    wordtide(REPLAY)
    return lambda line, *more, **options: wordtide(f"{line} --state out", *more, **options)


def test_a_verdict_a_mute_and_a_seed_last_through_a_second_replay(replayed, wordtide):
    id = replayed("alert list crane").split()[0]
    replayed(f"alert mark {id} wrong")
    replayed("alert mute crane --for 2h")
    replayed("sense seed crane origami", "She folded a paper crane.", "Paper cranes hung there.")
    write_jsonl(Path("in.jsonl"), planted_stream(6, 3))  # the alert now comes a day later
    wordtide(REPLAY)
    alert, total = replayed("alert list").splitlines()
    assert not alert.startswith(id)
    assert (alert[-7:], total) == ("[wrong]", "1 alert; 0 of 1 judged were right (0%).")
    with Store("out") as store:
        ((word,), (seed,)) = store.rows(schema.words, word="crane"), store.rows(schema.seeds)
    assert word.muted_until - word.muted_since == 7200 * 10**6
    assert [text[start:end] for text, start, end in seed.examples] == ["crane", "cranes"]


def test_mistakes_are_named_and_change_nothing(replayed):
    assert "does not use 'crane'" in replayed("sense seed crane x", "A crane.", "No.", fails=True)
    assert "give 1 to 20 sentences" in replayed("sense seed crane x", fails=True)
    assert "no seed called 'x'" in replayed("sense seed crane x --undo", fails=True)
    assert "not a duration" in replayed("alert mute crane --for ever", fails=True)
    assert "not watched" in replayed("alert list heron", fails=True)
    assert replayed("alert list --since 2030") == "0 alerts.\n"
