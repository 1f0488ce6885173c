import numpy as np
import polars as pl
import pytest

from tests.servers import encode
from tests.streams import planted_stream
from wordtide.stream.daemon import router
from wordtide.stream.daemon.envelopes import shard_of, unseal
from wordtide.stream.daemon.intake import Intake
from wordtide.stream.daemon.repeats import seen_after, unseen
from wordtide.stream.daemon.settings import RunSettings
from wordtide.stream.errors import InputError
from wordtide.stream.records import BACKGROUND
from wordtide.stream.sources.polls import Poll

MESSAGES = [{"time": m["time"], "text": m["text"]} for m in planted_stream(5, uses=40, others=20)]


def digest(records, runs, offsets, stamps=None):
    values = [encode(record) for record in records]
    poll = Poll(["a", "b"], values, runs, np.array(offsets), read_until={"a": 1}, stamps=stamps)
    return Intake(RunSettings(watch=["crane"], slice="1d", stdin=True, state="unused")).digest(poll)


def test_a_batch_too_large_for_one_record_arrives_whole_in_pieces(monkeypatch):
    monkeypatch.setattr(router, "LARGEST_ENVELOPE", 6000)
    records = [*MESSAGES[:250], b"bad", *MESSAGES[250:]]
    batch = digest(records, [("a", 101), ("b", 200)], [*range(101), *range(0, 400, 2)])
    pieces = list(router.pieces(batch, shards=2))
    assert len(pieces) > 2 and all(len(envelope) <= 6000 for p in pieces for envelope in p)
    for shard, envelopes in enumerate(zip(*pieces, strict=True)):
        parts = [unseal(envelope) for envelope in envelopes]
        own = [BACKGROUND, "crane"] if shard == shard_of("crane", 2) else [BACKGROUND]
        uses = pl.concat(part.uses for part in parts).drop("row")
        assert uses.equals(batch.uses.filter(pl.col("word").is_in(own)).drop("row"))
        assert np.concatenate([part.offsets for part in parts]).tolist() == batch.offsets.tolist()
        assert np.concatenate([part.times for part in parts]).tolist() == batch.times.tolist()
        assert [bool(part.read_until) for part in parts] == [False] * (len(parts) - 1) + [True]
        rejected = [record.where for part in parts for record in part.rejected.values()]
        assert rejected == (["b:298"] if shard == 0 else [])


def test_messages_sent_before_are_dropped_even_within_one_envelope():
    batch = digest(MESSAGES[:9], [("a", 3), ("b", 3), ("a", 3)], [4, 5, 6, 0, 1, 2, 5, 6, 7])
    fresh = unseen(batch, {"a": 5, "b": 9})
    assert (fresh.runs, fresh.offsets.tolist()) == ([("a", 2), ("a", 1)], [5, 6, 7])
    assert fresh.uses.filter(word=BACKGROUND)["id", "row"].rows() == [
        ("a:5", 0),
        ("a:6", 1),
        ("a:7", 2),
    ]


def test_low_offsets_of_a_topic_made_anew_are_no_repeats():
    old = digest(MESSAGES[:3], [("a", 3)], [7, 8, 9], np.array([10, 30, 20]))
    new = digest(MESSAGES[3:6], [("a", 3)], [0, 1, 2], np.array([40, 41, 42]))
    position = seen_after(old, 3, {})
    assert (len(unseen(old, position)), len(unseen(new, position))) == (0, 3)
    assert unseen(new, seen_after(new, 1, position)).offsets.tolist() == [1, 2]


@pytest.mark.parametrize("value", [None, b"", b'{"text": "hello"}'])
def test_a_record_from_anything_but_a_router_is_refused(value):
    with pytest.raises(InputError, match="not written by a router"):
        unseal(value)
